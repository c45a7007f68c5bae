// Tests the tables and reports of the commands that read a results file.
#include <gmock/gmock.h>

#include <sstream>

#include "query/export.hpp"
#include "query/extract.hpp"
#include "query/model_listing.hpp"
#include "query/plan_report.hpp"
#include "query/replay.hpp"
#include "query/status.hpp"
#include "query/summary.hpp"
#include "run/sweep.hpp"
#include "support/sum_model.hpp"

namespace lexsweep {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::ThrowsMessage;

class QueryTest : public testing::TemporaryDirectoryTest {
 protected:
  // The two runs at x = -1 fail.
  QueryTest() {
    Communicator communicator;
    Cluster cluster(communicator);
    run_sweep(cluster, make_sum_study("seeds: 2\nsweep: {x: [0.5, -1, 2]}"), model, {}, {{path}});
  }

  std::ostringstream output;
};

TEST_F(QueryTest, ExportWritesOneRowForEachFinishedRun) {
  write_export_table(ResultsFile(path), {}, {}, output);
  EXPECT_EQ(output.str(), "seed,x,value\n1,0.5,1000.5\n1,2,1002\n2,0.5,2000.5\n2,2,2002\n");
}

TEST_F(QueryTest, ExportAppliesConditions) {
  write_export_table(ResultsFile(path), {"value"}, {"x=2", "seed=2"}, output);
  EXPECT_EQ(output.str(), "seed,x,value\n2,2,2002\n");
}

TEST_F(QueryTest, ExportThrowsIfTheStreamFails) {
  output.setstate(std::ios::badbit);
  EXPECT_THROW(write_export_table(ResultsFile(path), {}, {}, output), std::system_error);
}

TEST_F(QueryTest, SummaryAveragesOverSeeds) {
  write_summary_table(ResultsFile(path), {{}, {"x=2"}}, output);
  EXPECT_THAT(output.str(), HasSubstr("\n2,value,2,1502,"));
}

TEST_F(QueryTest, StatusCountsRunsAndListsFailures) {
  const std::string status = describe_status(StudyState(path));
  EXPECT_THAT(status, HasSubstr("runs: 6\ndone: 4\nfailed: 2\npending: 0\n"));
  EXPECT_THAT(status, HasSubstr("seed=2 x=-1: x is negative"));
}

TEST_F(QueryTest, ReplayThrowsOnValueMismatch) {
  replay_runs(ResultsFile(path), model, {{"x=2"}}, output);
  EXPECT_THAT(
      [&] {
        replay_runs(ResultsFile(path), std::make_shared<testing::SumModel>(1), {{"x=2"}}, output);
      },
      ThrowsMessage<std::runtime_error>(HasSubstr("seed=1 x=2: the replay's value differs")));
}

TEST_F(QueryTest, PlanReportCountsReusedRuns) {
  const Job job = testing::parse_job_text(model, "model: sum\nseeds: 2\nsweep: {x: [2]}");
  std::map<std::string, std::string> lines;
  const PlanTotals totals = report_plan(
      job, plan_resume(job.study, *model, {path}), path, 1,
      [&](std::string_view label, std::string_view text) { lines.emplace(label, text); });
  EXPECT_EQ(totals.run_count, 2);
  EXPECT_EQ(totals.reused_count, 2);
  EXPECT_THAT(lines, Contains(Pair("to compute", "0")));
  EXPECT_THAT(lines, Contains(Pair("seeds", "2 (from 1 to 2)")));
}

TEST_F(QueryTest, ExtractWritesEquivalentJobAndRequiresEmptyDirectory) {
  const Path job_path = directory / "extracted" / "job.yaml";
  EXPECT_THAT(extract_files(ResultsFile(path), job_path.parent_path()), Contains(job_path));
  EXPECT_EQ(testing::parse_job_text(model, read_file(job_path, 1)).study.space,
            ResultsFile(path).get_study().space);
  EXPECT_THROW(extract_files(ResultsFile(path), job_path.parent_path()), InputError);
}

TEST(ModelListing, WritesLargeBoundsWithoutAnExponent) {
  std::ostringstream output;
  write_model_markdown(testing::SumModel().describe(), output);
  EXPECT_THAT(output.str(), HasSubstr("| `seconds` | 0 | 0 to 100000 |"));
}

}  // namespace
}  // namespace lexsweep
