// Simulates random uneven sweeps with and without the CostPlanner, and prints how close they finish
// to their lower bounds, and how accurate the estimate of the time left is.
//   uneven_simulation [SEED]
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <print>

#include "support/uneven_sweep.hpp"

int main(int argc, char** argv) {
  using namespace lexsweep::testing;
  const std::vector<UnevenSweep> sweeps =
      make_uneven_sweeps(500, argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 1);
  std::print(
      "| Order | Median time over the bound | Worst | Within 1.15 | Time left within 25% "
      "|\n|---|---|---|---|---|\n");
  for (const bool uses_planner : {false, true}) {
    std::vector<double> ratios;
    double accurate_count = 0;
    for (const UnevenSweep& sweep : sweeps) {
      const SweepTiming timing = simulate_sweep(sweep, uses_planner);
      ratios.push_back(timing.makespan / timing.lower_bound);
      const bool is_accurate = std::abs(timing.estimate_ratio - 1) <= 0.25;
      accurate_count += is_accurate ? 1 : 0;
      if (uses_planner && (ratios.back() > 1.15 || !is_accurate))
        std::println(stderr,
                     "{}: {:.2f} times the bound of {:.0f} s; estimate {:.2f} times the time left",
                     sweep.description, ratios.back(), timing.lower_bound, timing.estimate_ratio);
    }
    std::ranges::sort(ratios);
    const auto count = static_cast<double>(ratios.size());
    std::println(
        "| {} | {:.2f} | {:.2f} | {:.0f}% | {:.0f}% |", uses_planner ? "By cost" : "Seed by seed",
        ratios[ratios.size() / 2], ratios.back(),
        100 * static_cast<double>(std::ranges::upper_bound(ratios, 1.15) - ratios.begin()) / count,
        100 * accurate_count / count);
  }
}
