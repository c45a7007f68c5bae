#pragma once

#include <optional>

#include "engine/run_context.hpp"
#include "run/sinks/dynamic_schema.hpp"
#include "run/sinks/formula_sink.hpp"
#include "run/sinks/partial_run_sink.hpp"
#include "run/sinks/progress_sink.hpp"
#include "run/sinks/sampler_sink.hpp"

namespace lexsweep {

// The pipeline that carries a sweep's results from dispatch_runs to the file. Its stages are:
//
// 1. SchemaInferenceSink, if the model has a dynamic schema
// 2. ProgressSink
// 3. LayoutSink, if the model has a dynamic schema
// 4. PartialRunSink, if the job has partial runs
// 5. FormulaSink
// 6. SamplerSink
// 7. FileWriter
class ResultPipeline final : public ResultSink {
 public:
  // `file` must be open for writing, and have the arrays of `context.study`. The references must
  // outlive this.
  ResultPipeline(ResultsFile& file, const WriteLock& lock, const RunContext& context,
                 RunSelector& selector, ProgressObserver& observer, const Attempt& attempt,
                 bool has_partial_runs);

  void add_results(ResultBatch batch) override;
  bool has_capacity() override;
  void request_flush() override { first_stage_->request_flush(); }

  void set_costs(CostTable costs) { writer_.set_costs(std::move(costs)); }
  // Commits every accepted result, and logs `ended_attempt`. Then rethrows any RejectedResultError
  // from a stage.
  void finish_attempt(const Attempt& ended_attempt);

  // Returns true once a stage has rejected a result. Later batches are discarded.
  bool has_rejected_result() const { return static_cast<bool>(rejection_); }
  // Returns the counts of the runs that have ended in this attempt.
  const StatusCounts& get_counts() const { return progress_->get_counts(); }
  const std::deque<Index>& get_recent_cells() const { return progress_->get_recent_cells(); }
  Index get_failed_repeat_count() const {
    return partial_runs_ ? partial_runs_->get_failed_repeat_count() : 0;
  }

 private:
  template <class Action>
  void call_unless_rejected(Action action);

  RunSelector& selector_;
  FileWriter writer_;
  SamplerSink sampler_;
  FormulaSink formulas_;
  std::optional<PartialRunSink> partial_runs_;
  std::optional<InferredSchema> inferred_schema_;
  std::optional<LayoutSink> layout_;
  std::optional<ProgressSink> progress_;
  std::optional<SchemaInferenceSink> inference_;
  SweepSink* first_stage_ = &formulas_;
  std::exception_ptr rejection_;
};

}  // namespace lexsweep
