#include <gmock/gmock.h>

#include <set>

#include "search/adaptive_study.hpp"
#include "search/search_point_sampler.hpp"
#include "study/measures.hpp"

namespace lexsweep::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
// Returns the value of one run for the parameter values, or NaN for a missing value.
using Objective = std::function<double(const ParameterValues&, Random&)>;

struct SearchCase {
  Search search;
  std::vector<SearchParameter> parameters = {{"x", {0, 1}}};
  Index seed_count = 1, max_evaluations = 40;
};

// Runs a SearchPointSampler on `objective` until it finishes, as AdaptiveStudy does.
SearchAnswer run_search(const SearchCase& options, const Objective& objective) {
  Study study;
  study.search = options.search;
  study.search->measure = "y";
  study.space = {Seeds({{1, options.seed_count + 1}}),
                 {{evaluation_axis,
                   "values",
                   {{evaluation_axis, std::vector<Value>(options.max_evaluations + 1)}}}},
                 {},
                 {},
                 options.parameters};
  SearchPointSampler sampler(study, std::vector<Index>{0});
  Random random(options.search.seed, "noise");
  for (sampler.update_requests(0); !sampler.is_finished;
       sampler.update_requests(sampler.requested_count)) {
    for (const Trial& trial : sampler.get_trials()) {
      for (Index seed = 0; seed < options.seed_count; ++seed) {
        sampler.status.push_back(Status::done);
        sampler.values[0].push_back(objective(trial.values, random));
      }
    }
  }
  return *sampler.get_answer();
}

SearchAnswer run_solve(double (*response)(double), double target, double noise = 0,
                       Index seed_count = 1, std::uint64_t seed = 1) {
  return run_search({.search = {Search::Goal::solve, "", target, seed}, .seed_count = seed_count},
                    [&](const ParameterValues& x, Random& random) {
                      return response(x[0]) + noise * (random.uniform() - 0.5);
                    });
}

double compute_gaussian(double x) { return std::exp(-std::pow((x - 0.3) / 0.1, 2)); }

TEST(Solve, BisectsWithoutNoise) {
  const SearchAnswer result = run_solve([](double x) { return -std::sqrt(x); }, -0.3);
  EXPECT_NEAR(result.values.at("x"), 0.09, 1e-9);
  EXPECT_LT(result.interval->high - result.interval->low, 1e-6);
  EXPECT_EQ(result.note, "");
}

TEST(Solve, FindsCrossingAtSamplePointOrBound) {
  for (const double target : {0.0, 0.5, 1.0})
    EXPECT_EQ(run_solve([](double x) { return x; }, target).values.at("x"), target);
}

TEST(Solve, FindsCrossingAdjacentToMissingValues) {
  const SearchAnswer result =
      run_solve([](double x) { return x > 0.9 || (x > 0.31 && x < 0.6) ? NAN : x; }, 0.3);
  EXPECT_NEAR(result.values.at("x"), 0.3, 1e-6);
  EXPECT_THAT(result.note, HasSubstr("no value of y"));
}

TEST(Solve, ReturnsNoSolutionWithoutUniqueContinuousCrossing) {
  const std::vector<std::pair<double (*)(double), std::string>> cases = {
      {compute_gaussian, "both rises and falls"},
      {[](double x) { return 4 * x * (1 - x); }, "both rises and falls"},
      {[](double x) { return std::exp(-std::pow((x - 0.44) / 0.04, 2)); }, "both rises and falls"},
      {[](double x) { return x > 0.3 && x < 0.7 ? NAN : x; }, "has a gap"},
      {[](double x) { return x > 0.4 ? 2.0 : -1.0; }, "may jump"},
      {[](double x) { return x > 0.4 ? 2 + 2000 * (x - 0.4) : -1.0; }, "may jump"},
      {[](double x) { return x / 10; }, "no crossing"}};
  for (const auto& [response, expected_message] : cases) {
    for (const auto& [noise, seed_count] : {std::pair(0.0, 1), {0.2, 10}, {0.05, 1}}) {
      int correct_count = 0;
      for (int seed = 0; seed < 20; ++seed) {
        const SearchAnswer result = run_solve(response, 0.5, noise, seed_count, seed);
        correct_count +=
            result.values.empty() && !result.check_row && result.note.contains(expected_message)
                ? 1
                : 0;
      }
      EXPECT_GE(correct_count, 19) << expected_message << ", noise " << noise;
    }
  }
}

TEST(Solve, ResolvesCrossingAtSmallFractionOfRange) {
  const SearchAnswer result = run_solve([](double x) { return 1e6 * x; }, 3e-5, 1e-6, 5);
  EXPECT_NEAR(result.values.at("x"), 3e-11, 1e-12);
}

