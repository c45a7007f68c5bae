#include "study/derived.hpp"

#include <cmath>
#include <format>
#include <ranges>

#include "study/formula/formula.hpp"
#include "study/measure_types.hpp"
#include "study/measures.hpp"
#include "study/values.hpp"

namespace lexsweep {
void add_computed_arrays(Study& study) {
  std::vector<Measure> measures = get_model_measures(study);
  const auto add_array = [&](const std::string& name, const std::string& help) {
    // The model does not record these arrays, so repeatability checks exclude them.
    measures.push_back({.name = name, .help = help, .repeatable = false});
  };
  for (const auto& [name, formula] : study.derived_measures) add_array(name, formula);
  for (const auto& [name, formula] : study.space.derived) add_array(name, formula);
  for (const SearchParameter& parameter : study.space.searched) {
    const auto help = study.parameter_help.find(parameter.name);
    add_array(parameter.name, help != study.parameter_help.end() ? help->second : "");
  }
  if (study.search) add_array(run_seed_name, "The seed that the run was given");
  set_measures(study, measures, std::string(study.series.name));
  infer_formula_types(study);
}

namespace {

// Returns the distinct `names` that are neither parameters nor derived measures.
StringList filter_model_measures(const Study& study, const StringList& names) {
  StringList other_names = get_names(study.derived_measures), measures;
  other_names.append_range(get_names(study.defaults));
  for (const std::string& name : names) {
    if (!find_name_index(name, other_names) && !find_name_index(name, measures))
      measures.push_back(name);
  }
  return measures;
}

}  // namespace

StringList get_referenced_measures(const Study& study) {
  StringList names;
  for (const DerivedVariable& derived : study.derived_measures)
    names.append_range(parse_formula(derived.formula).variables);
  if (study.precision) names.append_range(study.precision->half_widths | std::views::keys);
  if (study.search) names.push_back(study.search->measure);
  return filter_model_measures(study, names);
}

StringList get_used_measures(const Study& study) {
  StringList names = get_referenced_measures(study);
  for (const Claim& claim : study.claim_set.claims) {
    for (const std::string& effect : claim.effects)
      names.append_range(parse_formula(effect).variables);
  }
  return filter_model_measures(study, names);
}

StringList find_events(const Study& study) {
  StringList formulas, events;
  for (const DerivedVariable& derived : study.derived_measures) formulas.push_back(derived.formula);
  for (const Claim& claim : study.claim_set.claims) formulas.append_range(claim.effects);
  const auto add_event = [&](const SyntaxNode& node, const StringList& /*variables*/) {
    const auto remove_spaces = [](std::string text) {
      std::erase(text, ' ');
      return fold_case(text);
    };
    if (node.is_event() && !std::ranges::contains(events, remove_spaces(node.text), remove_spaces))
      events.push_back(node.text);
  };
  for (const std::string& text : formulas) {
    // A formula from an earlier version may no longer parse, but has no event.
    if (find_name_index("first", find_formula_names(text)))
      Formula(text).visit_nodes(SyntaxNode::Kind::reduction, add_event);
  }
  return events;
}

void check_reduction_steps(const SyntaxNode& reduction, bool has_series, std::string_view step_name,
                           const Study& study) {
  // Functions of any number of operands return a single operand unchanged.
  if (!has_series && reduction.operation->max_operands == 1) {
    throw InputError(std::format(
        "{} needs a series, but its operand has one value for each run{}", reduction.text,
        reduction.text.contains('[') ? ". A bracket averages the steps that it selects" : ""));
  }
  if (!has_series || (study.has_dynamic_schema ? study.series.is_unfiltered()
                                               : study.series.is_every_step_recorded()))
    return;
  throw InputError(
      std::format("{}(...) of a series needs every {}, but 'record' drops some. Remove 'record', "
                  "or have the model compute this value",
                  reduction.operation->name, step_name));
}

void check_has_no_dimensions(const Measure& measure) {
  if (measure.dimensions.empty()) return;
  throw InputError(
      std::format("{} has a value for each {}, but a formula, a precision or a search requires one "
                  "value per run",
                  measure.name, measure.dimensions.front().name));
}

bool depends_on_series(const Study& study, std::string_view measure) {
  // Formulas are in dependency order, so one reverse pass finds all transitive dependencies.
  StringList dependencies;
  for (const DerivedVariable& derived : study.derived_measures | std::views::reverse) {
    if (derived.name == measure || find_name_index(derived.name, dependencies))
      dependencies.append_range(find_formula_names(derived.formula));
  }
  return !dependencies.empty() && std::ranges::any_of(study.arrays, [&](const Measure& source) {
    return source.is_series() && find_name_index(source.name, dependencies);
  });
}

}  // namespace lexsweep
