// Tests the dispatch loop, with a thread pool and with ranks simulated by threads.
#include <gmock/gmock.h>

#include <set>

#include "engine/evaluate.hpp"
#include "engine/recorded_run.hpp"
#include "engine/worker_pool.hpp"
#include "run/attempt_policy.hpp"
#include "run/check_sample.hpp"
#include "run/sweep.hpp"
#include "support/local_ranks.hpp"
#include "support/sum_model.hpp"

namespace lexsweep {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using ::testing::ThrowsMessage;

class DispatchTest : public testing::TemporaryDirectoryTest {
 protected:
  std::shared_ptr<RunContext> make_context(const std::string& job) const {
    return std::make_shared<RunContext>(std::make_shared<Study>(make_sum_study(job)), model);
  }
  StatusCounts run_on_ranks(int rank_count, const std::string& job,
                            TimePoint deadline = no_deadline) const {
    testing::LocalRanks ranks(rank_count, model);
    Cluster cluster(ranks.get_master());
    return run_sweep(cluster, make_sum_study(job), model, {},
                     {.destination = {path}, .thread_count = 2, .deadline = deadline});
  }
};

using EvaluateTest = DispatchTest;
using SpotCheckTest = DispatchTest;

TEST_F(EvaluateTest, ReturnsValuesOfPointListInSeedMajorOrder) {
  for (const Index thread_count : {0, 3}) {
    const Evaluation result =
        evaluate(model, {{{"x", 5.0}}, {}, {{"X", std::int64_t{-1}}}, {{"x", 5.0}}},
                 Seeds({{2, 3}, {7, 8}}), {"value"}, thread_count);
    EXPECT_THAT(result.values[0],
                ElementsAre(2005, 2000, IsNan(), 2005, 7005, 7000, IsNan(), 7005));
    EXPECT_EQ(result.status[6], Status::failed);
    EXPECT_EQ(result.errors.at(2), "x is negative");
  }
}

TEST_F(EvaluateTest, ReportsInvalidParameterValueOrMeasure) {
  const Seeds seed({{1, 2}});
  EXPECT_THAT([&] { evaluate(model, {{{"z", 1.0}}}, seed); },
              ThrowsMessage<InputError>(HasSubstr("unknown parameter 'z'")));
  EXPECT_THAT([&] { evaluate(model, {{{"x", 1e3}}}, seed); },
              ThrowsMessage<InputError>(HasSubstr("x must be between")));
  EXPECT_THAT([&] { evaluate(model, {{}}, seed, {"valu"}); },
              ThrowsMessage<InputError>(HasSubstr("did you mean 'value'")));
}

TEST_F(EvaluateTest, ThrowsCancelledInCallingThreadAfterStopRequest) {
  const std::shared_ptr<RunContext> context = make_context("seeds: 2");
  context->stop_source.request_stop();
  EXPECT_THROW(evaluate(context), Cancelled);
}

TEST_F(DispatchTest, StoresResultsFromAllRanksInCorrectCells) {
  const StatusCounts status_counts = run_on_ranks(4, "seeds: 500\nsweep: {x: [1, -1, 2]}");
  EXPECT_EQ(status_counts.to_string(), "1000 done, 500 failed, 0 pending");
  const ResultsFile file(path);
  std::vector<double> values(1500);
  file.read_values(0, 0, values);
  for (Index seed = 1; seed <= 500; ++seed) {
    ASSERT_THAT(std::span(values).subspan(3 * seed - 3, 3),
                ElementsAre(1000 * seed + 1, IsNan(), 1000 * seed + 2));
  }
  EXPECT_EQ(file.read_log().attempts.back().worker_count, 8);
}

TEST_F(DispatchTest, CommitsCompletedRunsAtDeadline) {
  const StatusCounts status_counts =
      run_on_ranks(3, "sweep: {seconds: [0, 0.001, 9000]}", now() + 1500ms);
  EXPECT_EQ(status_counts.to_string(), "2 done, 0 failed, 1 pending");
  EXPECT_EQ(ResultsFile(path).read_log().attempts.back().end_reason, Attempt::EndReason::stopped);
}

TEST_F(DispatchTest, ReusesRanksForConsecutiveStudies) {
  testing::LocalRanks ranks(3, model);
  Cluster cluster(ranks.get_master());
  const std::vector<Index> cells = {9, 0, 4};
  for (const int x : {1, 2}) {
    const auto context = make_context("seeds: 10\nparameters: {x: " + std::to_string(x) + "}");
    const auto workers = cluster.start_workers(context, {}, 1);
    for (int iteration = 0; iteration < 2; ++iteration) {
      EXPECT_THAT(evaluate(*context, cells, *workers, [] { return StopReason::none; }).values[0],
                  ElementsAre(10000 + x, 1000 + x, 5000 + x));
    }
  }
}

TEST_F(DispatchTest, TimesOutOnUnresponsiveRank) {
  testing::LocalRanks ranks(2, model);
  {
    Cluster cluster(ranks.get_master(), 200ms);
    const auto context = make_context("seeds: 2");
    const auto workers = cluster.start_workers(context, {}, 1);
    ranks.suspend_rank(1);
    const Evaluation result =
        evaluate(*context, std::vector<Index>{0, 1}, *workers, [] { return StopReason::none; });
    EXPECT_EQ(result.stop_reason, StopReason::unresponsive_rank);
    EXPECT_THAT(result.status, ElementsAre(Status::done, Status::pending));
    EXPECT_FALSE(cluster.is_responsive());
  }
  ranks.suspend_rank(-1);
  std::string empty_message;
  ranks.get_master().broadcast_bytes(empty_message);
}

// Finds the minimum x whose value exceeds 1,637.5 by bisection, with one run in progress at a time.
class Bisection final : public RunSource, public ResultSink {
 public:
  bool has_work() const override { return !is_waiting_ && !is_finished(); }
  bool is_finished() const override { return search_range.size() == 0; }
  Batch take_batch(Index worker) override {
    is_waiting_ = true;
    return {worker, {{get_midpoint(), get_midpoint() + 1}}, 60s};
  }
  bool complete_batch(const BatchResult& batch_result) override {
    is_waiting_ = false;
    search_range = batch_result.results.values[0][0] > 1637.5
                       ? Range{search_range.begin, get_midpoint()}
                       : Range{get_midpoint() + 1, search_range.end};
    return true;
  }
  void requeue_runs(const ReleasedRuns& /*released_runs*/) override {}
  void add_results(ResultBatch results) override { run_count += results.run_count(); }

