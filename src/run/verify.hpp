#pragma once

#include "base/exit_reason.hpp"
#include "run/run_repeater.hpp"

namespace lexsweep {

// Repeats a sample of the runs of the plan's only source, or all with `repeats_all`, and
// re-evaluates their formulas. Prints a report to stdout, and modifies no file.
ExitReason verify_runs(const MigrationPlan& plan, const std::shared_ptr<const Model>& model,
                       const StartWorkers& start_workers, bool repeats_all);

}  // namespace lexsweep
