#pragma once

#include <optional>

#include "run/run_selector.hpp"
#include "run/sinks/sweep_sink.hpp"
#include "study/formula_evaluator.hpp"
#include "study/measure_types.hpp"

namespace lexsweep {

// Fills the arrays that the model does not record: the sampler's settings and the study's formulas.
// Throws RejectedResultError for a value outside its measure's bounds.
class FormulaSink final : public ForwardingSink {
 public:
  // The arguments must outlive this.
  FormulaSink(SweepSink& next, const RunSelector& selector)
      : ForwardingSink(next), selector_(selector) {}

  void set_schema(const std::shared_ptr<const Study>& schema) override {
    formulas_.emplace(*schema);
    bounds_.emplace(*schema);
    schema_ = schema;
    ForwardingSink::set_schema(schema);
  }

  void add_results(ResultBatch batch) override {
    selector_.store_settings(batch);
    formulas_->evaluate_batch(batch);
    if (const auto violation = bounds_->find_violation(batch))
      throw RejectedResultError(*violation);
    ForwardingSink::add_results(std::move(batch));
  }

 private:
  const RunSelector& selector_;
  std::shared_ptr<const Study> schema_;
  std::optional<FormulaEvaluator> formulas_;
  std::optional<BoundsChecker> bounds_;
};

}  // namespace lexsweep
