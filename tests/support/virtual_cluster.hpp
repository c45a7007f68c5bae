#pragma once

#include <vector>

#include "engine/scheduler.hpp"

// A discrete-event simulation of a cluster that drives the production Scheduler.
namespace lexsweep::testing {

class Workload;

struct VirtualCluster {
  Index worker_count = 10'000;
  // The first `slow_worker_count` workers are slower by the factor `slowdown`.
  Index slow_worker_count = 64;
  double slowdown = 3;
  Index bytes_per_run = 9;
  // The master's seconds per message and reply, and the disk's seconds per byte.
  double message_cost = 10e-6, byte_cost = 2e-9;
  // The maximum delay in seconds before a sleeping rank receives a message.
  double latency = 2e-3;

  // Returns the seconds until Scheduler has completed `workload` and all results are written.
  double simulate_makespan(const Workload& workload) const;
  // Returns the makespan in seconds of a zero-overhead scheduler that dispatches single runs.
  double compute_ideal_makespan(const Workload& workload) const;
  double get_slowdown(Index worker) const { return worker < slow_worker_count ? slowdown : 1; }
};

// Random run durations that total at least 60 s per worker. With `has_heavy_tails`, they follow a
// Pareto distribution of shape 1.5, capped at 600 s. Short runs are grouped into blocks of equal
// duration.
class Workload {
 public:
  Workload(const VirtualCluster& cluster, double mean_seconds, bool has_heavy_tails,
           std::uint64_t seed);

  Index run_count() const { return block_size_ * (cumulative_seconds_.size() - 1); }
  // Returns the end position of the runs from `position` that fit in 0.1 s, within one block. The
  // range contains at least one run.
  Index get_quantum_end(Index position) const;
  // Returns the total duration in seconds of the runs before `position`.
  double get_cumulative_seconds(Index position) const;
  // Returns the first position in `range` that does not start within `seconds` of `range.begin`.
  Index find_first_unstarted_run(Range range, double seconds) const;

 private:
  Index block_size_;
  std::vector<double> cumulative_seconds_;
};

}  // namespace lexsweep::testing
