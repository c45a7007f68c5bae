#pragma once

#include <functional>
#include <string>

#include "engine/run_context.hpp"
#include "study/costs.hpp"

namespace lexsweep {

struct CostEstimate {
  std::string text;  // for `plan`
  // These are 0 if there is no pending run, or every timed run failed.
  Seconds total_duration{}, longest_duration{};
  double run_count = 0, peak_bytes = 0;
  bool is_lower_bound = false;  // a timed run did not finish
};

// Estimates the cost of all pending runs. A point uses its `recorded_costs` if it has any, and a
// sample of the others is timed for up to 5 s. `count_pending_runs` returns the number of pending
// runs at a point.
CostEstimate estimate_cost(const std::shared_ptr<const Study>& study,
                           const std::shared_ptr<const Model>& model,
                           const CostTable& recorded_costs,
                           const std::function<Index(Index point)>& count_pending_runs,
                           Index thread_count);

}  // namespace lexsweep
