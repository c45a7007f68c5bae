#pragma once

#include "study/measure_reader.hpp"

namespace lexsweep {

// Computes the arrays of a study's formulas from the stored values of its runs.
class FormulaEvaluator {
 public:
  // `study` must outlive the evaluator.
  explicit FormulaEvaluator(const Study& study);

  // Writes each formula's array in `batch`. A derived measure is NaN for a failed run.
  void evaluate_batch(ResultBatch& batch);

 private:
  // A formula variable, which refers to a stored array or to a parameter of the run's point.
  struct Variable {
    MeasureReader reader;
    std::string parameter;                     // empty for a measure
    std::optional<std::size_t> formula_index;  // in formulas_, if a formula computes the variable
  };
  struct BoundFormula {
    std::size_t array;
    bool is_parameter;
    Formula formula;
    std::vector<Variable> variables;
    // True if a later formula reduces this one or selects one of its steps. `step_count` and
    // `step_values` then hold its series for the current run, with one value per stored step.
    bool is_used_by_step = false;
    std::int64_t step_count = 0;
    std::vector<double> step_values{};
  };
  class RunInputs;

  void mark_formulas_used_by_step();

  const Study& study_;
  const std::vector<std::int64_t> stored_steps_ = study_.series.get_steps();
  std::vector<BoundFormula> formulas_;  // in dependency order
};

}  // namespace lexsweep