TEST(Solve, DetectsDiscreteNoiseWithOneSeed) {
  int miss_count = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const SearchAnswer result = run_search(
        {.search = {Search::Goal::solve, "", 3, seed}},
        [](const ParameterValues& x, Random& random) { return random.chance(x[0]) ? 10 : 0; });
    const bool is_miss =
        result.interval && (result.interval->low > 0.3 || result.interval->high < 0.3);
    miss_count += is_miss || result.note.contains("rises and falls") ? 1 : 0;
  }
  EXPECT_LE(miss_count, 12);
}

TEST(Solve, RejectsAPole) {
  EXPECT_TRUE(run_solve([](double x) { return 1 / (x - 0.4); }, 0).values.empty());
}

TEST(Solve, SolvesNonMonotoneResponseWithOneCrossing) {
  const SearchAnswer result =
      run_solve([](double x) { return 5 * compute_gaussian(x) + x; }, 0.1, 0.02, 5);
  EXPECT_NEAR(result.values.at("x"), 0.0755, 0.005);
  EXPECT_THAT(result.note, HasSubstr("not monotone"));
}

TEST(Solve, BracketsTheCrossingOfAnIntegerParameter) {
  const SearchAnswer result =
      run_search({{Search::Goal::solve, "", 41.7}, {{"n", {1, 100}, true}}},
                 [](const ParameterValues& x, Random& /*random*/) { return x[0]; });
  EXPECT_EQ(result.values.at("n"), 42);
  EXPECT_EQ(result.interval, (Bounds{41, 42}));
}

SearchAnswer run_fit(const Objective& loss, std::vector<SearchParameter> parameters,
                     Index max_evaluations = 9000, std::uint64_t seed = 1) {
  return run_search({{.measure = "", .seed = seed}, std::move(parameters), 1, max_evaluations},
                    loss);
}

const SearchParameter unit_x = {"x", {0, 1}}, unit_y = {"y", {0, 1}};

TEST(Optimiser, ConvergesOnIllConditionedLossAndReportsActiveBound) {
  const SearchAnswer result = run_fit(
      [](const ParameterValues& x, Random& /*random*/) {
        return 1e4 * std::pow(x[0] - x[1], 2) + std::pow(x[0] + x[1] - 0.4, 2) + x[2];
      },
      {unit_x, unit_y, {"z", {0, 1}}});
  EXPECT_NEAR(result.values.at("x"), 0.2, 1e-4);
  EXPECT_NEAR(result.values.at("z"), 0, 1e-8);
  EXPECT_EQ(result.note, "z is at the lower bound");
  EXPECT_LT(result.evaluation_count, 9000);
}

TEST(Optimiser, ReportsNonConvergenceAtEvaluationLimit) {
  const auto compute_quadratic_loss = [](const ParameterValues& x, Random& /*random*/) {
    return std::pow(x[0] - 0.3, 2);
  };
  EXPECT_EQ(run_fit(compute_quadratic_loss, {unit_x}, 30).note, "not converged in 30 evaluations");
}

TEST(Optimiser, ExpandsIntervalUpToParameterLimits) {
  const auto compute_quadratic_loss = [](const ParameterValues& x, Random& /*random*/) {
    return std::pow(x[0] - 37, 2) + std::pow(std::log(x[1] / 1e-6), 2) + std::pow(x[2] - 500, 2);
  };
  const SearchAnswer result =
      run_fit(compute_quadratic_loss,
              {{.name = "x", .interval = {0, 1}, .limits = Bounds{-HUGE_VAL, HUGE_VAL}},
               {.name = "y", .interval = {0.01, 1, true}, .limits = Bounds{0, 1}},
               {.name = "n", .interval = {1, 10}, .is_integer = true, .limits = Bounds{1, 100}}});
  EXPECT_NEAR(result.values.at("x"), 37, 0.01);
  EXPECT_NEAR(result.values.at("y"), 1e-6, 1e-8);
  EXPECT_EQ(result.values.at("n"), 100);
  EXPECT_THAT(result.note, HasSubstr("n is at the upper bound; x is outside its usual range"));
  EXPECT_THAT(result.note, Not(HasSubstr("not converged")));
}

