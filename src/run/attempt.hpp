#pragma once

#include "results/lock.hpp"
#include "run/cancelled_runs.hpp"
#include "run/run_repeater.hpp"
#include "run/run_selector.hpp"

namespace lexsweep {

struct AttemptOptions {
  TimePoint deadline = no_deadline;
  Seconds timeout = no_timeout;  // for each run
  CheckpointDirectory checkpoints;
};

struct AttemptResult {
  StatusCounts counts{};  // of the runs that ended in this attempt
  StopReason stop_reason = StopReason::none;
  // Partial runs whose repeat failed. They are included in `counts.failed`, but stay partial in the
  // file.
  Index failed_repeat_count = 0;
  Attempt attempt{};  // the log entry
  CancelledRuns cancelled_runs{};
  std::vector<Index> recent_cells{};  // of the runs that ended last, latest first
};

// Dispatches the runs that `selector` requests until none remains or the deadline passes, stores
// their results in `file`, and logs the attempt. `file` must be open for writing. Throws InputError
// if a result is rejected.
AttemptResult run_attempt(ResultsFile& file, const WriteLock& lock, const Study& job,
                          RunSelector& selector, const std::shared_ptr<const Model>& model,
                          const StartWorkers& start_workers, const AttemptOptions& options);

}  // namespace lexsweep
