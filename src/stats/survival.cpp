#include "stats/survival.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace lexsweep {

std::vector<SurvivalPoint> estimate_survival(const std::map<std::int64_t, StepCounts>& counts) {
  Index at_risk_count = 0;
  for (const StepCounts& step_counts : counts | std::views::values)
    at_risk_count += step_counts.event_count + step_counts.censored_count;
  std::vector<SurvivalPoint> curve;
  double survival = 1;
  const auto add_point = [&](std::int64_t step, const StepCounts& step_counts) {
    // Peto's effective sample size is the run count that would leave `at_risk_count` without
    // censoring.
    const double sample_size = static_cast<double>(at_risk_count) / survival;
    survival *=
        1 - static_cast<double>(step_counts.event_count) / static_cast<double>(at_risk_count);
    const auto count = static_cast<Index>(std::round(sample_size));
    const Moments moments = {count, survival,
                             static_cast<double>(count) * survival * (1 - survival)};
    const auto [low, high] = compute_interval(moments, MeasureType::boolean(), Sampling::fixed);
    curve.push_back(
        {step, at_risk_count, step_counts, survival, {std::max(low, 0.0), std::min(high, 1.0)}});
    at_risk_count -= step_counts.event_count + step_counts.censored_count;
  };
  if (at_risk_count > 0) add_point(0, {});
  for (const auto& [step, step_counts] : counts) add_point(step, step_counts);
  return curve;
}

}  // namespace lexsweep
