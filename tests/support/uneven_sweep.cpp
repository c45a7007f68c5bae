#include "support/uneven_sweep.hpp"

#include <cmath>
#include <format>
#include <map>
#include <numeric>

#include "engine/scheduler.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep::testing {
namespace {

// Schedules the events of `batch`. Like WorkerPool, the worker releases its unstarted positions
// when the batch's time budget expires.
void add_batch_events(const UnevenSweep& sweep, const Batch& batch, double start_time,
                      std::multimap<double, WorkerEvent>& events) {
  BatchResult result = {batch.worker, {}};
  ReleasedRuns released_runs = {batch.worker, {}};
  for_each_index(batch.positions, [&](Index cell) {
    if (result.duration > batch.time_budget)
      return append_range(released_runs.positions, {cell, cell + 1});
    append_range(result.results.cells, {cell, cell + 1});
    result.results.status.push_back(Status::done);
    result.results.add_cost(result.results.run_count(), Seconds(sweep.seconds[cell]), 0);
    result.duration += Seconds(sweep.seconds[cell]);
  });
  if (!released_runs.positions.empty())
    events.emplace(start_time + batch.time_budget.count(), released_runs);
  events.emplace(start_time + result.duration.count(), result);
}

}  // namespace

Space make_grid_space(const std::vector<Index>& axis_sizes, Index seed_count) {
  Space space = {Seeds({{1, seed_count + 1}}), {}, {}};
  for (const Index size : axis_sizes) {
    const std::string name = std::format("x{}", space.axes.size());
    Column column = {name, {}};
    for (Index value = 1; value <= size; ++value)
      column.values.emplace_back(static_cast<double>(value));
    space.axes.push_back({name, "values", {column}});
  }
  return space;
}

std::vector<UnevenSweep> make_uneven_sweeps(Index count, std::uint64_t seed) {
  Random random(seed, "uneven sweeps");
  std::vector<UnevenSweep> sweeps;
  while (sweeps.size() < count) {
    std::vector<Index> axis_sizes(1 + random.below(3));
    for (Index& size : axis_sizes) size = 2 + random.below(axis_sizes.size() == 1 ? 100 : 8);
    const Index seed_count = std::array{1, 2, 5, 10, 20, 50}[random.below(6)];
    UnevenSweep sweep = {
        "", make_grid_space(axis_sizes, seed_count), Index{4} << random.below(7), {}};
    const bool is_rising = random.chance(0.7), is_shuffled = random.chance(0.2),
               is_power_law = random.chance(0.5);
    const auto scale_row = [&](Index row) {
      return is_power_law ? std::log(static_cast<double>(row + 1)) : static_cast<double>(row);
    };
    std::vector<double> exponents;
    std::vector<Index> rows(axis_sizes.size());
    for (Index point = 0; point < sweep.space.point_count(); ++point) {
      sweep.space.get_rows(point, rows);
      double position = 0;
      for (std::size_t axis = 0; axis < rows.size(); ++axis)
        position += scale_row(rows[axis]) / scale_row(axis_sizes[axis] - 1) /
                    static_cast<double>(rows.size());
      exponents.push_back(3 * (is_rising ? position : 1 - position) - 2);
    }
    if (is_shuffled) random.shuffle(std::span(exponents));
    for (Index cell = 0; cell < sweep.space.run_count(); ++cell)
      sweep.seconds.push_back(std::pow(10, exponents[cell % exponents.size()]) *
                              (0.9 + 0.2 * random.uniform()));
    sweep.description =
        std::format("{} points on {} axes{}, {} seeds, {} workers", exponents.size(), rows.size(),
                    is_shuffled ? ", shuffled" : "", seed_count, sweep.worker_count);
    if (sweep.seconds.size() >= 4 * sweep.worker_count) sweeps.push_back(std::move(sweep));
  }
  return sweeps;
}

SweepTiming simulate_sweep(const UnevenSweep& sweep, bool uses_planner) {
  constexpr double poll_seconds = 0.01;
  const Order order(sweep.space, {});
  Scheduler scheduler(WorkQueue({0, sweep.seconds.size()}), {}, sweep.worker_count, 9);
  CostPlanner planner(sweep.space, order, CostTable(sweep.space), sweep.worker_count);
  if (uses_planner) scheduler.set_planner(planner);
  std::deque<Index> idle_workers(sweep.worker_count);
  std::ranges::iota(idle_workers, 0);
  std::multimap<double, WorkerEvent> events;
  const double total_seconds = std::ranges::fold_left(sweep.seconds, 0.0, std::plus());
  double clock = 0, finished_seconds = 0, finished_count = 0, estimate_time = 0, estimate = 0;
  while (!scheduler.is_finished()) {
    for (; !idle_workers.empty() && scheduler.has_work(); idle_workers.pop_front())
      add_batch_events(sweep, scheduler.take_batch(idle_workers.front()), clock, events);
    clock = std::min(clock + poll_seconds, events.begin()->first);
    scheduler.set_time(TimePoint(Seconds(clock)));
    if (estimate_time == 0 && finished_seconds > total_seconds / 10) {
      estimate_time = clock;
      estimate = uses_planner
                     ? planner.get_finish_time().value_or({}).time_since_epoch().count() - clock
                     : clock * (static_cast<double>(sweep.seconds.size()) / finished_count - 1);
    }
    if (clock < events.begin()->first) continue;
    const WorkerEvent event = events.extract(events.begin()).mapped();
    if (const auto* result = std::get_if<BatchResult>(&event)) {
      scheduler.complete_batch(*result);
      idle_workers.push_back(result->worker);
      finished_seconds += result->duration.count();
      finished_count += static_cast<double>(result->results.run_count());
    } else {
      scheduler.requeue_runs(std::get<ReleasedRuns>(event));
    }
  }
  return {clock,
          std::max(total_seconds / static_cast<double>(sweep.worker_count),
                   std::ranges::max(sweep.seconds)),
          estimate / (clock - estimate_time)};
}

}  // namespace lexsweep::testing
