#include "job/derived_reader.hpp"

#include <format>

#include "study/derived.hpp"
#include "study/formula/formula.hpp"
#include "study/measures.hpp"

namespace lexsweep {
namespace {

constexpr std::size_t max_formulas = 1000;

bool is_numeric_or_flag(const Parameter& parameter) {
  using Type = Parameter::Type;
  return parameter.type == Type::real || parameter.type == Type::integer ||
         parameter.type == Type::flag;
}

// Sorts a job's formulas topologically by depth-first search, and adds them to the study.
class DerivedReader {
 public:
  DerivedReader(const Node& block, const Description& model, SweepReader& reader, Study& study)
      : entries_(block.get_entries("derived")),
        model_(model),
        reader_(reader),
        study_(study),
        states_(entries_.size()) {
    if (entries_.size() > max_formulas)
      block.throw_error(std::format("the limit is {} formulas", max_formulas));
    for (const Node::Entry& entry : entries_) formula_names_.push_back(entry.key->text);
  }

  // Adds the formula at `index` to the study, after its dependencies. Throws InputError for a
  // cycle.
  void add_formula(std::size_t index) {
    const Node &key = *entries_[index].key, &value = *entries_[index].value;
    if (states_[index] == State::visiting)
      key.throw_error(std::format("the formula for {} depends on itself", key.text));
    if (std::exchange(states_[index], State::visiting) == State::unvisited) {
      const Parameter* parameter = find_parameter(key.text);
      if (parameter == nullptr) check_measure_name(key);
      if (parameter != nullptr && !is_numeric_or_flag(*parameter))
        key.throw_error(
            std::format("{} is not a number, so a formula cannot compute it", parameter->name));
      if (parameter == nullptr || reader_.mark_parameter_computed(*parameter, key, "derived")) {
        const std::string& formula = value.get_scalar("a formula");
        for (const std::string& name :
             value.with_location([&] { return Formula(formula).get_variables(); }))
          add_dependency(name, value, parameter);
        (parameter != nullptr ? study_.space.derived : study_.derived_measures)
            .push_back({parameter != nullptr ? parameter->name : key.text, formula});
      }
    }
    states_[index] = State::visited;
  }

 private:
  enum class State { unvisited, visiting, visited };

  const Parameter* find_parameter(const std::string& name) const {
    const auto index = find_name_index(name, parameter_names_);
    return index ? &model_.parameters[*index] : nullptr;
  }

  void add_dependency(const std::string& name, const Node& node,
                      const Parameter* target_parameter) {
    const Parameter* parameter = find_parameter(name);
    if (parameter != nullptr && !is_numeric_or_flag(*parameter))
      node.throw_error(
          std::format("{} is not a number, so a formula cannot use it", parameter->name));
    const auto formula_index = find_name_index(name, formula_names_);
    if (target_parameter != nullptr && parameter == nullptr) {
      if (formula_index || find_name_index(name, get_names(model_.measures))) {
        node.throw_error(std::format(
            "{} is a parameter, so its formula can use only parameters, and {} is a measure",
            target_parameter->name, name));
      }
      node.with_location([&] { get_name_index(name, parameter_names_, "parameter"); });
    }
    if (formula_index) return add_formula(*formula_index);
    if (parameter != nullptr || model_.measures.empty()) return;
    StringList valid_names = get_names(model_.measures);
    for (const StringList* extra_names : {&parameter_names_, &std::as_const(formula_names_)})
      valid_names.insert(valid_names.end(), extra_names->begin(), extra_names->end());
    node.with_location([&] {
      check_has_no_dimensions(model_.measures[get_name_index(name, valid_names, "name")]);
    });
  }

  void check_measure_name(const Node& key) const {
    Description extended_model = model_;
    extended_model.presets.clear();
    extended_model.measures.push_back({key.text, ""});
    for (const Axis& axis : study_.space.axes) {
      if (find_parameter(axis.name) == nullptr)
        extended_model.parameters.emplace_back().name = axis.name;
    }
    key.with_location([&] { check_description(extended_model); });
  }

