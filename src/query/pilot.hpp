#pragma once

#include "job/job.hpp"
#include "migration/plan.hpp"

namespace lexsweep {

// Estimates the final run count of each point of an adaptive `job`, for `lexsweep plan`. For a
// search it is the budget. For a precision target it is extrapolated from the finished runs and a
// pilot of up to 10 s on `thread_count` threads.
std::vector<Index> estimate_run_counts(const Job& job, const MigrationPlan& plan,
                                       Index thread_count);

}  // namespace lexsweep