TEST(Optimiser, ExpandsRangeAndReportsActiveBoundWithNoisyLoss) {
  const auto compute_noisy_loss = [](const ParameterValues& x, Random& random) {
    return std::pow(x[0] - 2, 2) - x[1] + 0.1 * random.uniform();
  };
  int note_count = 0;
  for (int seed = 1; seed <= 20; ++seed) {
    const SearchAnswer result =
        run_fit(compute_noisy_loss,
                {{.name = "x", .interval = {0, 1}, .limits = Bounds{0, 100}}, unit_y}, 6000, seed);
    EXPECT_NEAR(result.values.at("x"), 2, 0.15) << seed;
    note_count += result.note.contains("y is at the upper bound") ? 1 : 0;
  }
  EXPECT_GE(note_count, 19);
}

TEST(Optimiser, ExpandsEveryRangeThatConstrainsNoisyFit) {
  const auto compute_noisy_loss = [](const ParameterValues& x, Random& random) {
    return std::pow(x[0] - 1.05, 2) + std::pow(x[1] - 20, 2) / 10 + 0.2 * random.uniform();
  };
  constexpr Bounds unlimited = {-HUGE_VAL, HUGE_VAL};
  for (int seed = 1; seed <= 20; ++seed) {
    const SearchAnswer result =
        run_fit(compute_noisy_loss,
                {{.name = "x", .interval = {0, 1}, .limits = unlimited},
                 {.name = "n", .interval = {1, 10}, .is_integer = true, .limits = unlimited}},
                6000, seed);
    EXPECT_EQ(result.values.at("n"), 20) << seed;
  }
}

TEST(Optimiser, RestartsAfterConvergingToLocalMinimum) {
  const auto compute_bimodal_loss = [](const ParameterValues& x, Random& /*random*/) {
    return std::min(std::hypot(x[0] - 0.5, x[1] - 0.5),
                    5 * std::hypot(x[0] - 0.9, x[1] - 0.1) - 0.3);
  };
  const SearchAnswer result = run_search(
      {{.measure = "", .min_evaluations = 5000}, {unit_x, unit_y}, 1, 5000}, compute_bimodal_loss);
  EXPECT_NEAR(result.values.at("x"), 0.9, 1e-3);
  EXPECT_EQ(result.evaluation_count, 5000);
}

TEST(Optimiser, IgnoresAnOutlierInANoisyLoss) {
  const auto compute_noisy_loss = [](const ParameterValues& x, Random& random) {
    return std::pow(x[0] - 0.3, 2) + std::pow(x[1] - 0.3, 2) -
           (random.chance(0.002) ? 9 : 0.02 * random.uniform());
  };
  const SearchAnswer result = run_fit(compute_noisy_loss, {unit_x, unit_y});
  EXPECT_LT(std::hypot(result.values.at("x") - 0.3, result.values.at("y") - 0.3), 0.03);
  EXPECT_EQ(result.note, "");
}

TEST(Optimiser, RanksTrialWithMissingValuesLastUnlessSkipMissingIsSet) {
  const auto compute_censored_loss = [](const ParameterValues& x, Random& random) {
    return x[0] > 0.6 && random.chance(0.5) ? NAN : -x[0];
  };
  SearchCase options;
  options.seed_count = 30;
  options.max_evaluations = 3000;
  EXPECT_NEAR(run_search(options, compute_censored_loss).values.at("x"), 0.6, 1e-3);
  options.search.skip_missing = true;
  EXPECT_NEAR(run_search(options, compute_censored_loss).values.at("x"), 1, 1e-3);
}

TEST(AdaptiveStudy, RequestsTheSameRunsForAnyOrderOfCompletion) {
  Study study;
  study.space = {Seeds({{1, 65}}), {{"x", "values", {{"x", {0.0, 1.0, 2.0, 3.0}}}}}, {}};
  set_measures(study, {{"y", ""}}, "");
  study.precision = {{{"y", 0.03}}, 20, 3000, 300, 375};
  std::set<std::set<Index>> results;
  for (int order = 0; order < 10; ++order) {
    AdaptiveStudy adaptive(study, [](Index /*point*/) { return true; });
    Random random(order, "order");
    std::set<Index> cells;
    for (auto queue = adaptive.request_runs(); !queue.empty();
         queue.append_range(adaptive.request_runs())) {
      std::swap(queue[random.below(queue.size())], queue.back());
      const Index cell = queue.back().cell;
      queue.pop_back();
      ASSERT_TRUE(cells.insert(cell).second);
      adaptive.add_results({{{cell, cell + 1}},
                            {Status::done},
                            {{static_cast<double>(cell % 4) * Random(cell, "y").uniform()}},
                            {}});
    }
    results.insert(cells);
  }
  EXPECT_EQ(results.size(), 1);
  EXPECT_GT(results.begin()->size(), 4000);
}

}  // namespace
}  // namespace lexsweep::testing
