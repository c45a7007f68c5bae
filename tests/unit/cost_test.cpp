// Tests cost accounting, scheduling by cost, and duplicates, on a virtual clock.
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "engine/scheduler.hpp"
#include "lexsweep/random.hpp"
#include "support/uneven_sweep.hpp"

namespace lexsweep {
namespace {

TEST(CostTable, MatchesPerRunAccumulation) {
  Random random(1, "test");
  for (int iteration = 0; iteration < 100; ++iteration) {
    const Index point_count = 1 + random.below(7);
    CostTable table(testing::make_grid_space({point_count}, 50));
    std::vector<double> expected_seconds(point_count);
    ResultBatch batch;
    std::vector<Index> points;
    for (Index cell = 0; cell < 50 * point_count; ++cell) {
      if (random.chance(0.05)) continue;
      append_range(batch.cells, {cell, cell + 1});
      batch.status.push_back(Status::done);
      points.push_back(cell % point_count);
      if (!random.chance(0.05)) continue;
      const double seconds = random.uniform();
      batch.add_cost(batch.run_count(), Seconds(seconds * static_cast<double>(points.size())), 0);
      for (const Index point : std::exchange(points, {})) expected_seconds[point] += seconds;
    }
    table.add_batch(batch);
    for (Index point = 0; point < point_count; ++point)
      ASSERT_NEAR(table.entries[point].total_seconds, expected_seconds[point], 1e-9);
  }
}

TEST(WorkQueue, YieldsEachPositionOnceWhenSomeAreTakenOutOfTurn) {
  Random random(2, "test");
  for (int iteration = 0; iteration < 300; ++iteration) {
    const bool is_adaptive = iteration % 3 == 0;
    WorkQueue queue(is_adaptive ? Range{0, 0} : Range{10, 200});
    std::multiset<Index> remaining;
    for (Index position = 10; position < 200; ++position) {
      if (random.chance(0.2)) {
        if (!is_adaptive) queue.skip_position(position);
      } else {
        remaining.insert(position);
        if (is_adaptive) queue.add_position(position, 1 + random.below(3));
      }
      if (random.chance(0.2)) queue.defer_position(position);
      if (random.chance(0.1)) queue.postpone_position(position);
    }
    while (queue.size() > 0) {
      std::multiset<Index> listed;
      queue.for_each_range([&](Range range, bool /*is_deferred*/) {
        for_each_index({range}, [&](Index position) { listed.insert(position); });
      });
      ASSERT_EQ(listed, remaining);
      Ranges batch;
      const Index begin = random.below(200);
      random.chance(0.5) ? queue.take_range({begin, begin + 6}, 1 + random.below(5), batch)
                         : queue.take_positions(1 + random.below(9), 1000, batch);
      if (!batch.empty() && random.chance(0.2)) {
        queue.requeue_range(batch.back());
        batch.pop_back();
      }
      for_each_index(batch, [&](Index position) { ASSERT_EQ(remaining.erase(position), 1); });
    }
    ASSERT_THAT(remaining, ::testing::IsEmpty());
  }
}

TEST(CostPlanner, FinishesUnevenSweepsNearLowerBound) {
  for (const testing::UnevenSweep& sweep : testing::make_uneven_sweeps(40, 1)) {
    const testing::SweepTiming timing = testing::simulate_sweep(sweep, true);
    EXPECT_LT(timing.makespan, 1.15 * timing.lower_bound) << sweep.description;
  }
}

TEST(CostModel, ExtrapolatesPowerLawToUntimedPoints) {
  const Space space = testing::make_grid_space({20, 3}, 1);
  const auto get_seconds = [](Index point) {
    const Index size = point / 3 + 1;
    return static_cast<double>(size * size * (point % 3 + 1));
  };
  CostTable costs(space);
  for (Index point = 0; point < 30; point += 2) costs.entries[point] = {get_seconds(point), 1};
  const std::vector<double> predictions = CostModel(space).predict_seconds(costs);
  for (Index point = 0; point < 60; ++point)
    EXPECT_NEAR(predictions[point] / get_seconds(point), 1, 0.25) << point;
}

// Each worker is a rank, and `silent_workers` do not respond.
class TestRanks final : public WorkerRanks {
 public:
  Index get_rank(Index worker) const override { return worker; }
  bool is_silent(Index worker) const override { return silent_workers.contains(worker); }

  std::set<Index> silent_workers;
};

TEST(Scheduler, AcceptsEachRunOnceDespiteDuplicatesAndLostWorkers) {
  Random random(3, "test");
  Index duplicate_count = 0;
  for (int iteration = 0; iteration < 300; ++iteration) {
    const Index worker_count = 2 + random.below(6), run_count = 1 + random.below(60);
    Scheduler scheduler(WorkQueue({0, run_count}), {}, worker_count, 9);
    scheduler.enable_reissue();
    TestRanks ranks;
    std::deque<Index> idle_workers(std::from_range, std::views::iota(Index{0}, worker_count));
    std::map<Index, Ranges> running;  // by worker
    std::multiset<Index> accepted;
    for (int tick = 1; !scheduler.is_finished(); ++tick) {
      ASSERT_LT(tick, 100'000);
      scheduler.set_time(TimePoint(Seconds(tick)));
      for (; !idle_workers.empty() && scheduler.has_work(); idle_workers.pop_front())
        running[idle_workers.front()] = scheduler.take_batch(idle_workers.front()).positions;
      for (const Batch& batch : scheduler.reissue_batches(idle_workers, ranks)) {
        ASSERT_TRUE(running.emplace(batch.worker, batch.positions).second);
        ++duplicate_count;
      }
      const Index worker = random.below(worker_count);
      if (worker > 0 && random.chance(0.1)) ranks.silent_workers.insert(worker);
      if (random.chance(0.02)) ranks.silent_workers.erase(worker);
      if (ranks.is_silent(worker) || !running.contains(worker)) continue;
      Ranges& positions = running[worker];
      if (Range& last_range = positions.back(); last_range.size() > 1 && random.chance(0.3)) {
        scheduler.requeue_runs({worker, {{last_range.begin + 1, last_range.end}}});
        last_range.end = last_range.begin + 1;
        continue;
      }
      if (scheduler.complete_batch(worker, get_total_size(positions), 1ms))
        for_each_index(positions, [&](Index position) { accepted.insert(position); });
      running.erase(worker);
      idle_workers.push_back(worker);
    }
    ASSERT_TRUE(std::ranges::equal(accepted, std::views::iota(Index{0}, run_count)));
  }
  EXPECT_GT(duplicate_count, 100);
}

}  // namespace
}  // namespace lexsweep
