#include "engine/cost_planner.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>

#include "study/study.hpp"

namespace lexsweep {
namespace {

constexpr double priority_factor = 4, critical_proportion = 0.8, long_tile_seconds = 0.2;
// A shorter tile is not worth a separate batch.
constexpr double min_priority_seconds = 5e-3;
constexpr Index min_sample_size = 64;

}  // namespace

CostPlanner::CostPlanner(const Space& space, const Order& order, CostTable costs,
                         Index worker_count, TimePoint deadline, std::vector<Index> cancelled_cells,
                         CountFutureRuns count_future_runs)
    : space_(space),
      order_(order),
      costs_(std::move(costs)),
      worker_count_(worker_count),
      deadline_(deadline),
      cancelled_cells_(std::move(cancelled_cells)),
      count_future_runs_(std::move(count_future_runs)) {}

void CostPlanner::add_results(const ResultBatch& results, std::optional<Seconds> turnaround) {
  costs_.add_batch(results);
  if (!turnaround) return;
  overhead_ += std::max(Seconds(), *turnaround - results.get_total_duration());
  overhead_run_count_ += results.run_count();
}

void CostPlanner::defer_overlong_runs(WorkQueue& queue) const {
  for (const auto& [entry, cost] : std::views::enumerate(costs_.entries)) {
    if (!cost.is_overlong()) continue;
    for (Index cell = entry * costs_.stride; cell < space_.run_count(); cell += costs_.point_count)
      queue.defer_position(order_.get_position(cell));
  }
  for (const Index cell : cancelled_cells_) queue.postpone_position(order_.get_position(cell));
}

Index CostPlanner::get_deferral(Index position) const {
  std::array<Index, max_axes> rows;
  const Index cell = order_.decode_position(position, rows);
  return cancelled_cell_set_.contains(cell) ? 2 : costs_.get_cost(cell).is_overlong() ? 1 : 0;
}

// The update interval grows with the point count, so that planning takes a few percent of the
// master's time at most, and a large sweep of short runs ends before its first update.
void CostPlanner::update_plan(const WorkQueue& queue, const BatchTracker& tracker, TimePoint time) {
  constexpr Index max_immediate_point_count = 10'000;
  const Index point_count = costs_.point_count;
  if (point_count > max_cost_points) return;
  if (!next_update_time_)
    next_update_time_ = time + 2us * (point_count > max_immediate_point_count ? point_count : 0);
  if (time < *next_update_time_ && !(is_truncated_ && priority_tiles_.empty())) return;
  if (!model_) {
    model_.emplace(space_);
    std::array<Index, max_axes> rows;
    for (Index offset = 0; offset < point_count; ++offset)
      entries_.push_back(costs_.get_index(order_.decode_position(offset, rows)));
  }
  std::map<Index, double> elapsed_seconds;
  for (const auto& [positions, age] : tracker.list_running_tiles(time)) {
    for_each_index({positions}, [&](Index position) {
      double& seconds = elapsed_seconds[get_entry(position)];
      seconds = std::max(seconds, age.count() / static_cast<double>(positions.size()));
    });
  }
  predictions_ = model_->predict_seconds(costs_, elapsed_seconds);
  const std::vector<Index> queued_counts = count_queued_runs(queue);
  const double work_per_worker = estimate_remaining_work(queued_counts, tracker, time);
  prioritize_tiles(list_tiles(queued_counts, elapsed_seconds, work_per_worker, time));
  const Index item_count =
      point_count + worker_count_ + available_ranges_.size() + space_.run_count() / 4096;
  next_update_time_ =
      time + std::clamp<Seconds>(Seconds(work_per_worker / 200), 10ms, 500ms) + 10us * item_count;
}

std::vector<Index> CostPlanner::count_queued_runs(const WorkQueue& queue) {
  const Index point_count = entries_.size();
  // Differences between consecutive counts. Unsigned overflow cancels in the partial sums.
  std::vector<Index> counts(point_count + 1);
  available_ranges_.clear();
  queue.for_each_range([&](Range range, bool is_deferred) {
    counts[0] += range.end / point_count - range.begin / point_count;
    ++counts[range.begin % point_count];
    --counts[range.end % point_count];
    if (!is_deferred) available_ranges_.push_back(range);
  });
  std::ranges::sort(available_ranges_, {}, &Range::begin);
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  counts.pop_back();
  return counts;
}

double CostPlanner::estimate_remaining_work(std::span<const Index> queued_counts,
                                            const BatchTracker& tracker, TimePoint time) {
  if (predictions_.empty()) return 0;
  const double overhead =
      overhead_.count() / static_cast<double>(std::max<Index>(1, overhead_run_count_));
  std::vector<RunGroup> groups;
  for (const auto& [entry, seconds] : std::views::enumerate(predictions_)) {
    groups.push_back(
        {seconds + overhead,
         count_future_runs_ ? static_cast<double>(count_future_runs_(entry * costs_.stride)) : 0});
  }
  for (const auto& [entry, count] : std::views::zip(entries_, queued_counts))
    groups[entry].count += static_cast<double>(count);
  std::vector<double> running_seconds;
  tracker.for_each_batch(time, [&](const Ranges& positions, Seconds age) {
    constexpr Index max_summed_count = 256;  // a larger batch ends within its time budget
    double seconds = 0;
    if (get_total_size(positions) <= max_summed_count)
      for_each_index(positions,
                     [&](Index position) { seconds += groups[get_entry(position)].seconds; });
    running_seconds.push_back(std::max(seconds - age.count(), age.count() / 10));
  });
  double total_seconds = std::ranges::fold_left(running_seconds, 0.0, std::plus());
  for (const RunGroup& group : groups) total_seconds += group.seconds * group.count;
  if (std::ranges::any_of(costs_.entries, &PointCost::run_count))
    finish_time_ =
        time + estimate_makespan(std::move(groups), std::move(running_seconds), worker_count_);
  return total_seconds / static_cast<double>(worker_count_);
}

std::vector<CostPlanner::TileCost> CostPlanner::list_tiles(
    std::span<const Index> queued_counts, const std::map<Index, double>& elapsed_seconds,
    double work_per_worker, TimePoint time) {
  // A tile that has never finished may take far longer than predicted, and must not occupy every
  // worker until the deadline.
  constexpr double unfinished_safety_factor = 20;
  std::vector<TileCost> tiles;
  long_tiles_.clear();
  for (Index begin = 0; begin < entries_.size(); begin = order_.get_tiling().get_tile_end(begin)) {
    TileCost tile = {{begin, order_.get_tiling().get_tile_end(begin)}};
    bool is_queued = false, is_overlong = false, is_unfinished = false;
    for (Index offset = begin; offset < tile.offsets.end; ++offset) {
      if (queued_counts[offset] == 0) continue;
      const PointCost& cost = costs_.entries[entries_[offset]];
      is_queued = true;
      is_overlong |= cost.is_overlong();
      is_unfinished |= cost.run_count == 0;
      tile.is_unsampled |= cost.run_count == 0 && !elapsed_seconds.contains(entries_[offset]);
      tile.seconds += predictions_.empty() ? 0 : predictions_[entries_[offset]];
    }
    if (tile.seconds > long_tile_seconds) append_range(long_tiles_, tile.offsets);
    if (!is_queued || is_overlong) continue;
    tile.is_high_priority =
        tile.seconds > std::max(min_priority_seconds, work_per_worker / priority_factor) &&
        Seconds(tile.seconds * (is_unfinished ? unfinished_safety_factor : 1)) < deadline_ - time;
    tile.is_critical =
        tile.is_high_priority && tile.seconds > critical_proportion * work_per_worker;
    if (tile.is_unsampled || tile.is_high_priority) tiles.push_back(tile);
  }
  return tiles;
}

void CostPlanner::prioritize_tiles(const std::vector<TileCost>& tiles) {
  const Index max_count = std::max({min_sample_size, 2 * worker_count_, entries_.size() / 16});
  std::vector<TileCost> high_priority_tiles, sampled_tiles;
  double sampled_seconds = 0;
  for (const TileCost& tile : tiles) {
    (tile.is_high_priority ? high_priority_tiles : sampled_tiles).push_back(tile);
    sampled_seconds += tile.is_high_priority ? 0 : tile.seconds;
  }
  Index sample_size = max_count;
  if (sampled_seconds <= min_priority_seconds * static_cast<double>(sampled_tiles.size())) {
    sample_size = std::max(min_sample_size, worker_count_);
    sample_size -=
        std::min<Index>(sample_size, std::ranges::count_if(costs_.entries, &PointCost::run_count));
  }
  sample_size = std::min<Index>(sample_size, sampled_tiles.size());
  std::ranges::partial_sort(
      sampled_tiles, sampled_tiles.begin() + static_cast<std::ptrdiff_t>(sample_size), {},
      [&](const TileCost& tile) {
        return tile.offsets.end == entries_.size()
                   ? -1
                   : std::fmod(static_cast<double>(tile.offsets.begin) * std::numbers::phi, 1.0);
      });
  std::ranges::stable_sort(high_priority_tiles, std::greater(), &TileCost::seconds);

  priority_tiles_.clear();
  const auto add_tiles = [&](auto&& selected_tiles, Index instance_count) {
    for (const TileCost& tile : selected_tiles)
      add_instances(tile.offsets, std::min(instance_count, max_count - priority_tiles_.size()));
  };
  add_tiles(high_priority_tiles | std::views::take_while(&TileCost::is_critical), max_count);
  auto other_high_priority_tiles =
      high_priority_tiles | std::views::drop_while(&TileCost::is_critical);
  add_tiles(other_high_priority_tiles | std::views::filter(&TileCost::is_unsampled), 1);
  add_tiles(std::span(sampled_tiles).first(sample_size), 1);
  add_tiles(other_high_priority_tiles, max_count);
  is_truncated_ = priority_tiles_.size() == max_count;
}

void CostPlanner::add_instances(Range offsets, Index max_count) {
  const Index point_count = entries_.size();
  for (Index seed_index = 0; max_count > 0; ++seed_index) {
    const Range tile = {seed_index * point_count + offsets.begin,
                        seed_index * point_count + offsets.end};
    const auto range = std::ranges::upper_bound(available_ranges_, tile.begin, {}, &Range::end);
    if (range == available_ranges_.end()) return;
    if (range->begin < tile.end) {
      priority_tiles_.push_back(tile);
      --max_count;
    } else if (range->begin / point_count > seed_index) {
      seed_index = range->begin / point_count - 1;
    }
  }
}

bool CostPlanner::take_priority_runs(WorkQueue& queue, Index max_count, Ranges& batch) {
  while (batch.empty() && !priority_tiles_.empty()) {
    const Range tile = priority_tiles_.front();
    queue.take_range(tile, max_count, batch);
    if (get_total_size(batch) < max_count || batch.back().end == tile.end)
      priority_tiles_.pop_front();
  }
  return !batch.empty();
}

std::optional<Index> CostPlanner::find_long_tile(Index position) const {
  if (long_tiles_.empty()) return std::nullopt;
  const Index offset = position % entries_.size();
  const auto tile = std::ranges::upper_bound(long_tiles_, offset, {}, &Range::end);
  return position - offset +
         (tile == long_tiles_.end() ? entries_.size() + long_tiles_.front().begin
                                    : std::max(offset, tile->begin));
}

Seconds CostPlanner::get_expected_duration(const Ranges& positions) const {
  std::array<Index, max_axes> rows;
  Seconds total{};
  for_each_index(positions, [&](Index position) {
    const PointCost cost = costs_.get_cost(order_.decode_position(position, rows));
    total += cost.run_count == 0 ? no_timeout : Seconds(cost.get_mean_seconds());
  });
  return total;
}

}  // namespace lexsweep
