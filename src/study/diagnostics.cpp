
#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "lexsweep/text.hpp"
#include "study/study.hpp"

namespace lexsweep {
namespace {

// Returns the values of `parameter.scope.choice` at which `parameter` varies but has no effect.
std::set<std::string> find_inactive_values(const Study& study, const Description& model,
                                           const Parameter& parameter) {
  const Parameter::Scope& scope = parameter.scope;
  std::map<std::string, Value> first_values;
  std::set<std::string> inactive_values;
  visit_distinct_points(study.space, model.parameters, [&](const Point& point) {
    const std::string& choice_value = point.text(scope.choice);
    const Value& value = point.find(parameter.name);
    if (!std::ranges::contains(scope.values, choice_value) &&
        first_values.emplace(choice_value, value).first->second != value) {
      inactive_values.insert(choice_value);
    }
  });
  return inactive_values;
}

}  // namespace

std::vector<LogMessage> collect_diagnostics(const Study& study, const Model& model) {
  const Description description = model.describe();
  const Inputs inputs(study.inputs);
  std::vector<LogMessage> messages;
  std::set<std::string> seen_summaries = {""};
  visit_distinct_points(study.space, description.parameters, [&](const Point& point) {
    const std::string summary = model.summarise_inputs(point, inputs);
    if (seen_summaries.insert(summary).second)
      messages.emplace_back(summary.contains('\n') ? EventKind::warning : EventKind::info, summary);
  });

  for (const Parameter& parameter : description.parameters) {
    const Parameter::Scope& scope = parameter.scope;
    if (scope.choice.empty() || !study.space.is_varied(parameter.name)) continue;
    const std::set<std::string> inactive_values =
        find_inactive_values(study, description, parameter);
    if (inactive_values.empty()) continue;
    const bool affects_other_measure =
        find_name_index(scope.affects_elsewhere, get_names(study.arrays)).has_value();
    messages.emplace_back(
        EventKind::warning,
        std::format("{} has no effect{} when {} is {}, so its values give identical rows there. It "
                    "is for {}.",
                    parameter.name,
                    affects_other_measure ? " except on " + scope.affects_elsewhere : "",
                    scope.choice, join(inactive_values, " or "), join(scope.values, ", ")));
  }
  return messages;
}

}  // namespace lexsweep
