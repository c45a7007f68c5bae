#pragma once

#include "run/run_repeater.hpp"

// Checks that validate a user's model by repeating a sample of its stored runs.
namespace lexsweep {

struct CheckResult {
  StopReason stop_reason =
      StopReason::none;  // any other value means that the check was interrupted
  // The nondeterministic measures. Their cells refer to MigrationPlan::merged_study.
  std::vector<Mismatch> mismatches{};
};

// Repeats a sample of the stored runs before any run is added. This validates --keep and --redo,
// and detects changes to unrecorded dependencies, such as a data file that the model opens itself.
// Throws InputError if the model consistently returns a value that differs from the stored one. If
// `has_work` is false, it uses the time budget of check_repeatability.
CheckResult run_spot_check(const MigrationPlan& plan, const std::shared_ptr<const Model>& model,
                           const StartWorkers& start_workers, TimePoint deadline, bool has_work);

// Repeats a sample of the runs of the plan's only source, after `attempt` has completed it. The
// model is unchanged, so every difference is a mismatch. The time budget is 4% of
// `attempt.duration`, but at least one run is repeated, except in later shards of a long study, or
// if none fits in the time limit. `recent_cells` are the runs that ended last.
CheckResult check_repeatability(const MigrationPlan& plan,
                                const std::shared_ptr<const Model>& model,
                                const StartWorkers& start_workers, TimePoint deadline,
                                const Attempt& attempt, std::span<const Index> recent_cells);

}  // namespace lexsweep
