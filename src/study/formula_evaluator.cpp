#include "study/formula_evaluator.hpp"

#include <ranges>

#include "study/measures.hpp"
#include "study/values.hpp"

namespace lexsweep {

class FormulaEvaluator::RunInputs final : public FormulaInputs {
 public:
  RunInputs(const FormulaEvaluator& evaluator, std::span<const Variable> variables,
            const RunReference& run)
      : evaluator_(evaluator), variables_(variables), run_(run) {}

  double get_value(std::size_t variable, std::int64_t step) const override {
    const auto& [reader, parameter, formula_index] = variables_[variable];
    if (formula_index && step != final_step && get_step_count(variable) > 0) {
      const std::vector<std::int64_t>& steps = evaluator_.stored_steps_;
      const auto match = std::ranges::lower_bound(steps, step);
      if (match == steps.end() || *match != step) return std::nan("");
      return evaluator_.formulas_[*formula_index].step_values[match - steps.begin()];
    }
    // The array of a search parameter or derived parameter is NaN where the job sets the value.
    const double stored_value = reader.get_value(run_, step);
    if (parameter.empty() || !std::isnan(stored_value)) return stored_value;
    return get_parameter_value(evaluator_.study_, parameter, run_.cell);
  }

  std::int64_t get_step_count(std::size_t variable) const override {
    const auto& [reader, parameter, formula_index] = variables_[variable];
    return formula_index ? evaluator_.formulas_[*formula_index].step_count
                         : reader.get_step_count(run_);
  }

 private:
  const FormulaEvaluator& evaluator_;
  std::span<const Variable> variables_;
  const RunReference& run_;
};

FormulaEvaluator::FormulaEvaluator(const Study& study) : study_(study) {
  const StringList parameters = get_names(study.defaults);
  StringList preceding_names;
  for (const auto* definitions : {&study.space.derived, &study.derived_measures}) {
    for (const auto& [name, text] : *definitions) {
      BoundFormula& bound_formula = formulas_.emplace_back(BoundFormula{
          *find_measure(study, name), definitions == &study.space.derived, Formula(text), {}});
      for (const std::string& variable : bound_formula.formula.get_variables()) {
        const auto parameter = find_name_index(variable, parameters);
        bound_formula.variables.push_back({MeasureReader(study, variable),
                                           parameter ? parameters[*parameter] : "",
                                           find_name_index(variable, preceding_names)});
      }
      preceding_names.push_back(name);
    }
  }
  mark_formulas_used_by_step();
}

void FormulaEvaluator::mark_formulas_used_by_step() {
  for (const BoundFormula& bound_formula : formulas_ | std::views::reverse) {
    bool reads_steps = bound_formula.is_used_by_step;
    for (const auto kind : {SyntaxNode::Kind::reduction, SyntaxNode::Kind::selection})
      bound_formula.formula.visit_nodes(
          kind, [&](const SyntaxNode&, const StringList&) { reads_steps = true; });
    for (const Variable& variable : bound_formula.variables) {
      if (reads_steps && variable.formula_index)
        formulas_[*variable.formula_index].is_used_by_step = true;
    }
  }
}

void FormulaEvaluator::evaluate_batch(ResultBatch& batch) {
  if (formulas_.empty()) return;
  Index index = 0;
  for_each_index(batch.cells, [&](Index cell) {
    const RunReference run = {batch, index, cell};
    for (BoundFormula& bound_formula : formulas_) {
      const RunInputs inputs(*this, bound_formula.variables, run);
      const double result = bound_formula.formula.evaluate(inputs);
      batch.values[bound_formula.array][index] = bound_formula.is_parameter
                                                     ? to_number(make_comparison_key(result))
                                                 : has_values(batch.status[index]) ? result
                                                                                   : std::nan("");
      bound_formula.step_count =
          bound_formula.is_used_by_step ? bound_formula.formula.get_step_count(inputs) : 0;
      if (bound_formula.step_count == 0) continue;
      bound_formula.step_values.clear();
      for (const std::int64_t step : stored_steps_)
        bound_formula.step_values.push_back(bound_formula.formula.evaluate(inputs, step));
    }
    ++index;
  });
}

}  // namespace lexsweep
