// Run durations can differ by a factor of 1000 between points, so points are timed individually
// until the time limit. The first and last tiles, which often have the extreme durations, are timed
// first. The others follow in random order, and their mean duration is extrapolated to the untimed
// points.
#include "engine/estimate.hpp"

#include <algorithm>
#include <format>

#include "base/clock.hpp"
#include "engine/evaluate.hpp"
#include "engine/worker_pool.hpp"
#include "lexsweep/text.hpp"
#include "stats/reservoir.hpp"

namespace lexsweep {
namespace {

constexpr Seconds target_timing_duration = 1500ms, time_limit = 5s;
constexpr std::size_t max_tile_count = 4096;

// The points of one tile, which are timed together since they share work.
using Tile = std::vector<Index>;

struct PointTiming {
  Index point = 0;
  double pending_count = 0;
  Seconds duration{};
  Status status = Status::pending;
  bool is_extreme = false;
  Index peak_bytes = 0;
};

struct Candidates {
  std::vector<Tile> tiles;
  double run_count = 0;
  Index point_count = 0;
};

Candidates select_candidates(const RunContext& context,
                             const std::function<Index(Index)>& count_pending_runs) {
  Candidates candidates;
  Random random(1, "plan");
  std::vector<Index> rows(context.study.space.axes.size());
  Reservoir<Tile> reservoir(max_tile_count, random);
  Tile first_tile, last_tile;
  for (Index position = 0; position < context.order.point_count();) {
    Tile tile;
    for (const Index end = context.order.get_tiling().get_tile_end(position); position < end;
         ++position) {
      const Index point = context.order.decode_position(position, rows),
                  pending_count = count_pending_runs(point);
      if (pending_count > 0) tile.push_back(point);
      candidates.run_count += static_cast<double>(pending_count);
    }
    candidates.point_count += tile.size();
    if (tile.empty() || (tile = std::exchange(last_tile, std::move(tile))).empty()) continue;
    first_tile.empty() ? void(first_tile = std::move(tile)) : reservoir.add(std::move(tile));
  }
  candidates.tiles.push_back(std::move(last_tile));
  if (!first_tile.empty()) candidates.tiles.push_back(std::move(first_tile));
  candidates.tiles.append_range(std::move(reservoir).take_sample());
  return candidates;
}

class RunTimer {
 public:
  RunTimer(const std::shared_ptr<RunContext>& context, Index thread_count)
      : context_(*context), pool_(context, thread_count) {}

  // Fills in the status and duration of each of `timings`. Returns false if `time_limit` or a
  // signal interrupts it.
  bool time_points(std::span<PointTiming> timings) {
    std::vector<Index> cells;
    for (const PointTiming& timing : timings) cells.push_back(timing.point);
    // Short runs are repeated, since the first round includes cache misses and process startup.
    for (int round = 0; round < 3; ++round) {
      const TimePoint round_start_time = now();
      const Evaluation evaluation = evaluate(
          context_, cells, pool_, [&] { return poll_stop_reason(start_time_ + time_limit); });
      Seconds measured_duration{};
      for (std::size_t run = 0; run < cells.size(); ++run) {
        if (round > 0 && evaluation.status[run] != Status::done) continue;
        timings[run].status = evaluation.status[run];
        timings[run].peak_bytes =
            std::max(timings[run].peak_bytes, evaluation.costs[run].peak_bytes);
        timings[run].duration =
            round == 0 ? evaluation.costs[run].duration
                       : std::min(timings[run].duration, evaluation.costs[run].duration);
        measured_duration += evaluation.costs[run].duration;
      }
      if (error_message.empty() && !evaluation.errors.empty()) {
        error_message = std::format(
            "{}: {}", context_.study.space.describe_cell(cells[evaluation.errors.begin()->first]),
            evaluation.errors.begin()->second);
      }
      if (evaluation.stop_reason != StopReason::none) {
        if (round == 0) assign_lower_bounds(timings, now() - round_start_time, measured_duration);
        return false;
      }
      if (now() - round_start_time > target_timing_duration / 3) break;
    }
    return true;
  }

  Seconds get_elapsed_time() const { return now() - start_time_; }

  std::string error_message;

 private:
  // Divides the thread time that exceeds `measured_duration` equally among the pending `timings`,
  // as a lower bound on their durations.
  void assign_lower_bounds(std::span<PointTiming> timings, Seconds wall_duration,
                           Seconds measured_duration) const {
    const auto unfinished_count =
        static_cast<Index>(std::ranges::count(timings, Status::pending, &PointTiming::status));
    const auto busy_thread_count = static_cast<double>(
        std::min(pool_.get_worker_count(),
                 ceil_div(unfinished_count, context_.order.get_tiling().tile_size)));
    for (PointTiming& timing : timings) {
      if (timing.status != Status::pending) continue;
      timing.duration = std::max(Seconds(), busy_thread_count * wall_duration - measured_duration) /
                        static_cast<double>(unfinished_count);
    }
  }

