#pragma once

#include <vector>

#include "engine/cost_planner.hpp"
#include "engine/dispatch.hpp"
#include "engine/order.hpp"
#include "engine/work_queue.hpp"

namespace lexsweep {

// Assigns the runs of a WorkQueue to workers. It reads no clock and does no I/O, so tests drive it
// with simulated workers.
//
// The algorithm is guided self-scheduling. A worker's first batch is one tile. Each later batch is
// sized from the worker's last throughput to take about 0.4 s, and is limited to half the queue
// size divided by the worker count, so that all workers finish together. Run durations can be
// heavy-tailed, so a batch also has a time budget, after which its unstarted runs are requeued and
// distributed over other workers. An optional CostPlanner starts some tiles out of order, and keeps
// long tiles in separate batches. Overdue batches can be duplicated.
//
// Invariants:
// - Each position is in the queue, in a batch that the BatchTracker has, or finished.
// - A batch's positions ascend, and it ends on a tile boundary unless workers would be idle.
// - Scheduling does not affect a run's values.
class Scheduler final : public RunSource {
 public:
  Scheduler(WorkQueue queue, Tiling tiling, Index worker_count, Index bytes_per_run);

  // Enqueues a run that an adaptive study requests. See WorkQueue::add_position.
  void add_position(Index position, Index round);
  // Makes each batch include the entries of `trials` for its points. Both arguments must outlive
  // this object.
  void set_trials(const Trials& trials, const Order& order) {
    trials_ = &trials;
    order_ = &order;
  }

  // Dispatches by the plan of `planner`, which must outlive this object, and passes it all results.
  void set_planner(CostPlanner& planner) {
    planner_ = &planner;
    planner.defer_overlong_runs(queue_);
  }
  void enable_reissue() { can_reissue_ = true; }
  const BatchTracker& get_tracker() const { return tracker_; }
  // Returns the total duration of the batches that were completed and not discarded.
  Seconds get_busy_duration() const { return busy_duration_; }

  bool has_work() const override { return queue_.size() > 0; }
  bool is_finished() const override { return finished_count_ == total_count_; }
  Batch take_batch(Index worker) override;
  bool complete_batch(const BatchResult& batch_result) override;
  bool complete_batch(Index worker, Index run_count, Seconds duration,
                      Seconds finished_duration = {});
  void requeue_runs(const ReleasedRuns& released_runs) override;
  void set_time(TimePoint time) override;
  bool can_reissue() const override { return can_reissue_; }
  std::vector<Batch> reissue_batches(std::deque<Index>& idle_workers,
                                     const WorkerRanks& ranks) override;

 private:
  struct Throughput {
    Seconds run_duration{};
    Index run_count = 0;  // the size of the measured batch
  };
  Index compute_batch_size(const Throughput& throughput) const;
  Ranges take_positions(const Throughput& throughput);
  Seconds get_expected_duration(const Ranges& positions) const;
  void add_trials(Batch& batch) const;

  WorkQueue queue_;
  Tiling tiling_;
  BatchTracker tracker_;
  std::vector<Throughput> throughputs_;
  Index total_count_, finished_count_ = 0, max_batch_size_;
  Seconds target_duration_, min_duration_;
  Seconds busy_duration_{};
  TimePoint time_{}, next_reissue_time_{};
  bool has_rounds_ = false, can_reissue_ = false;
  CostPlanner* planner_ = nullptr;
  const Trials* trials_ = nullptr;
  const Order* order_ = nullptr;
};

}  // namespace lexsweep
