#pragma once

#include <string>
#include <vector>

#include "study/space.hpp"

// Sweeps whose points differ in cost, dispatched by the production Scheduler on a virtual clock.

namespace lexsweep::testing {

// Returns a space with `seed_count` seeds, and an axis with the values 1 to N for each of
// `axis_sizes`.
Space make_grid_space(const std::vector<Index>& axis_sizes, Index seed_count);

struct UnevenSweep {
  std::string description;
  Space space;
  Index worker_count = 0;
  std::vector<double> seconds;  // by cell
};

// Returns `count` random sweeps for 4 to 256 workers, whose points' costs span three decades. The
// costs rise or fall along one to three axes, exponentially or as a power, or are shuffled, and
// each run varies by up to 10%.
std::vector<UnevenSweep> make_uneven_sweeps(Index count, std::uint64_t seed);

struct SweepTiming {
  double makespan = 0;
  double lower_bound = 0;  // the larger of the mean load and the longest run
  // The estimate of the time left when a tenth of the work is done, divided by the actual time
  // left.
  double estimate_ratio = 0;
};

// Simulates `sweep` without recorded costs. If `uses_planner` is false, it runs seed by seed, and
// the estimate is from the rate of runs.
SweepTiming simulate_sweep(const UnevenSweep& sweep, bool uses_planner);

}  // namespace lexsweep::testing