  const RunContext& context_;
  WorkerPool pool_;
  TimePoint start_time_ = now();
};

// Extrapolates `timings` to `run_count` runs. Failed runs are excluded as unrepresentative.
Seconds estimate_total_duration(const std::vector<PointTiming>& timings, double run_count) {
  // Indexed by PointTiming::is_extreme.
  std::array<Seconds, 2> durations{};
  std::array<double, 2> timed_counts{};
  for (const PointTiming& timing : timings) {
    if (timing.status == Status::failed) continue;
    durations[timing.is_extreme] += timing.duration * timing.pending_count;
    timed_counts[timing.is_extreme] += timing.pending_count;
  }
  const std::size_t reference_group = timed_counts[0] > 0 ? 0 : 1;
  return durations[0] + durations[1] +
         (run_count - timed_counts[0] - timed_counts[1]) * durations[reference_group] /
             timed_counts[reference_group];
}

// Times the tiles of `candidates` in order, for as long as the time limits allow.
std::vector<PointTiming> time_candidates(RunTimer& timer, const Candidates& candidates,
                                         const std::function<Index(Index)>& count_pending_runs,
                                         Index thread_count) {
  std::vector<PointTiming> timings;
  for (std::size_t tile_index = 0, tile_count = std::max<Index>(4, thread_count);
       tile_index < candidates.tiles.size();) {
    const std::size_t first_timing_index = timings.size();
    for (const std::size_t end = std::min(tile_index + tile_count, candidates.tiles.size());
         tile_index < end; ++tile_index) {
      for (const Index point : candidates.tiles[tile_index]) {
        timings.push_back({.point = point,
                           .pending_count = static_cast<double>(count_pending_runs(point)),
                           .is_extreme = tile_index < 2});
      }
    }
    // Allow longer for up to 32 tiles, since any one of them may dominate the total duration.
    const Seconds max_duration =
        candidates.tiles.size() <= 32 ? time_limit - 1s : target_timing_duration;
    if (!timer.time_points(std::span(timings).subspan(first_timing_index)) ||
        timer.get_elapsed_time() > max_duration)
      break;
    tile_count =
        timer.get_elapsed_time() < target_timing_duration / 4 ? 2 * tile_index : tile_count;
  }

  return timings;
}

// Adds the pending runs of the points that have `recorded_costs` to `estimate`, and returns the
// number of those points.
Index add_recorded_costs(const CostTable& recorded_costs,
                         const std::function<Index(Index)>& count_pending_runs,
                         CostEstimate& estimate) {
  Index point_count = 0;
  for (Index point = 0; point < recorded_costs.point_count; ++point) {
    const PointCost cost = recorded_costs.get_cost(point);
    const auto run_count = cost.run_count > 0 ? static_cast<double>(count_pending_runs(point)) : 0;
    if (run_count == 0) continue;
    ++point_count;
    estimate.run_count += run_count;
    estimate.total_duration += Seconds(run_count * cost.get_mean_seconds());
    estimate.longest_duration = std::max(estimate.longest_duration, Seconds(cost.max_seconds));
    estimate.peak_bytes = std::max<double>(estimate.peak_bytes, cost.peak_bytes);
  }
  return point_count;
}

}  // namespace

CostEstimate estimate_cost(const std::shared_ptr<const Study>& study,
                           const std::shared_ptr<const Model>& model,
                           const CostTable& recorded_costs,
                           const std::function<Index(Index)>& count_pending_runs,
                           Index thread_count) {
  CostEstimate estimate;
  const Index recorded_count = add_recorded_costs(recorded_costs, count_pending_runs, estimate);
  const auto context = std::make_shared<RunContext>(
      study, model, RunOptions{.isolate = true, .measures_costs = true});
  const auto count_untimed_runs = [&](Index point) {
    return recorded_costs.get_cost(point).run_count > 0 ? 0 : count_pending_runs(point);
  };
  const Candidates candidates = select_candidates(*context, count_untimed_runs);
  if (candidates.point_count + recorded_count == 0) return {"0 core-hours"};
  StringList sources;
  if (recorded_count > 0)
    sources.push_back(std::format("the recorded costs of {} points", recorded_count));
  std::string notes;
  if (candidates.point_count > 0) {
    RunTimer timer(context, thread_count);
    const std::vector<PointTiming> timings =
        time_candidates(timer, candidates, count_untimed_runs, thread_count);
    const auto failed_count = std::ranges::count(timings, Status::failed, &PointTiming::status);
    if (failed_count == std::ssize(timings))
      return {"unknown, since every run that was tried failed: " + timer.error_message};
    estimate.run_count += candidates.run_count;
    estimate.total_duration += estimate_total_duration(timings, candidates.run_count);
    for (const PointTiming& timing : timings) {
      estimate.longest_duration = std::max(estimate.longest_duration, timing.duration);
      estimate.peak_bytes = std::max(estimate.peak_bytes, static_cast<double>(timing.peak_bytes));
    }
    sources.push_back(std::format("timing {} of {} points",
                                  std::ranges::count(timings, Status::done, &PointTiming::status),
                                  candidates.point_count));
    const auto unfinished_timing =
        std::ranges::find(timings, Status::pending, &PointTiming::status);
    estimate.is_lower_bound = unfinished_timing != timings.end();
    if (estimate.is_lower_bound) {
      notes +=
          std::format(". It may be far more: {} had not finished after {} s",
                      study->space.describe_cell(unfinished_timing->point), time_limit.count());
    }
    if (failed_count > 0)
      notes += std::format(". {} failed, such as {}", failed_count, timer.error_message);
  }
  estimate.text =
      std::format("{}{:.3g} core-hours ({} on one core), from {}{}",
                  estimate.is_lower_bound ? "at least " : "", estimate.total_duration / 1h,
                  format_duration(estimate.total_duration), join(sources, " and "), notes);
  return estimate;
}

}  // namespace lexsweep
