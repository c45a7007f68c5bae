// Ranges are inferred by interval arithmetic. A rule may overestimate a range, but never excludes a
// possible value.
#include "study/formula/operations.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>

#include "lexsweep/math.hpp"

namespace lexsweep {
namespace {

using Operands = std::span<const double>;
using OperandRanges = std::span<const ValueRange>;

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

bool are_integers(OperandRanges ranges) {
  return std::ranges::all_of(ranges, &ValueRange::is_integer);
}

ValueRange infer_union(OperandRanges ranges) {
  return {std::ranges::min(ranges, {}, &ValueRange::low).low,
          std::ranges::max(ranges, {}, &ValueRange::high).high, are_integers(ranges)};
}

// Returns the range of `function`, which must be monotone in both operands, so that its extrema are
// at the corners of `ranges`.
ValueRange infer_from_corners(OperandRanges ranges, auto function, bool is_integer) {
  ValueRange result = {HUGE_VAL, -HUGE_VAL, is_integer};
  for (const double left : {ranges[0].low, ranges[0].high}) {
    for (const double right : {ranges[1].low, ranges[1].high}) {
      const double corner = function(left, right);
      if (std::isnan(corner)) continue;  // such as inf - inf; the adjacent corners enclose it
      result.low = std::min(result.low, corner);
      result.high = std::max(result.high, corner);
    }
  }
  return result.low <= result.high ? result : ValueRange();
}

template <class Function>
constexpr Operation make_arithmetic(std::string_view name) {
  return {name,
          2,
          2,
          [](Operands x) { return Function()(x[0], x[1]); },
          [](OperandRanges x) { return infer_from_corners(x, Function(), are_integers(x)); },
          false,
          false,
          [](std::span<double> left, const double* right) {
            std::transform(left.begin(), left.end(), right, left.begin(), Function());
          }};
}

template <class Predicate>
constexpr Operation make_predicate(std::string_view name) {
  return {name, 2, 2, [](Operands x) { return Predicate()(x[0], x[1]) ? 1.0 : 0.0; },
          [](OperandRanges /*operands*/) { return ValueRange{0, 1, true}; }};
}

enum class Domain { all, non_negative };

// Returns the operation for `Function`, which must be unary and non-decreasing.
template <auto Function, Domain OperandDomain = Domain::all, bool GivesIntegers = false>
constexpr Operation make_increasing_operation(std::string_view name) {
  return {name, 1, 1, [](Operands x) { return Function(x[0]); },
          [](OperandRanges x) {
            constexpr double min_operand = OperandDomain == Domain::all ? -HUGE_VAL : 0;
            return ValueRange{Function(std::max(x[0].low, min_operand)),
                              Function(std::max(x[0].high, min_operand)), GivesIntegers};
          }};
}

// Returns the logarithm of `x` to `Base`. The result is exact at integer powers of `Base`.
template <int Base>
double compute_logarithm(double x) {
  const double power = portable::log(x) / portable::log(Base);
  return portable::pow(Base, std::round(power)) == x ? std::round(power) : power;
}

ValueRange infer_absolute(OperandRanges x) {
  return {std::max({0.0, x[0].low, -x[0].high}), std::max(-x[0].low, x[0].high), x[0].is_integer};
}

ValueRange infer_quotient(OperandRanges x) {
  const bool may_divide_by_zero = x[1].low <= 0 && x[1].high >= 0;
  return may_divide_by_zero ? ValueRange() : infer_from_corners(x, std::divides(), false);
}

ValueRange infer_power(OperandRanges x) {
  const bool is_even_power = x[1].low == x[1].high && std::fmod(x[1].low, 2) == 0;
  const std::array ranges = {is_even_power ? infer_absolute(x) : x[0], x[1]};
  if (ranges[0].low < 0) return {};
  return infer_from_corners(ranges, portable::pow, are_integers(x) && x[1].low >= 0);
}

double select_first_present(Operands x) {
  const auto present = std::ranges::find_if(x, [](double value) { return !std::isnan(value); });
  return present == x.end() ? std::nan("") : *present;
}

double select_branch(Operands x) { return std::isnan(x[0]) ? x[0] : x[0] != 0 ? x[1] : x[2]; }

double sum_operands(Operands x) { return std::ranges::fold_left(x, 0.0, std::plus()); }

ValueRange infer_sum(OperandRanges x) {
  ValueRange sum = {0, 0, true};
  for (const ValueRange& term : x)
    sum = infer_from_corners(std::array{sum, term}, std::plus(), sum.is_integer && term.is_integer);
  return sum;
}

// Returns the first step with a nonzero value, or infinity if there is none. A missing value before
// that step makes the result missing.
double find_first_step(Operands x) {
  const auto match = std::ranges::find_if(x, [](double value) { return value != 0; });
  return match == x.end()     ? HUGE_VAL
         : std::isnan(*match) ? *match
                              : static_cast<double>(match - x.begin() + 1);
}

// Returns the least-squares slope of `x` against its index.
double compute_slope(Operands x) {
  const auto count = static_cast<double>(x.size());
  double sum = 0;
  for (std::size_t index = 0; index < x.size(); ++index)
    sum += (static_cast<double>(index) - (count - 1) / 2) * x[index];
  return sum / (count * (count * count - 1) / 12);
}

constexpr std::array operators = {
    Operation{"sum", 1, unlimited, sum_operands, infer_sum},
    make_arithmetic<std::plus<>>("+"),
    make_arithmetic<std::minus<>>("-"),
    make_arithmetic<std::multiplies<>>("*"),
    Operation{"/", 2, 2, [](Operands x) { return x[0] / x[1]; }, infer_quotient},
    Operation{"^", 2, 2, [](Operands x) { return portable::pow(x[0], x[1]); }, infer_power},
    Operation{"negate", 1, 1, [](Operands x) { return -x[0]; },
              [](OperandRanges x) { return ValueRange{-x[0].high, -x[0].low, x[0].is_integer}; }},
    make_predicate<std::less<>>("<"),
    make_predicate<std::less_equal<>>("<="),
    make_predicate<std::equal_to<>>("=="),
    make_predicate<std::not_equal_to<>>("!="),
    make_predicate<std::greater_equal<>>(">="),
    make_predicate<std::greater<>>(">"),
    make_predicate<std::logical_and<>>("and"),
    make_predicate<std::logical_or<>>("or"),
    Operation{"?", 3, 3, select_branch, [](OperandRanges x) { return infer_union(x.subspan(1)); },
              true}};

constexpr std::array functions = {
    Operation{"abs", 1, 1, [](Operands x) { return std::abs(x[0]); }, infer_absolute},
    make_increasing_operation<[](double x) { return std::sqrt(x); }, Domain::non_negative>("sqrt"),
    make_increasing_operation<portable::exp>("exp"),
    make_increasing_operation<portable::log, Domain::non_negative>("log"),
    make_increasing_operation<compute_logarithm<2>, Domain::non_negative>("log2"),
    make_increasing_operation<compute_logarithm<10>, Domain::non_negative>("log10"),
    make_increasing_operation<[](double x) { return std::floor(x); }, Domain::all, true>("floor"),
    make_increasing_operation<[](double x) { return std::ceil(x); }, Domain::all, true>("ceil"),
    make_increasing_operation<[](double x) { return std::round(x); }, Domain::all, true>("round"),
    Operation{"min", 1, unlimited, [](Operands x) { return std::ranges::min(x); },
              [](OperandRanges x) {
                return ValueRange{infer_union(x).low,
                                  std::ranges::min(x, {}, &ValueRange::high).high, are_integers(x)};
              },
              false, true},
    Operation{"max", 1, unlimited, [](Operands x) { return std::ranges::max(x); },
              [](OperandRanges x) {
                return ValueRange{std::ranges::max(x, {}, &ValueRange::low).low,
                                  infer_union(x).high, are_integers(x)};
              },
              false, true},
    Operation{"mean", 1, unlimited,
              [](Operands x) { return sum_operands(x) / static_cast<double>(x.size()); },
              [](OperandRanges x) { return ValueRange{infer_union(x).low, infer_union(x).high}; },
              false, true},
    Operation{"first", 1, 1, find_first_step,
              [](OperandRanges /*operands*/) { return ValueRange{1, HUGE_VAL, true}; }, true, true},
    Operation{"length", 1, 1, [](Operands x) { return static_cast<double>(x.size()); },
              [](OperandRanges /*operands*/) { return ValueRange{1, HUGE_VAL, true}; }, true, true},
    Operation{
        "slope", 1, 1, compute_slope,
        [](OperandRanges x) { return ValueRange{x[0].low - x[0].high, x[0].high - x[0].low}; },
        false, true},
    Operation{"coalesce", 2, unlimited, select_first_present, infer_union, true}};

}  // namespace

const Operation& get_operation(std::string_view name) {
  const auto* const match = std::ranges::find(operators, name, &Operation::name);
  return match != operators.end() ? *match : *std::ranges::find(functions, name, &Operation::name);
}

StringList get_function_names() {
  StringList names;
  for (const Operation& function : functions) names.emplace_back(function.name);
  return names;
}

}  // namespace lexsweep
