#include "support/virtual_cluster.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <queue>

#include "lexsweep/random.hpp"

namespace lexsweep::testing {
namespace {

constexpr double quantum_seconds = 0.1;

template <class T>
using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

class OneWorkerPerRank final : public WorkerRanks {
 public:
  Index get_rank(Index worker) const override { return worker; }
};

// A message to the master: a batch result, or a release of positions if `run_count` is 0.
struct Arrival {
  double time;
  Index worker, run_count;
  double seconds;
  Ranges released;

  bool operator>(const Arrival& other) const { return time > other.time; }
};

// Pushes the messages for `batch` to `arrivals`. Like WorkerPool, the worker releases its unstarted
// positions when the batch's time budget expires.
void simulate_batch(const Batch& batch, double start, double slowdown, const Workload& workload,
                    MinHeap<Arrival>& arrivals) {
  Arrival result = {0, batch.worker, 0, 0, {}},
          release = {start + batch.time_budget.count(), batch.worker, 0, 0, {}};
  for (const Range& range : batch.positions) {
    const Index end = workload.find_first_unstarted_run(
        range, (batch.time_budget.count() - result.seconds) / slowdown);
    result.run_count += end - range.begin;
    result.seconds += slowdown * (workload.get_cumulative_seconds(end) -
                                  workload.get_cumulative_seconds(range.begin));
    if (end < range.end) release.released.push_back({end, range.end});
  }
  result.time = start + result.seconds;
  arrivals.push(result);
  if (!release.released.empty()) arrivals.push(release);
}

}  // namespace

Workload::Workload(const VirtualCluster& cluster, double mean_seconds, bool has_heavy_tails,
                   std::uint64_t seed)
    : block_size_(static_cast<Index>(std::max(1.0, quantum_seconds / 2 / mean_seconds))),
      cumulative_seconds_{0} {
  Random random(seed, "workload");
  const double total_seconds =
      static_cast<double>(cluster.worker_count) * std::max(60.0, 3 * mean_seconds);
  while (cumulative_seconds_.back() < total_seconds) {
    const double factor = has_heavy_tails ? std::pow(1 - random.uniform(), -1 / 1.5) / 3
                                          : 0.9 + 0.2 * random.uniform();
    cumulative_seconds_.push_back(cumulative_seconds_.back() +
                                  std::min(600.0, mean_seconds * factor) *
                                      static_cast<double>(block_size_));
  }
}

double Workload::get_cumulative_seconds(Index position) const {
  const Index block = position / block_size_, offset = position % block_size_;
  if (offset == 0) return cumulative_seconds_[block];
  return std::lerp(cumulative_seconds_[block], cumulative_seconds_[block + 1],
                   static_cast<double>(offset) / static_cast<double>(block_size_));
}

Index Workload::get_quantum_end(Index position) const {
  const Index block = position / block_size_;
  const double runs_per_quantum = quantum_seconds * static_cast<double>(block_size_) /
                                  (cumulative_seconds_[block + 1] - cumulative_seconds_[block]);
  return std::min((block + 1) * block_size_,
                  position + static_cast<Index>(std::max(1.0, runs_per_quantum)));
}

Index Workload::find_first_unstarted_run(Range range, double seconds) const {
  const double limit = get_cumulative_seconds(range.begin) + seconds;
  while (range.size() > 0) {
    const Index middle = range.begin + range.size() / 2;
    range = get_cumulative_seconds(middle) < limit ? Range{middle + 1, range.end}
                                                   : Range{range.begin, middle};
  }
  return range.begin;
}

double VirtualCluster::simulate_makespan(const Workload& workload) const {
  constexpr double max_queued_bytes = 32 << 20;  // Committer's queue limit
  Scheduler scheduler(WorkQueue({0, workload.run_count()}), {}, worker_count, bytes_per_run);
  scheduler.enable_reissue();
  MinHeap<Arrival> arrivals;
  std::deque<Index> idle_workers;
  for (Index worker = 0; worker < worker_count; ++worker) idle_workers.push_back(worker);
  double clock = 0, disk_idle_time = 0;
  const auto start_batch = [&](const Batch& batch) {
    simulate_batch(batch, clock + latency, get_slowdown(batch.worker), workload, arrivals);
  };
  for (bool is_reply = false; !scheduler.is_finished();) {
    scheduler.set_time(TimePoint(Seconds(clock)));
    for (const Batch& batch : idle_workers.empty()
                                  ? std::vector<Batch>()
                                  : scheduler.reissue_batches(idle_workers, OneWorkerPerRank())) {
      clock += message_cost;
      start_batch(batch);
    }
    for (; !idle_workers.empty() && scheduler.has_work(); idle_workers.pop_front()) {
      clock += std::exchange(is_reply, false) ? 0 : message_cost;
      start_batch(scheduler.take_batch(idle_workers.front()));
    }
    if (!idle_workers.empty() && arrivals.top().time > clock + quantum_seconds) {
      clock += quantum_seconds;
      continue;
    }
    const Arrival arrival = arrivals.top();
    arrivals.pop();
    clock = std::max({clock, arrival.time, disk_idle_time - max_queued_bytes * byte_cost}) +
            message_cost;
    is_reply = arrival.run_count > 0;
    if (arrival.run_count == 0) {
      scheduler.requeue_runs({arrival.worker, arrival.released});
      continue;
    }
    idle_workers.push_back(arrival.worker);
    if (!scheduler.complete_batch(arrival.worker, arrival.run_count, Seconds(arrival.seconds)))
      continue;
    disk_idle_time = std::max(disk_idle_time, clock) +
                     static_cast<double>(arrival.run_count * bytes_per_run) * byte_cost;
  }
  return disk_idle_time;
}

// Short runs are too numerous to simulate individually, so they are dispatched in quanta of
// `quantum_seconds`. The maximum resulting error is subtracted, which biases the comparison against
// Scheduler.
double VirtualCluster::compute_ideal_makespan(const Workload& workload) const {
  MinHeap<std::pair<double, Index>> idle_times;
  for (Index worker = 0; worker < worker_count; ++worker) idle_times.emplace(0, worker);
  double makespan = 0;
  for (Index run = 0; run < workload.run_count();) {
    const Index end = workload.get_quantum_end(run);
    auto [time, worker] = idle_times.top();
    idle_times.pop();
    time += get_slowdown(worker) *
            (workload.get_cumulative_seconds(end) - workload.get_cumulative_seconds(run));
    makespan = std::max(makespan, time);
    idle_times.emplace(time, worker);
    run = end;
  }
  return makespan - quantum_seconds * slowdown;
}

}  // namespace lexsweep::testing