  Range search_range = {0, 1000};
  Index run_count = 0;

 private:
  Index get_midpoint() const { return search_range.begin + search_range.size() / 2; }
  bool is_waiting_ = false;
};

TEST_F(DispatchTest, SupportsRunSourceThatDependsOnResults) {
  WorkerPool pool(make_context("sweep: {x: {from: 0, to: 999, step: 1}}"), 2);
  Bisection search;
  dispatch_runs(search, pool, search, [] { return StopReason::none; });
  EXPECT_EQ(search.search_range.begin, 638);
  EXPECT_LE(search.run_count, 10);
}

TEST_F(SpotCheckTest, CoversEveryAxisValueWithMinimumRunCount) {
  const std::string job =
      "seeds: 9\nsweep: {x: {from: 1, to: 700, step: 1}, seconds: [0, 1e-9, 2e-9]}";
  run_on_ranks(1, job);
  Study study = make_sum_study(job);
  const CheckSample sample = choose_runs_to_check(plan_resume(study, *model, {path}));
  std::set<Index> x_rows, seconds_rows;
  for (const CheckedRun& run : sample.covering) {
    x_rows.insert(run.cell / 3 % 700);
    seconds_rows.insert(run.cell % 3);
  }
  EXPECT_EQ(x_rows.size(), 700);
  EXPECT_EQ(seconds_rows.size(), 3);
  EXPECT_EQ(sample.covering.size(), 700);
}

TEST(AttemptPolicy, ReenablesWorkSharingWhenTileFitsTimeLimit) {
  Log log;
  Attempt& last_attempt =
      log.attempts.emplace_back(Attempt{"", "", "", 2, Attempt::EndReason::no_progress});
  last_attempt.duration = 60s;
  EXPECT_FALSE(should_share_work(log, 20, 60s));
  EXPECT_TRUE(should_share_work(log, 20, 1h));
  EXPECT_TRUE(should_share_work(log, 20, no_timeout));
  last_attempt.end_reason = Attempt::EndReason::stopped;
  last_attempt.shared_work = false;
  last_attempt.run_count = 12;  // 10 s per run
  EXPECT_FALSE(should_share_work(log, 20, 60s));
  last_attempt.run_count = 1200;
  EXPECT_TRUE(should_share_work(log, 20, 60s));
}

}  // namespace
}  // namespace lexsweep
