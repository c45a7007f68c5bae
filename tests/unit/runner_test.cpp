#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <set>

#include "base/clock.hpp"
#include "lexsweep/math.hpp"
#include "lexsweep/text.hpp"
#include "migration/cell_map.hpp"
#include "migration/study_merge.hpp"
#include "models/language_game/model.hpp"
#include "results/log.hpp"
#include "stats/quantiles.hpp"
#include "study/designs.hpp"
#include "study/point_reader.hpp"
#include "support/simulate.hpp"
#include "support/virtual_cluster.hpp"

namespace lexsweep {
namespace {

Study make_game_study(const std::string& sweep) {
  return testing::parse_job_text(language_game::make_model(), "model: language_game\n" + sweep)
      .study;
}

// Returns job text with a random subset of four axes in random order, each with a random subset of
// its values.
std::string generate_sweep(Random& random) {
  std::vector<std::vector<std::string>> axes = {{"omega_a", "1", "0", "0.5"},
                                                {"games", "10000", "5", "7"},
                                                {"p_fbk", "1", "0.2", "0.1"},
                                                {"features", "all", "appearance"}};
  random.shuffle(std::span(axes));
  std::string text = std::format("seeds: [{}, 9]\nsweep:\n", random.below(4));
  for (auto& axis : std::span(axes).first(random.below(5))) {
    const std::span values = std::span(axis).subspan(1);
    random.shuffle(values);
    text += std::format("  {}: [{}]\n", axis[0],
                        join(values.first(1 + random.below(values.size())), ", "));
  }
  return text;
}

// Returns the seed of `cell`, followed by all of its parameter values.
std::vector<Value> get_run_values(const Space& space, Index cell) {
  static const std::vector<Parameter> parameters =
      language_game::make_model()->describe().parameters;
  std::vector<Index> rows(space.axes.size());
  space.get_rows(cell % space.point_count(), rows);
  PointReader reader(space, parameters);
  const Point point = reader.read_point(rows);
  std::vector<Value> values = {static_cast<std::int64_t>(space.seeds[cell / space.point_count()])};
  for (std::size_t index = 0; index < point.size(); ++index) values.push_back(point[index]);
  return values;
}

TEST(MergeStudies, ContainsEveryRunOfBothInputs) {
  Random random(1, "test");
  for (int iteration = 0; iteration < 200; ++iteration) {
    const Study stored_study = make_game_study(generate_sweep(random)),
                job_study = make_game_study(generate_sweep(random));
    const Study merged = merge_studies(stored_study, job_study);
    for (const Study* source : {&stored_study, &job_study}) {
      const CellMap to_merged(source->space, merged.space),
          from_merged(merged.space, source->space);
      Index mapped_count = 0;
      for (Index cell = 0; cell < merged.space.run_count(); ++cell)
        mapped_count += from_merged(cell) != absent_index ? 1 : 0;
      ASSERT_EQ(mapped_count, source->space.run_count());
      for (Index cell = 0; cell < source->space.run_count(); ++cell) {
        ASSERT_EQ(get_run_values(source->space, cell),
                  get_run_values(merged.space, to_merged(cell)));
      }
      ASSERT_EQ(merge_studies(merged, *source).space, merged.space) << "merging must be idempotent";
    }
  }
}

TEST(MergeStudies, PreservesSeriesLengthsWithoutCallingModel) {
  Random random(6, "test");
  const auto generate_study = [&] {
    const int first = 1 + random.below(3);
    return make_game_study(generate_sweep(random) + std::format("  generations: [{}, {}]\n", first,
                                                                first + 1 + random.below(2)));
  };
  for (int iteration = 0; iteration < 200; ++iteration) {
    const Study first_study = generate_study(), second_study = generate_study(),
                merged = merge_studies(first_study, second_study);
    std::vector<Index> rows(merged.space.axes.size());
    for (const Study* source : {&first_study, &second_study}) {
      const CellMap to_merged(source->space, merged.space);
      for (Index cell = 0; cell < source->space.point_count(); ++cell) {
        merged.space.get_rows(to_merged(cell) % merged.space.point_count(), rows);
        ASSERT_EQ(Value(merged.series.get_length(merged.space, rows)),
                  get_run_values(source->space, cell)[2]);
      }
    }
  }
}

TEST(Order, VisitsEachCellOnceAndGroupsRunsWithSharedWork) {
  Random random(2, "test");
  const Description model = language_game::make_model()->describe();
  for (int iteration = 0; iteration < 100; ++iteration) {
    const Space space = make_game_study(generate_sweep(random) +
                                        "  mixed:\n    cases:\n"
                                        "      a: {eta: [0.1, 0.2], context_size: [2, 3]}\n"
                                        "      b: {eta: [0.3, 0.4, 0.5, 0.6]}\n")
                            .space;
    const Order order(space, model);
    Index group_size = 2;
    for (const char* name : {"omega_a", "p_fbk"})
      group_size *= space.find_axis(name) != nullptr ? space.find_axis(name)->size() : 1;
    ASSERT_EQ(order.get_tiling().group_size, group_size);
    std::vector<Index> rows(space.axes.size());
    for (Index position = 0; position < space.run_count(); ++position) {
      const Index cell = order.decode_position(position, rows);
      ASSERT_EQ(order.get_position(cell), position);
      const auto run = get_run_values(space, cell);
      const auto first_run =
          get_run_values(space, order.decode_position(position / group_size * group_size, rows));
      for (std::size_t index = 0; index < run.size(); ++index) {
        if (run[index] == first_run[index]) continue;
        ASSERT_GT(index, 0U) << "the runs of a group must have the same seed";
        ASSERT_EQ(model.parameters[index - 1].work, Work::shared);
      }
    }
  }
}

TEST(Scheduler, DispatchesEachRequestedRunOnceAfterRequeue) {
  Random random(3, "test");
  for (int iteration = 0; iteration < 200; ++iteration) {
    const Index group_size = 1 + random.below(30), worker_count = 1 + random.below(9);
    const Range all_positions = {group_size * random.below(3), group_size * (3 + random.below(40))};
    WorkQueue queue(all_positions);
    std::multiset<Index> requested, dispatched;
    const double skip_probability = random.below(3) * 0.45;
    for (Index position = all_positions.begin; position < all_positions.end; ++position) {
      random.chance(skip_probability) ? queue.skip_position(position)
                                      : void(requested.insert(position));
      if (requested.contains(position) && random.chance(skip_probability))
        queue.defer_position(position);
    }
    Scheduler scheduler(queue, {group_size, 1 + random.below(group_size)}, worker_count, 9);
    while (scheduler.has_work()) {
      Batch batch = scheduler.take_batch(random.below(worker_count));
      ASSERT_TRUE(std::ranges::is_sorted(batch.positions, {}, &Range::begin));
      if (Range& last_range = batch.positions.back(); last_range.size() > 1 && random.chance(0.3)) {
        const Index split_position = last_range.begin + 1 + random.below(last_range.size() - 1);
        scheduler.requeue_runs(
            {batch.worker, {{split_position, std::exchange(last_range.end, split_position)}}});
      }
      for (const Range& range : batch.positions) {
        for (Index position = range.begin; position < range.end; ++position)
          dispatched.insert(position);
      }
      scheduler.complete_batch(batch.worker, get_total_size(batch.positions),
                               random.uniform() * 10ms);
    }
    ASSERT_EQ(dispatched, requested);
    ASSERT_TRUE(scheduler.is_finished());
  }
}

TEST(Scheduler, SplitsTilesSoThatNoWorkerIsIdle) {
  for (Index worker_count = 1; worker_count <= 44; ++worker_count) {
    Scheduler scheduler(WorkQueue({0, 44}), {11, 11}, worker_count, 9);
    for (Index worker = 0; worker < worker_count; ++worker) {
      ASSERT_TRUE(scheduler.has_work()) << worker_count << " workers";
      const Index run_count = get_total_size(scheduler.take_batch(worker).positions);
      ASSERT_TRUE(worker_count > 3 || worker > 0 || run_count == 11);
    }
  }
}

TEST(Scheduler, MakespanIsWithinFivePercentOfZeroOverheadScheduler) {
  testing::VirtualCluster cluster;
  cluster.worker_count = 1000;
  for (const double run_seconds : {1e-3, 0.1, 5.0}) {
    for (const bool has_heavy_tails : {false, true}) {
      const testing::Workload workload(cluster, run_seconds, has_heavy_tails, 1);
      EXPECT_LT(cluster.simulate_makespan(workload),
                1.05 * cluster.compute_ideal_makespan(workload))
          << run_seconds << " " << has_heavy_tails;
    }
  }
}

TEST(PortableMath, MatchesStandardLibraryWithinFourUlps) {
  Random random(4, "test");
  for (int iteration = 0; iteration < 100000; ++iteration) {
    const double x = (random.uniform() - 0.5) * (iteration % 2 == 0 ? 1400 : 2);
    ASSERT_DOUBLE_EQ(portable::exp(x), std::exp(x));
    ASSERT_DOUBLE_EQ(portable::log(std::exp(x)), std::log(std::exp(x)));
  }
  EXPECT_DOUBLE_EQ(portable::log(5e-324), std::log(5e-324));
  EXPECT_EQ(portable::log(1), 0);
  EXPECT_EQ(portable::exp(portable::log(0)), 0);
}

TEST(Statistics, QuartilesMatchInterpolationOfSortedValues) {
  Random random(5, "test");
  for (int iteration = 0; iteration < 2000; ++iteration) {
    std::vector<double> values(1 + random.below(iteration % 2 == 0 ? 9 : 300));
    const int distinct_count = 1 + random.below(iteration % 3 == 0 ? 3 : 1000);
    for (double& value : values) value = random.below(distinct_count);
    const std::array quartiles = compute_quartiles(values);
    std::ranges::sort(values);
    for (std::size_t quartile = 1; quartile <= 3; ++quartile) {
      const std::size_t index = (values.size() - 1) * quartile;
      const double low = values[index / 4], high = values[(index + 3) / 4];
      ASSERT_EQ(quartiles[quartile - 1], low + (high - low) * static_cast<double>(index % 4) / 4);
    }
  }
}

TEST(Designs, GenerateOnePointPerStratum) {
  for (const Sample& sample : {sample_latin_hypercube(3, 64, 1), sample_sobol(3, 64, 1)}) {
    for (const std::vector<double>& proportions : sample) {
      std::set<int> strata;
      for (const double proportion : proportions) strata.insert(static_cast<int>(proportion * 64));
      EXPECT_EQ(strata.size(), 64U);
    }
  }
}

TEST(ParseDuration, AcceptsUnitSuffixesAndSlurmFormats) {
  EXPECT_EQ(parse_duration("1h30m"), Seconds(5400));
  EXPECT_EQ(parse_duration("0.5s"), Seconds(0.5));
  EXPECT_EQ(parse_duration("90"), Seconds(5400));
  EXPECT_EQ(parse_duration("1:30"), Seconds(90));
  EXPECT_EQ(parse_duration("2-01:00:05"), Seconds(176405));
  for (const char* text : {"", "0", "-5", "1h30", "soon", "UNLIMITED"}) {
    EXPECT_THROW(parse_duration(text), InputError) << text;
  }
}

TEST(Log, RespectsCapacityAndSkipsCorruptLine) {
  Log log;
  log.attempts.assign(5000, {"2027-01-01T00:00:00Z", "host", "build", 1});
  for (Index cell = 0; cell < 5000; ++cell)
    log.add_entry({cell, std::to_string(cell) + std::string(900, '\xff')});
  std::string text = log.serialize();
  EXPECT_LE(text.size(), Log::capacity);
  const Log parsed_log = Log::parse(text);
  EXPECT_EQ(parsed_log.failures.back().cell, 4999U);
  text[5] = '\0';
  EXPECT_EQ(Log::parse(text).attempts.size(), parsed_log.attempts.size() - 1);
}

TEST(PortableMath, VectorAndScalarResultsAreBitIdentical) {
  Random random(1, "maths");
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> values(random.below(20)), logs, exps;
    for (double& value : values)
      value = (random.uniform() - trial % 2 * 0.5) * (trial % 3 == 0 ? 1600 : 9);
    portable::apply_log(logs = values);
    portable::apply_exp(exps = values);
    for (std::size_t index = 0; index < values.size(); ++index) {
      ASSERT_TRUE(
          are_values_equal(std::array{logs[index], exps[index]},
                           std::array{portable::log(values[index]), portable::exp(values[index])}));
    }
  }
}

}  // namespace
}  // namespace lexsweep
