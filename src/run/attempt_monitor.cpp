#include "run/attempt_monitor.hpp"

#include <algorithm>
#include <ranges>

namespace lexsweep {

void AttemptMonitor::on_progress(const ProgressEvent& event) {
  const TimePoint time = now();
  const Index ended_count = event.done_count + event.failed_count;
  ProgressEvent timed_event = event;
  if (const std::optional<TimePoint> finish_time = planner_.get_finish_time()) {
    timed_event.time_left = std::max(Seconds(), *finish_time - time);
  } else if (ended_count > 0) {
    timed_event.time_left =
        (time - start_time_) *
        std::max(0.0,
                 static_cast<double>(event.expected_count) / static_cast<double>(ended_count) - 1);
  }
  reporter_.on_progress(timed_event);
  if (time >= next_activity_time_) {
    next_activity_time_ = time + 100ms + 10us * worker_count_;
    lock_.publish_activity(describe_activity(time, timed_event.time_left));
  }
  const CostTable& costs = planner_.get_costs();
  if (ended_count > stored_run_count_ &&
      time > last_store_time_ + 1s + 10us * costs.entries.size()) {
    last_store_time_ = time;
    stored_run_count_ = ended_count;
    store_costs(costs);
  }
}

double AttemptMonitor::compute_busy_proportion(TimePoint time) const {
  const Seconds busy_duration =
      scheduler_.get_busy_duration() + scheduler_.get_tracker().sum_batch_ages(time);
  return std::min(1.0, busy_duration / ((time - start_time_) * static_cast<double>(worker_count_)));
}

Activity AttemptMonitor::describe_activity(TimePoint time, std::optional<Seconds> time_left) const {
  constexpr std::size_t max_run_count = 5;
  const BatchTracker& tracker = scheduler_.get_tracker();
  Activity activity = {worker_count_, tracker.count_busy_workers(), compute_busy_proportion(time),
                       time_left};
  std::vector<RunningTile> tiles = tracker.list_running_tiles(time);
  std::ranges::sort(tiles, std::greater(), &RunningTile::age);
  std::vector<Index> rows(max_axes);
  for (const auto& [positions, age] : tiles | std::views::take(max_run_count)) {
    const Index cell = context_.order.decode_position(positions.begin, rows),
                point_count = context_.order.point_count();
    activity.longest_runs.push_back(
        {context_.study.space.seeds[cell / point_count], cell % point_count, age});
  }
  return activity;
}

}  // namespace lexsweep
