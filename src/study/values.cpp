#include "study/values.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "base/names.hpp"
#include "lexsweep/error.hpp"
#include "lexsweep/math.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

using Type = Parameter::Type;

double round_to_significant_digits(double number, int digit_count) {
  if (number == std::floor(number)) return number;
  return parse_number(std::format("{:.{}g}", number, digit_count)).value_or(number);
}

// Removes floating-point rounding error, so that NumPy's 0.30000000000000004 becomes 0.3.
double remove_rounding_error(double number) {
  const double short_form = round_to_significant_digits(number, 10);
  return short_form != number && short_form == round_to_significant_digits(number, 14) ? short_form
                                                                                       : number;
}

// Returns true for text such as 10.000, which means 10000 in locales that group digits with a
// point.
bool has_ambiguous_decimal_point(std::string_view text) {
  return text.ends_with(".000") && text.size() >= 5 && text.size() <= 7 && text.front() != '0';
}

}  // namespace

std::optional<bool> parse_flag(std::string_view text) {
  if (const double number = parse_number(text).value_or(-1); number == 0 || number == 1)
    return number == 1;
  if (const auto flag = parse_boolean(text)) return flag;
  const auto index = find_name_index(text, {"off", "on", "f", "t"});
  return index ? std::optional(*index % 2 == 1) : std::nullopt;
}

double read_number(std::string_view text, std::string_view name) {
  if (const auto number = parse_number(text)) {
    constexpr std::size_t max_exact_text_size = 11;
    return text.size() > max_exact_text_size ? remove_rounding_error(*number) : *number;
  }
  const bool has_comma = text.contains(',');
  throw InputError(std::format(
      "{} must be a number, not '{:.100}'{}", name, text,
      has_comma ? "; write decimals with a point, thousands without a comma, and lists in brackets"
                : ""));
}

Value to_checked_value(double number, const Parameter& parameter) {
  if (!(number >= parameter.bounds.low && number <= parameter.bounds.high)) {
    throw InputError(std::format("{} must be between {} and {}, not {}", parameter.name,
                                 to_text(parameter.bounds.low), to_text(parameter.bounds.high),
                                 to_text(number)));
  }
  if (parameter.type == Type::integer &&
      (number != std::floor(number) || std::abs(number) > max_exact_integer)) {
    throw InputError(std::format(
        "{} must be an integer, not {}{}", parameter.name, to_text(number),
        parameter.type_is_implied ? ". Its type is inferred from its default; declare it with the "
                                    "type real to allow any number"
                                  : ""));
  }
  Value value = parameter.type == Type::real ? Value(number) : static_cast<std::int64_t>(number);
  if (!parameter.choices.empty() && !std::ranges::contains(parameter.choices, to_text(value))) {
    throw InputError(std::format("{} must be one of {}, not {}", parameter.name,
                                 join(parameter.choices, ", "), to_text(number)));
  }
  return value;
}

Value parse_value(std::string_view text, const Parameter& parameter) {
  if (!parameter.unset_text.empty() && !parse_number(text)) {
    const bool is_text = parameter.type == Type::text || parameter.type == Type::choice;
    if (text == parameter.unset_text || (!is_text && find_name_index(text, {"none", "null"})))
      return parameter.unset_text;
    if (parameter.type_is_implied) return std::string(text);
  }
  switch (parameter.type) {
    case Type::flag:
      if (const auto flag = parse_flag(text)) return *flag;
      throw InputError(
          std::format("{} must be true or false, not '{:.100}'", parameter.name, text));
    case Type::integer:
      if (has_ambiguous_decimal_point(text)) {
        throw InputError(
            std::format("{0} is '{1}', which could mean {2} or {2}000; write one of those",
                        parameter.name, text, text.substr(0, text.size() - 4)));
      }
      [[fallthrough]];
    case Type::real: return to_checked_value(read_number(text, parameter.name), parameter);
    case Type::choice:
      return parameter.choices[get_name_index(text, parameter.choices, parameter.name)];
    default: return std::string(text);
  }
}

Parameter make_integer_parameter(std::string name, Bounds bounds) {
  return {std::move(name), Type::integer, {}, bounds, {}, {}};
}

std::int64_t parse_bounded_integer(std::string_view text, std::string name, Bounds bounds) {
  return std::get<std::int64_t>(parse_value(text, make_integer_parameter(std::move(name), bounds)));
}

Range parse_seed_range(std::string_view text) {
  const auto parse_seed = [&](std::string_view seed) -> Index {
    if (seed.empty()) {
      throw InputError(std::format("expected a seed, or a range such as 1-10, not '{}'", text));
    }
    return parse_bounded_integer(seed, "seed", {0, max_exact_integer});
  };
  const std::size_t dash = text.find('-');
  const Index first = parse_seed(text.substr(0, dash));
  const Index last = dash == std::string::npos ? first : parse_seed(text.substr(dash + 1));
  if (last < first) throw InputError("the range of seeds must be ascending");
  return {first, last + 1};
}

double Interval::interpolate(double proportion) const {
  const double exact =
      logarithmic
          ? portable::exp(portable::log(from) * (1 - proportion) + portable::log(to) * proportion)
          : from * (1 - proportion) + to * proportion;
  return std::clamp(parse_number(std::format("{:.12g}", exact)).value_or(exact), std::min(from, to),
                    std::max(from, to));
}

double to_number(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  const auto* real = std::get_if<double>(&value);
  return real != nullptr ? *real : std::nan("");
}

Value make_comparison_key(const Value& value) {
  const auto* real = std::get_if<double>(&value);
  return real == nullptr ? value : round_to_significant_digits(*real, 14);
}

}  // namespace lexsweep
