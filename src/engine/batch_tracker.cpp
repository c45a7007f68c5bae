#include "engine/batch_tracker.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace lexsweep {

void BatchTracker::add_batch(const Batch& batch, TimePoint time) {
  entries_[batch.worker] = {batch.positions, time, batch.time_budget};
}

bool BatchTracker::supersede_replica(Index worker) {
  Entry& entry = entries_[worker];
  if (entry.replica != no_replica) {
    entries_[std::exchange(entry.replica, no_replica)] = {};
    entry.is_duplicate = false;
  }
  return !entry.positions.empty();
}

// A worker releases a suffix of its positions.
bool BatchTracker::release_runs(const ReleasedRuns& released_runs) {
  if (!supersede_replica(released_runs.worker)) return false;
  Ranges& positions = entries_[released_runs.worker].positions;
  const Index end = released_runs.positions.front().begin;
  std::erase_if(positions, [&](const Range& range) { return range.begin >= end; });
  if (!positions.empty()) positions.back().end = std::min(positions.back().end, end);
  return true;
}

bool BatchTracker::complete_batch(Index worker, Index run_count, Seconds finished_duration) {
  if (!supersede_replica(worker)) return false;
  Entry& entry = entries_[worker];
  entry.start_time += finished_duration;
  for (const Range& range : std::exchange(entry.positions, {})) {
    if (run_count < range.size()) {
      const Index begin = range.begin + run_count;
      entry.positions = {{begin, std::min(range.end, tiling_.get_tile_end(begin))}};
      break;
    }
    run_count -= range.size();
  }
  return true;
}

void BatchTracker::add_speed_sample(Index worker, bool was_slow) {
  if (entries_[worker].positions.empty()) return;
  int& score = slowness_scores_[worker];
  score = std::clamp(score + (was_slow ? 1 : -1), 0, 2 * min_slow_score);
}

Index BatchTracker::count_busy_workers() const {
  return std::ranges::count_if(entries_,
                               [](const Entry& entry) { return !entry.positions.empty(); });
}

void BatchTracker::for_each_batch(TimePoint time,
                                  const std::function<void(const Ranges&, Seconds)>& visit) const {
  for (const Entry& entry : entries_) {
    if (!entry.positions.empty() && !entry.is_duplicate)
      visit(entry.positions, time - entry.start_time);
  }
}

Seconds BatchTracker::sum_batch_ages(TimePoint time) const {
  Seconds total{};
  for_each_batch(time, [&](const Ranges& /*positions*/, Seconds age) { total += age; });
  return total;
}

std::vector<RunningTile> BatchTracker::list_running_tiles(TimePoint time) const {
  std::vector<RunningTile> tiles;
  for (const Entry& entry : entries_) {
    if (entry.positions.empty() || entry.is_duplicate) continue;
    const Range& last_range = entry.positions.back();
    const Index tile_begin = tiling_.get_tile_begin(last_range.end - 1);
    const Seconds age = time - entry.start_time;
    if (tile_begin <= entry.positions.front().begin || age > entry.time_budget + 20ms)
      tiles.push_back({{std::max(tile_begin, last_range.begin), last_range.end}, age});
  }
  return tiles;
}

std::vector<Batch> BatchTracker::duplicate_batches(
    std::deque<Index>& idle_workers, const WorkerRanks& ranks, TimePoint time, bool is_queue_empty,
    const std::function<Seconds(const Ranges&)>& get_expected_duration) {
  std::vector<Index> overdue_workers;
  for (const auto& [worker, entry] : std::views::enumerate(entries_)) {
    if (entry.positions.empty() || entry.is_duplicate || !(is_queue_empty || is_slow(worker)))
      continue;
    const Seconds age = time - entry.start_time;
    const bool is_overdue =
        entry.replica == no_replica
            ? ranks.is_silent(worker) ||
                  (age > 1s && age > 2 * get_expected_duration(entry.positions) + 1s)
            : ranks.is_silent(entry.replica);
    if (is_overdue) overdue_workers.push_back(worker);
  }
  if (overdue_workers.empty()) return {};
  std::deque<Index> candidates(
      std::from_range, idle_workers | std::views::filter([&](Index worker) {
                         return !ranks.is_silent(worker) && (is_queue_empty || !is_slow(worker));
                       }));
  std::ranges::sort(candidates);
  std::vector<Batch> duplicates;
  for (const Index worker : overdue_workers) {
    if (candidates.empty()) break;
    // Nearby ranks usually share a host, so take the most distant candidate.
    const bool takes_first = 2 * worker > candidates.front() + candidates.back();
    const Index replica = takes_first ? candidates.front() : candidates.back();
    if (ranks.get_rank(replica) == ranks.get_rank(worker)) continue;
    takes_first ? candidates.pop_front() : candidates.pop_back();
    supersede_replica(worker);
    entries_[worker].replica = replica;
    entries_[replica] = {entries_[worker].positions, time, no_timeout, worker, true};
    duplicates.push_back({replica, entries_[worker].positions, no_timeout});
  }
  std::erase_if(idle_workers, [&](Index worker) { return entries_[worker].is_duplicate; });
  return duplicates;
}

}  // namespace lexsweep
