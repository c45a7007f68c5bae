#pragma once

#include <deque>
#include <optional>
#include <set>

#include "engine/batch_tracker.hpp"
#include "engine/cost_model.hpp"
#include "engine/work_queue.hpp"

namespace lexsweep {

// Records the costs of an attempt's runs, and tells the Scheduler which tiles to start out of
// order. It reads no clock and does no I/O.
//
// Algorithm. The queue's order is seed by seed, so a partial sweep covers its points. A periodic
// update predicts each tile's duration with a CostModel, and lists two kinds of exception:
// - A tile at which no run has started, in a low-discrepancy order that starts with the extremes.
//   The model then has a representative sample early. Short tiles are sampled only 64 times.
// - A high-priority tile, which takes over a quarter of the remaining work per worker. Such tiles
//   start longest first, so that shorter ones fill the end of the sweep. Only critical ones, which
//   take nearly all the remaining time, precede the unsampled tiles.
// A point at which a time limit has cancelled an overlong run is deferred instead, and the
// cancelled runs themselves come last.
class CostPlanner {
 public:
  // Returns the number of runs that an adaptive study is expected to request later at a point.
  using CountFutureRuns = std::function<Index(Index point)>;

  // `space` and `order` must outlive this. `cancelled_cells` are in the order in which to retry
  // them.
  CostPlanner(const Space& space, const Order& order, CostTable costs, Index worker_count,
              TimePoint deadline = no_deadline, std::vector<Index> cancelled_cells = {},
              CountFutureRuns count_future_runs = {});

  const CostTable& get_costs() const { return costs_; }
  // Moves the costs out, after which the planner must not be used.
  CostTable take_costs() { return std::move(costs_); }
  // `turnaround` is the time from the dispatch of `results` to their arrival.
  void add_results(const ResultBatch& results, std::optional<Seconds> turnaround);

  // Defers the runs in `queue` at overlong points, and postpones the cancelled ones.
  void defer_overlong_runs(WorkQueue& queue) const;
  // Returns 2 if defer_overlong_runs() would postpone `position`, 1 if it would defer it, or else
  // 0.
  Index get_deferral(Index position) const;

  // Recomputes the plan if it is out of date.
  void update_plan(const WorkQueue& queue, const BatchTracker& tracker, TimePoint time);
  // Moves up to `max_count` runs of the first listed tile from `queue` to `batch`. Returns false if
  // there is none.
  bool take_priority_runs(WorkQueue& queue, Index max_count, Ranges& batch);
  // Returns the first position from `position` that is in a tile long enough to be a batch, or
  // nullopt.
  std::optional<Index> find_long_tile(Index position) const;
  // Returns the mean total duration of `positions`, or infinity if one of their points has no timed
  // run.
  Seconds get_expected_duration(const Ranges& positions) const;
  // Returns the time at which the attempt is expected to finish, or nullopt without an estimate.
  std::optional<TimePoint> get_finish_time() const { return finish_time_; }

 private:
  // A tile of the first seed that has queued runs in some seed.
  struct TileCost {
    Range offsets;
    double seconds = 0;
    bool is_unsampled = false, is_high_priority = false, is_critical = false;
  };

  Index get_entry(Index position) const { return entries_[position % entries_.size()]; }
  // Returns the number of queued runs at each offset, and sets `available_ranges_`.
  std::vector<Index> count_queued_runs(const WorkQueue& queue);
  // Sets `finish_time_`, and returns the remaining seconds of work per worker.
  double estimate_remaining_work(std::span<const Index> queued_counts, const BatchTracker& tracker,
                                 TimePoint time);
  std::vector<TileCost> list_tiles(std::span<const Index> queued_counts,
                                   const std::map<Index, double>& elapsed_seconds,
                                   double work_per_worker, TimePoint time);
  void prioritize_tiles(const std::vector<TileCost>& tiles);
  // Appends up to `max_count` queued instances of the tile at `offsets` to `priority_tiles_`.
  void add_instances(Range offsets, Index max_count);

  const Space& space_;
  const Order& order_;
  CostTable costs_;
  const Index worker_count_;
  const TimePoint deadline_;
  const std::vector<Index> cancelled_cells_;
  const std::set<Index> cancelled_cell_set_{std::from_range, cancelled_cells_};
  const CountFutureRuns count_future_runs_;
  // The time outside the model, such as messages, for `overhead_run_count_` runs.
  Seconds overhead_{};
  Index overhead_run_count_ = 0;

  // An offset is a position modulo the point count. The first update sets these two.
  std::optional<CostModel> model_;
  std::vector<std::uint32_t> entries_;  // by offset: the index in `costs_.entries`

  std::optional<TimePoint> next_update_time_, finish_time_;
  std::vector<double> predictions_;  // by entry
  Ranges available_ranges_;          // ascending; queued and not deferred
  std::vector<Range> long_tiles_;    // ascending offsets
  std::deque<Range> priority_tiles_;
  bool is_truncated_ = false;  // `priority_tiles_` omits tiles that qualify
};

}  // namespace lexsweep
