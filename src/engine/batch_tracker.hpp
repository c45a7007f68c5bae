#pragma once

#include <functional>
#include <limits>

#include "engine/dispatch.hpp"
#include "engine/order.hpp"

namespace lexsweep {

// The runs that a worker is computing together, which are part of one tile.
struct RunningTile {
  Range positions;
  Seconds age{};
};

// Tracks the batch of each worker, and chooses the batches to duplicate. It reads no clock.
//
// A batch and its duplicate are replicas. Runs are deterministic, so the first event from either
// replica makes it the only owner of their positions, and all later events of the other are
// discarded.
//
// Invariant: a dispatched position has one owner, or two that are replicas.
class BatchTracker {
 public:
  BatchTracker(Index worker_count, Tiling tiling) : entries_(worker_count), tiling_(tiling) {}

  void add_batch(const Batch& batch, TimePoint time);
  // These return false if the event must be discarded.
  bool release_runs(const ReleasedRuns& released_runs);
  // `run_count` is below the batch's size only after a cancellation. The first unfinished tile then
  // remains in list_running_tiles(), without the `finished_duration` of the runs before it.
  bool complete_batch(Index worker, Index run_count, Seconds finished_duration = {});

  // Returns the time at which the latest batch of `worker` was dispatched.
  TimePoint get_start_time(Index worker) const { return entries_[worker].start_time; }
  const Ranges& get_positions(Index worker) const { return entries_[worker].positions; }
  // Records whether the batch that `worker` is about to complete took far longer than expected.
  void add_speed_sample(Index worker, bool was_slow);
  Index count_busy_workers() const;
  // Returns the total age of the batches in progress.
  Seconds sum_batch_ages(TimePoint time) const;
  // Returns the current tile of each batch for which that is known: one with a single tile, or one
  // past its time budget, whose later tiles have been released.
  std::vector<RunningTile> list_running_tiles(TimePoint time) const;
  // Calls `visit` with the positions and age of each batch in progress, once for a pair of
  // replicas.
  void for_each_batch(TimePoint time,
                      const std::function<void(const Ranges&, Seconds)>& visit) const;

  // Returns a duplicate of each batch that is on a silent rank, or has taken over twice the
  // `get_expected_duration` of its positions, plus a second. Each is on another, responsive rank,
  // and its worker is removed from `idle_workers`. Unless `is_queue_empty`, only consistently slow
  // workers are considered, since a duplicate then delays other runs.
  std::vector<Batch> duplicate_batches(
      std::deque<Index>& idle_workers, const WorkerRanks& ranks, TimePoint time,
      bool is_queue_empty, const std::function<Seconds(const Ranges&)>& get_expected_duration);

 private:
  static constexpr Index no_replica = std::numeric_limits<Index>::max();
  struct Entry {
    Ranges positions;  // empty if the worker is idle, or its batch is superseded
    TimePoint start_time{};
    Seconds time_budget{};
    Index replica = no_replica;
    bool is_duplicate = false;
  };

  // Makes `worker` the only owner of its positions. Returns false if it owns none.
  bool supersede_replica(Index worker);

  bool is_slow(Index worker) const { return slowness_scores_[worker] >= min_slow_score; }

  // A score rises with each slow batch, and falls with each other batch.
  static constexpr int min_slow_score = 4;
  std::vector<Entry> entries_;  // by worker
  std::vector<int> slowness_scores_ = std::vector<int>(entries_.size());
  Tiling tiling_;
};

}  // namespace lexsweep
