#pragma once

#include <map>
#include <vector>

#include "stats/intervals.hpp"

namespace lexsweep {

// The numbers of runs that have the event, and that end without it, at one step.
struct StepCounts {
  Index event_count = 0, censored_count = 0;
};

struct SurvivalPoint {
  std::int64_t step;
  Index at_risk_count;  // the runs that reach `step` without an earlier event
  StepCounts counts;
  double survival;  // the probability of no event up to and including `step`
  Bounds interval;
};

// Returns the Kaplan-Meier estimate at step 0 and at each step of `counts`. The pointwise 95%
// interval is Wilson's, so it has that form exactly while no run has been censored.
std::vector<SurvivalPoint> estimate_survival(const std::map<std::int64_t, StepCounts>& counts);

}  // namespace lexsweep
