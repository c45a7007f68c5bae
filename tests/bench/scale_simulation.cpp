// Measures the master's time per message and per byte, then simulates large clusters with those
// costs.
//   mpirun -n 2 scale_simulation SCRATCH_FILE

#include <format>
#include <print>

#include "base/clock.hpp"
#include "engine/messages.hpp"
#include "engine/scheduler.hpp"
#include "migration/rewriter.hpp"
#include "results/committer.hpp"
#include "study/measures.hpp"
#include "support/virtual_cluster.hpp"
#include "transport/launch.hpp"

namespace lexsweep::testing {
namespace {

BatchResult make_batch_result(Range cells) {
  return {0,
          {{cells},
           std::vector(cells.size(), Status::done),
           {std::vector<double>(cells.size(), 1)},
           {}},
          1s};
}

BatchResult get_batch_result(Message message) {
  return std::get<BatchResult>(std::get<WorkerEvent>(std::move(message)));
}

Message receive_message(Communicator& communicator) {
  while (true) {
    if (const auto bytes = communicator.receive_message()) return unpack_message(*bytes);
  }
}

// Returns the seconds per round trip. This includes the worker's time, so it overestimates the
// master's cost.
double measure_message_cost(Communicator& communicator) {
  constexpr int round_trip_count = 100'000;
  Scheduler scheduler(WorkQueue({0, Index{1} << 40}), {}, 1, 9);
  const TimePoint start = now();
  for (int round_trip = 0; round_trip < round_trip_count; ++round_trip) {
    if (communicator.get_rank() == 0) {
      communicator.send_message(1, pack_message(Message(scheduler.take_batch(0))));
      scheduler.complete_batch(
          0, get_batch_result(receive_message(communicator)).results.run_count(), 1s);
    } else {
      receive_message(communicator);
      communicator.send_message(0, pack_message(Message(make_batch_result({0, 10}))));
    }
  }
  return (now() - start).count() / round_trip_count;
}

// Returns the seconds per byte to deserialize, write and sync results to a scratch file at `path`.
double measure_byte_cost(const Path& path) {
  constexpr Index run_count = 40'000'000, batch_size = 10'000;
  Study study;
  study.space.seeds = Seeds({{0, run_count}});
  set_measures(study, {{"value", ""}}, "");
  const WriteLock lock(path);
  ResultsFile file = rewrite_file(lock, {std::make_shared<Study>(study)}, "the scratch file");
  const std::string bytes = pack_message(Message(make_batch_result({0, batch_size})));
  const TimePoint start = now();
  Committer committer(file, lock, {});
  for (Index first = 0; first < run_count; first += batch_size) {
    while (committer.is_full()) std::this_thread::sleep_for(Seconds(1e-3));
    ResultBatch results = get_batch_result(unpack_message(bytes)).results;
    results.cells = {{first, first + batch_size}};
    committer.add_results(std::move(results));
  }
  committer.finish_attempt({});
  const double seconds = (now() - start).count();
  std::filesystem::remove(path);
  return seconds / (9 * run_count);
}

// Formats the makespan's excess over the ideal as a percentage. Sums several workloads, because the
// result depends on which long runs are assigned to the slow node.
std::string format_overhead(const VirtualCluster& cluster, double run_seconds,
                            bool has_heavy_tails) {
  double simulated_seconds = 0, ideal_seconds = 0;
  for (int seed = 1; seed <= (run_seconds < 0.1 ? 1 : run_seconds < 1 ? 5 : 20); ++seed) {
    const Workload workload(cluster, run_seconds, has_heavy_tails, seed);
    simulated_seconds += cluster.simulate_makespan(workload);
    ideal_seconds += cluster.compute_ideal_makespan(workload);
  }
  return std::format("{:+.1f}%", 100 * (simulated_seconds / ideal_seconds - 1));
}

void print_scaling_tables(VirtualCluster cluster) {
  std::print("A message and its answer: {:.1f} us. A byte: {:.2f} ns.\n\n",
             cluster.message_cost * 1e6, cluster.byte_cost * 1e9);
  std::print(
      "| Mean run | Load on the disk | Even times | Heavy tails | Heavy tails, no slow node "
      "|\n|---|---|---|---|---|\n");
  VirtualCluster uniform_cluster = cluster;
  uniform_cluster.slowdown = 1;
  for (const double seconds : {1e-5, 1e-4, 3e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0, 60.0, 600.0}) {
    const double load = static_cast<double>(cluster.worker_count * cluster.bytes_per_run) *
                        cluster.byte_cost / seconds;
    std::print("| {} s | {:.0f}% | {} | {} | {} |\n", seconds, 100 * load,
               format_overhead(cluster, seconds, false), format_overhead(cluster, seconds, true),
               format_overhead(uniform_cluster, seconds, true));
  }
  std::print("\n| Workers | Even runs of 1 s |\n|---|---|\n");
  for (const Index worker_count : {10'000, 30'000, 100'000, 300'000}) {
    cluster.worker_count = worker_count;
    const Workload workload(cluster, 1, false, 1);
    std::print(
        "| {} | {:+.1f}% |\n", worker_count,
        100 * (cluster.simulate_makespan(workload) / cluster.compute_ideal_makespan(workload) - 1));
  }
}

}  // namespace
}  // namespace lexsweep::testing

int main(int argc, char** argv) {
  using namespace lexsweep::testing;
  const auto communicator = lexsweep::make_communicator();
  if (argc != 2 || communicator->size() != 2) {
    std::print(stderr, "usage: mpirun -n 2 scale_simulation SCRATCH_FILE\n");
    return 2;
  }
  VirtualCluster cluster;
  cluster.message_cost = measure_message_cost(*communicator);
  if (communicator->get_rank() != 0) return 0;
  cluster.byte_cost = measure_byte_cost(argv[1]);
  print_scaling_tables(cluster);
}
