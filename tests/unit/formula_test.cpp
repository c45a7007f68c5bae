#include "study/formula/formula.hpp"

#include <gmock/gmock.h>

#include <format>
#include <map>

#include "lexsweep/error.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep::testing {
namespace {

// Supplies formula variables by name. A variable with more than one value is a series.
class NamedInputs final : public FormulaInputs {
 public:
  NamedInputs(const Formula& formula, const std::map<std::string, std::vector<double>>& values) {
    for (const std::string& name : formula.get_variables()) values_.push_back(values.at(name));
  }
  double get_value(std::size_t variable, std::int64_t step) const override {
    const std::vector<double>& series = values_[variable];
    if (series.size() == 1 || step == final_step) return series.back();
    return step <= std::ssize(series) ? series[step - 1] : NAN;
  }
  std::int64_t get_step_count(std::size_t variable) const override {
    return values_[variable].size() == 1 ? 0 : std::ssize(values_[variable]);
  }

 private:
  std::vector<std::vector<double>> values_;
};

double evaluate_text(const std::string& text) {
  Formula formula(text);
  return formula.evaluate(NamedInputs(formula, {{"x", {3}},
                                                {"none", {NAN}},
                                                {"learn.rate", {0.5}},
                                                {"a-b", {7}},
                                                {"été", {2}},
                                                {"order", {1}},
                                                {"curve", {1, 9, 2}},
                                                {"short", {4, 5}},
                                                {"with_missing", {1, NAN, 2}}}));
}

TEST(Formula, EvaluatesOperatorsFunctionsAndSeries) {
  const std::map<std::string, double> cases = {{"1 + 2 * x - 4 / 2", 5},
                                               {"-2^2", -4},
                                               {"2^-1", 0.5},
                                               {"2 ** 3 ^ 2", 512},
                                               {"8 / 4 / 2", 1},
                                               {"+x - -1", 4},
                                               {".5 + 5. + 1e1", 15.5},
                                               {"x > 2 and x < 3 or x == 3", 1},
                                               {"x >= 3 && x != 3", 0},
                                               {"(x > 0.5) * x > 2", 1},
                                               {"x > 5 ? 1 : x > 2 ? 2 : 3", 2},
                                               {"4 * learn.rate + `a-b`", 9},
                                               {"order OR 0", 1},
                                               {"été * (été)", 4},
                                               {"MAX(0,1-x)", 0},
                                               {"min(x, 1, 500)", 1},
                                               {"log10(1000) + log2(8)", 6},
                                               {"curve", 2},
                                               {"max(curve)", 9},
                                               {"min(curve - x)", -2},
                                               {"mean(curve)", 4},
                                               {"max(curve, 5)", 5},
                                               {"max(curve / max(curve))", 1},
                                               {"max(x)", 3},
                                               {"curve[step=2] - curve[step = last]", 7},
                                               {"(curve + short)[step=1]", 5},
                                               {"max(curve - curve[step=1])", 8},
                                               {"coalesce(none, none, 1000)", 1000},
                                               {"coalesce(x, 1000)", 3},
                                               {"max(coalesce(with_missing, 5))", 5}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(evaluate_text(text), expected) << text;
}

TEST(Formula, PropagatesMissingValuesFromAnyOperand) {
  for (const char* text : {"max(0, none)", "max(none, 0)", "min(0, sqrt(-x))", "none ^ 0",
                           "1 ^ none", "none > 1", "0 and none", "1 or none", "none ? 1 : 2",
                           "max(with_missing)", "max(curve + short)", "short[step=3]"})
    EXPECT_TRUE(std::isnan(evaluate_text(text))) << text;
}

TEST(Formula, ReportsCauseOfSyntaxError) {
  const std::map<std::string, std::string> cases = {
      {"min(x, 1,500)", "'1,500' looks like one number"},
      {"max(x, 0,5)", "'0,5' looks like"},
      {"sqrt(0,5)", "'0,5' looks like"},
      {"0,5", "decimals with a point"},
      {"(0,5) * x", "decimals with a point"},
      {"1 < x < 2", "chained"},
      {"x = 2", "write =="},
      {"x +", "at its end"},
      {"2x", "an operator at 'x'"},
      {"maxx(x)", "did you mean 'max'"},
      {"abs(x, x)", "takes one value"},
      {"coalesce(x)", "two or more"},
      {"curve[2]", "NAME=VALUE"},
      {"curve[step=2", "']'"},
      {"1e999", "finite"},
      {"", "expected a number"},
      {std::string(900, '(') + "x", "levels of nesting"},
      {std::string(900, '-') + "x", "levels of nesting"},
      {std::string(2001, '1'), "2000 characters"}};
  for (const auto& [text, expected_message] : cases) {
    EXPECT_THAT([&] { parse_formula(text); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(expected_message)))
        << text;
  }
}

const std::map<std::string, MeasureType> variable_types = {{"hit", MeasureType::boolean()},
                                                           {"p", MeasureType::bounded(0, 1)},
                                                           {"r", MeasureType::bounded(-1, 2)},
                                                           {"x", MeasureType()}};

MeasureType infer_formula_type(const Formula& formula) {
  std::vector<MeasureType> types;
  for (const std::string& name : formula.get_variables()) types.push_back(variable_types.at(name));
  return formula.infer_type(types);
}

TEST(Formula, InfersResultType) {
  const std::map<std::string, MeasureType> cases = {
      {"x > 1", MeasureType::boolean()},
      {"(x > 1 or hit)", MeasureType::boolean()},
      {"1 - hit", MeasureType::boolean()},
      {"max(p < 0.5)", MeasureType::boolean()},
      {"(x > 0.5) * x", MeasureType()},
      {"abs(x)", MeasureType()},
      {"1 / p", MeasureType()},
      {"hit * p", MeasureType::bounded(0, 1)},
      {"mean(hit)", MeasureType::bounded(0, 1)},
      {"100 * p", MeasureType::bounded(0, 100)},
      {"p - hit", MeasureType::bounded(-1, 1)},
      {"r ^ 2", MeasureType::bounded(0, 4)},
      {"max(0, min(x, 5))", MeasureType::bounded(0, 5)},
      {"coalesce(p, 3)", MeasureType::bounded(0, 3)}};
  for (const auto& [text, expected] : cases)
    EXPECT_EQ(infer_formula_type(Formula(text)), expected) << text;
}

std::string generate_formula(Random& random, int depth) {
  constexpr std::array leaves = {"hit", "p", "r", "x", "0", "1", "2", "0.5", "-3"};
  constexpr std::array patterns = {
      "({} + {})",       "({} - {})",   "({} * {})",   "({} / {})",    "({}) ^ ({})",
      "({} < {})",       "min({}, {})", "max({}, {})", "mean({}, {})", "coalesce({}, {})",
      "(hit ? {} : {})", "abs({})",     "sqrt({})",    "exp({})",      "log({})",
      "round({})",       "floor({})",   "(-{})"};
  if (depth == 0) return leaves[random.below(leaves.size())];
  const std::string left_operand = generate_formula(random, depth - 1);
  const std::string right_operand = generate_formula(random, static_cast<int>(random.below(depth)));
  return std::vformat(patterns[random.below(patterns.size())],
                      std::make_format_args(left_operand, right_operand));
}

TEST(Formula, InferredTypeContainsEveryEvaluatedValue) {
  Random random(1, "formulas");
  const auto draw_proportion = [&] {
    return random.chance(0.3) ? static_cast<double>(random.below(2)) : random.uniform();
  };
  int bounded_count = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const std::string text = generate_formula(random, 1 + trial % 3);
    Formula formula(text);
    const MeasureType type = infer_formula_type(formula);
    bounded_count += type.has_finite_bounds() ? 1 : 0;
    for (int draw = 0; draw < 20; ++draw) {
      const double value =
          formula.evaluate(NamedInputs(formula, {{"hit", {static_cast<double>(random.below(2))}},
                                                 {"p", {draw_proportion()}},
                                                 {"r", {3 * draw_proportion() - 1}},
                                                 {"x", {40 * (draw_proportion() - 0.5)}}}));
      if (std::isnan(value)) continue;
      const double tolerance = std::isfinite(value) ? 1e-12 * std::abs(value) : 0;
      ASSERT_GE(value + tolerance, type.bounds.low) << text;
      ASSERT_LE(value - tolerance, type.bounds.high) << text;
      ASSERT_TRUE(!type.is_boolean || value == 0 || value == 1) << text;
    }
  }
  EXPECT_GT(bounded_count, 1000);
}

}  // namespace
}  // namespace lexsweep::testing
