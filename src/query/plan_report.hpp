#pragma once

#include <functional>

#include "job/job.hpp"
#include "migration/plan.hpp"

namespace lexsweep {

// The totals of `lexsweep plan` that the Python package reads.
struct PlanTotals {
  Index run_count = 0, reused_count = 0;
  double peak_bytes = 0;  // peak disk usage
};

using OnPlanLine = std::function<void(std::string_view label, std::string_view text)>;

// Calls `on_line` for each line of a report on the size and cost of `job`. `plan` must be the
// result of plan_resume for `path`. To estimate the cost, it runs the model for a few seconds on
// `thread_count` threads.
PlanTotals report_plan(const Job& job, const MigrationPlan& plan, const Path& path,
                       Index thread_count, const OnPlanLine& on_line);

}  // namespace lexsweep