  const std::vector<Node::Entry>& entries_;
  const Description& model_;
  const StringList parameter_names_ = get_names(model_.parameters);
  SweepReader& reader_;
  Study& study_;
  StringList formula_names_;
  std::vector<State> states_;
};

bool contains_any_name(const StringList& names, const StringList& candidates) {
  return std::ranges::any_of(candidates, [&](const std::string& candidate) {
    return find_name_index(candidate, names).has_value();
  });
}

// Returns the names of the series, and of the formulas that reference one. With a dynamic schema,
// any model measure may be a series.
StringList find_stepwise_names(const Study& study) {
  StringList names;
  for (const Measure& measure : study.arrays) {
    if (measure.is_series()) names.push_back(measure.name);
  }
  for (const std::string& name :
       study.has_dynamic_schema ? get_referenced_measures(study) : StringList())
    names.push_back(name);
  for (const DerivedVariable& derived : study.derived_measures) {
    if (contains_any_name(names, Formula(derived.formula).get_variables()))
      names.push_back(derived.name);
  }
  return names;
}

void check_reduction(const SyntaxNode& reduction, bool has_series, const Description& model,
                     const Study& study) {
  if (!reduction.name.empty() && !find_name_index(reduction.name, {model.step_name})) {
    throw InputError(
        std::format("{} compares points, but a derived measure has one value for each run. Put it "
                    "under 'claims'",
                    reduction.text));
  }
  check_reduction_steps(reduction, has_series, model.step_name, study);
}

void check_selection(const SyntaxNode& selection, bool has_series, const Description& model,
                     const Study& study) {
  if (!has_series || !find_name_index(selection.name, {model.step_name})) {
    throw InputError(std::format(
        "[{}={}] cannot be used here: brackets select one step of a series, as in SERIES[{}=5]. "
        "Only an effect under 'claims' can select points",
        selection.name, selection.text, model.step_name.empty() ? "step" : model.step_name));
  }
  const std::int64_t step = parse_selected_step(selection);
  const Series& series = study.series;
  const bool is_recorded =
      study.has_dynamic_schema
          ? series.is_unfiltered() || std::ranges::contains(series.requested_steps, step)
          : std::ranges::contains(series.get_steps(), step);
  if (step != final_step && !is_recorded)
    throw InputError(std::format("the study records no {}={}", model.step_name, step));
}

}  // namespace

void check_formula_steps(const Node& block, const Description& model, const Study& study) {
  const StringList stepwise_names = find_stepwise_names(study);
  const auto has_series = [&](const StringList& variables) {
    return contains_any_name(stepwise_names, variables);
  };
  for (const auto* definitions : {&study.space.derived, &study.derived_measures}) {
    for (const DerivedVariable& derived : *definitions) {
      block.get_required_value(fold_case(derived.name)).with_location([&] {
        const Formula formula(derived.formula);
        formula.visit_nodes(SyntaxNode::Kind::reduction,
                            [&](const SyntaxNode& node, const StringList& variables) {
                              check_reduction(node, has_series(variables), model, study);
                            });
        formula.visit_nodes(SyntaxNode::Kind::selection,
                            [&](const SyntaxNode& node, const StringList& variables) {
                              check_selection(node, has_series(variables), model, study);
                            });
      });
    }
  }
}

void read_derived_block(const Node& block, const Description& model, SweepReader& reader,
                        Study& study) {
  DerivedReader derived_reader(block, model, reader, study);
  for (std::size_t index = 0; index < block.entries.size(); ++index)
    derived_reader.add_formula(index);
}

std::string read_objective(const Node& name, const Description& model, const Study& study) {
  const std::string& text = name.get_scalar("a measure");
  if (find_name_index(text, get_names(model.parameters)))
    name.throw_error(std::format("{} is a parameter, but a measure is needed here", text));
  StringList valid_names = get_names(study.derived_measures);
  if (model.measures.empty() && !find_name_index(text, valid_names)) return text;
  for (const Measure& measure : model.measures) valid_names.push_back(measure.name);
  const std::string& matched_name = valid_names[name.match_scalar(valid_names, "measure")];
  if (const Measure* measure = find_by_name(model.measures, matched_name))
    name.with_location([&] { check_has_no_dimensions(*measure); });
  return matched_name;
}

}  // namespace lexsweep
