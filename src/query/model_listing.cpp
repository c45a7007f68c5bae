#include "query/model_listing.hpp"

#include <algorithm>
#include <format>
#include <print>
#include <span>

#include "base/names.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

using Rows = std::vector<StringList>;

std::string describe_allowed_values(const Parameter& parameter) {
  const auto [low, high] = parameter.bounds;
  if (!parameter.choices.empty()) return join(parameter.choices, ", ");
  switch (parameter.type) {
    case Parameter::Type::flag: return "true, false";
    case Parameter::Type::integer:
      return std::format("{} to {}, whole", to_text(low), to_text(high));
    case Parameter::Type::real: return std::format("{} to {}", to_text(low), to_text(high));
    case Parameter::Type::file: return "a file";
    default: return "text";
  }
}

std::string describe_parameter_values(const Parameter& parameter) {
  if (!parameter.usual) return describe_allowed_values(parameter);
  const auto [from, to, logarithmic] = *parameter.usual;
  if (from == parameter.bounds.low && to == parameter.bounds.high)
    return describe_allowed_values(parameter) + "; searched";
  return std::format("{}; searched from {} to {}{}", describe_allowed_values(parameter),
                     to_text(from), to_text(to), logarithmic ? " (log)" : "");
}

std::string describe_preset(const Preset& preset) {
  StringList parts;
  for (const auto& [name, value] : preset.values) parts.push_back(name + ": " + to_text(value));
  return parts.empty() ? "nothing" : join(parts, ", ");
}

std::string describe_dimensions(const Description& model, const Measure& measure) {
  StringList names = get_names(measure.dimensions);
  if (measure.is_series()) names.insert(names.begin(), model.step_name);
  return join(names, " and ");
}

void print_markdown(Rows rows, std::ostream& output) {
  rows.insert(rows.begin() + 1, StringList(rows.front().size(), "---"));
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (index > 1) rows[index].front() = std::format("`{}`", rows[index].front());
    for (const std::string& cell : rows[index]) {
      output << "| ";
      for (const char character : cell) output << (character == '|' ? "\\" : "") << character;
      output << ' ';
    }
    output << "|\n";
  }
}

// Consecutive parameters with the same scope, such as those of one learner.
struct ParameterGroup {
  std::string title;
  std::span<const Parameter> parameters;
};

std::vector<ParameterGroup> group_by_scope(std::span<const Parameter> remaining) {
  std::vector<ParameterGroup> groups;
  while (!remaining.empty()) {
    const Parameter::Scope& scope = remaining.front().scope;
    const auto end = std::ranges::find_if(
        remaining, [&](const Parameter& parameter) { return parameter.scope != scope; });
    std::string title = "Parameters";
    if (!scope.choice.empty())
      title += std::format(" for {} {}", scope.choice, join(scope.values, ", "));
    if (!scope.affects_elsewhere.empty())
      title += std::format(", and for the measure {}", scope.affects_elsewhere);
    groups.push_back({title, {remaining.begin(), end}});
    remaining = {end, remaining.end()};
  }
  return groups;
}

void print_parameter_table(std::span<const Parameter> group, std::ostream& output) {
  Rows parameters = {{"Parameter", "Default", "Values", "Meaning"}};
  for (const Parameter& parameter : group) {
    parameters.push_back(
        {parameter.name, to_text(parameter.default_value), describe_parameter_values(parameter),
         parameter.help + (parameter.work == Work::shared ? " (shares work)" : "")});
  }
  print_markdown(parameters, output);
  output << '\n';
}

}  // namespace

void write_model_markdown(const Description& model, std::ostream& output) {
  for (const ParameterGroup& group : group_by_scope(model.parameters)) {
    if (!group.parameters.front().scope.choice.empty()) output << group.title << ":\n\n";
    print_parameter_table(group.parameters, output);
  }
  if (!model.presets.empty()) {
    Rows presets = {{"Preset", "Sets", "Meaning"}};
    for (const Preset& preset : model.presets)
      presets.push_back({preset.name, describe_preset(preset), preset.help});
    print_markdown(presets, output);
    output << '\n';
  }
  Rows measures = {{"Measure", "One value per", "Meaning"}};
  for (const Measure& measure : model.measures) {
    measures.push_back(
        {measure.name,
         describe_dimensions(model, measure).empty() ? "run" : describe_dimensions(model, measure),
         measure.help});
  }
  print_markdown(measures, output);
}

void write_model_text(const Description& model, std::ostream& output) {
  std::print(output, "{} (version {}): {}\n", model.name, model.version, model.summary);
  for (const ParameterGroup& group : group_by_scope(model.parameters)) {
    output << '\n' << group.title << ":\n";
    for (const Parameter& parameter : group.parameters) {
      std::print(output, "  {} = {}  [{}]\n      {}\n", parameter.name,
                 to_text(parameter.default_value), describe_parameter_values(parameter),
                 parameter.help);
    }
  }
  if (!model.presets.empty()) output << "\nValues of preset:\n";
  for (const Preset& preset : model.presets)
    std::print(output, "  {}  [{}]\n      {}\n", preset.name, describe_preset(preset), preset.help);
  output << (model.measures.empty() ? "\nIts measures are whatever its runs give.\n"
                                    : "\nMeasures:\n");
  for (const Measure& measure : model.measures) {
    std::print(output, "  {}{}\n      {}\n", measure.name,
               (describe_dimensions(model, measure).empty() ? "" : ", by ") +
                   describe_dimensions(model, measure),
               measure.help);
  }
}

}  // namespace lexsweep
