#include "claims/brackets.hpp"

#include <cmath>
#include <format>
#include <ranges>
#include <set>

#include "lexsweep/text.hpp"
#include "study/measures.hpp"
#include "study/selection.hpp"

namespace lexsweep {
namespace {

std::string remove_quotes(const std::string& text) {
  const bool is_quoted =
      text.size() > 1 && text.front() == text.back() && (text.back() == '"' || text.back() == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

// Returns the recorded steps within `bounds`. With a dynamic schema, any run may be longer than the
// runs so far.
std::vector<std::int64_t> find_recorded_steps(const Study& study, const Bounds& bounds) {
  const Series& series = study.series;
  std::vector<std::int64_t> steps =
      study.has_dynamic_schema ? series.requested_steps : series.get_steps();
  if (study.has_dynamic_schema && series.is_unfiltered()) {
    if (bounds.high > max_steps)
      throw InputError(
          "the series' lengths are not declared, so give the last step, or use mean()");
    for (auto step = static_cast<std::int64_t>(std::clamp<double>(bounds.low, 1, max_steps));
         static_cast<double>(step) <= bounds.high; ++step)
      steps.push_back(step);
  }
  std::erase_if(steps, [&](std::int64_t step) {
    return static_cast<double>(step) < bounds.low || static_cast<double>(step) > bounds.high;
  });
  return steps;
}

std::vector<std::int64_t> select_steps(const EffectScope& scope, const std::string& values) {
  const Series& series = scope.study.series;
  std::set<std::int64_t> steps;
  for (const std::string& item : split_condition_items(values)) {
    const std::vector<std::int64_t> matches =
        fold_case(item) == "last"
            ? std::vector{final_step}
            : find_recorded_steps(scope.study, parse_item_bounds(item).value_or(Bounds{1, 0}));
    if (matches.empty() ||
        (!scope.is_schema_open && matches.back() > std::ranges::max(series.lengths)))
      throw InputError(std::format("the study records no {}={}", scope.step_name, item));
    steps.insert_range(matches);
  }
  if (series.lengths.size() == 1 && steps.contains(series.lengths.front()) &&
      !scope.study.has_dynamic_schema &&
      std::ranges::none_of(scope.study.arrays, &Measure::ends_early))
    steps.erase(final_step);
  return {std::from_range, steps};
}

}  // namespace

Brackets::Brackets(const EffectScope& scope, const SyntaxNode& outermost_node)
    : operand(&outermost_node) {
  StringList names;
  for (; operand->kind == SyntaxNode::Kind::selection; operand = &operand->operands.front()) {
    const std::string &name = operand->name, values = remove_quotes(operand->text);
    if (find_name_index(name, names))
      throw InputError(std::format("two brackets select {0}; write one, as in [{0}=1,2]", name));
    names.push_back(name);
    if (values == operand->text && values.contains(',') && values.contains('='))
      throw InputError(std::format(
          "[{}={}] has several conditions; give each its own brackets, as in [a=1][b=2]", name,
          values));
    if (const auto axis = scope.find_axis(name)) {
      conditions_by_axis[*axis].push_back(std::format("{}={}", name, values));
    } else if (!scope.step_name.empty() && find_name_index(name, {scope.step_name})) {
      steps = select_steps(scope, values);
    } else {
      const Study& study = scope.study;
      const bool can_be_label =
          scope.is_schema_open
              ? !find_name_index(name, merge_names(get_names(study.defaults), {"seed"}))
              : find_name_index(name, get_names(collect_dimensions(study))).has_value();
      if (!can_be_label) throw_unknown_dimension(scope, name);
      label_conditions.push_back(std::format("{}={}", name, values));
    }
  }
}

void throw_unknown_dimension(const EffectScope& scope, const std::string& name) {
  if (fold_case(name) == "seed")
    throw InputError("an effect is computed for each seed, so it cannot select seeds");
  if (find_name_index(name, get_names(scope.study.defaults))) {
    throw InputError(
        std::format("{} is not an axis: the job does not sweep it, or --set fixes it{}", name,
                    fold_case(name) == fold_case(scope.step_name) + 's'
                        ? ". To select a step, write " + scope.step_name
                        : ""));
  }
  StringList names =
      merge_names(scope.coordinate_names, get_names(collect_dimensions(scope.study)));
  if (!scope.study.series.name.empty()) names.push_back(scope.step_name);
  get_name_index(name, names, "axis");
  throw InputError(
      std::format("{0} is not an axis of the sweep. To test several of its values, give a list of "
                  "effects, with one value in each",
                  name));
}

bool selects_one_value(const std::string& condition) {
  const std::string values = split_condition(condition).values.value_or("");
  const Bounds bounds = parse_item_bounds(values).value_or(Bounds{0, 0});
  return !values.contains(',') && bounds.low == bounds.high;
}

void check_label_dimensions(const Measure& measure, const StringList& conditions) {
  const StringList names(std::from_range,
                         conditions | std::views::transform([](const std::string& condition) {
                           return split_condition(condition).name;
                         }));
  for (const std::string& name : names) {
    if (!find_name_index(name, get_names(measure.dimensions)))
      throw InputError(std::format("{} has no dimension {}", measure.name, name));
  }
  for (const Dimension& dimension : measure.dimensions) {
    if (find_name_index(dimension.name, names)) continue;
    throw InputError(std::format(
        "{0} has a value for each {1}. Select one, as in {0}[{1}={2}], or average them with "
        "[{1}=all]",
        measure.name, dimension.name, to_text(dimension.labels.front())));
  }
}

std::vector<Index> select_labels(const Study& study, const Measure& measure,
                                 const StringList& conditions) {
  check_label_dimensions(measure, conditions);
  if (conditions.empty()) return {0};
  return Selection(study, {measure.name}, conditions).get_label_indices(measure);
}

}  // namespace lexsweep
