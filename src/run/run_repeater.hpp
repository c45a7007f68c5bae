#pragma once

#include "engine/dispatch.hpp"
#include "engine/evaluate.hpp"
#include "engine/run_context.hpp"
#include "run/check_sample.hpp"
#include "study/value_comparator.hpp"

namespace lexsweep {

using StartWorkers = std::function<std::unique_ptr<Workers>(std::shared_ptr<RunContext>)>;

// The result of recomputing a stored run.
struct RepeatResult {
  CheckedRun run;
  std::optional<std::string> error{};
  // Indexed by array of MigrationPlan::merged_study, in the stored layout. Empty if the run failed.
  // An array is empty if the run has values for labels that the file lacks.
  ArrayValues values{};
  // The measures that differ from the stored run, and the measures that the file lacks.
  StringList changed_measures{}, new_measures{};
};

// Returns the values of `run` in `result` in the layout of `study`, as in RepeatResult::values.
// `value_map` must map the study of `result` to `study`.
ArrayValues convert_to_stored_layout(const Evaluation& result, Index run, const Study& study,
                                     const ValueMap& value_map);

// Recomputes a plan's stored runs in new processes, and compares the results with the stored
// values.
class RunRepeater {
 public:
  // The arguments must outlive this.
  RunRepeater(const MigrationPlan& plan, const std::shared_ptr<const Model>& model,
              const StartWorkers& start_workers);

  // Appends a result to `repeats` for each of `runs` that ends before `deadline` or a stop signal.
  StopReason repeat_runs(std::span<const CheckedRun> runs, TimePoint deadline,
                         std::vector<RepeatResult>& repeats);
  // Retries each failed entry of `repeats` once and replaces it, since a failure may be transient.
  StopReason retry_failures(TimePoint deadline, std::vector<RepeatResult>& repeats);
  // Returns the worker count. Starts the workers if they are not running.
  Index get_worker_count();

 private:
  void compare_with_stored_values(RepeatResult& repeat);

  const MigrationPlan& plan_;
  const Study& study_;
  const std::shared_ptr<const Model>& model_;
  const StartWorkers& start_workers_;
  const ValueComparator comparator_{study_};
  std::map<std::size_t, SourceReader> readers_;  // by source
  std::shared_ptr<RunContext> context_;
  std::unique_ptr<Workers> workers_;
};

}  // namespace lexsweep
