// Tests FileWriter, the final result sink of a sweep, and the roles of the stored arrays.
#include "run/sinks/file_writer.hpp"

#include <gmock/gmock.h>

#include "migration/rewriter.hpp"
#include "results/status_counts.hpp"
#include "support/sum_model.hpp"

namespace lexsweep {
namespace {

using ::testing::ElementsAre;
using ::testing::IsNan;

class FileWriterTest : public testing::TemporaryDirectoryTest {
 protected:
  std::shared_ptr<const Study> add_measure(const Study& study, const std::string& name) const {
    const auto extended_study = std::make_shared<Study>(study);
    std::vector<Measure> measures = get_top_level_measures(study);
    measures.push_back({name, ""});
    set_measures(*extended_study, measures, "");
    return extended_study;
  }

  const WriteLock lock{path};
  ResultsFile file =
      rewrite_file(lock, plan_resume(make_sum_study("seeds: 3"), *model, {path}), "");
  const std::shared_ptr<const Study> schema = file.get_shared_study();
  std::optional<FileWriter> writer{std::in_place, file,   lock,
                                   Attempt(),     schema, [] { return std::vector<Index>(); }};
};

TEST_F(FileWriterTest, StoresEachBatchWithMostRecentSchema) {
  const auto second_schema = add_measure(*schema, "second");
  writer->add_results({{{0, 1}}, {Status::done}, {{1}}, {}});
  writer->set_schema(second_schema);
  writer->add_results({{{1, 2}}, {Status::done}, {{2}, {20}}, {}});
  writer->set_schema(add_measure(*second_schema, "third"));
  writer->add_results({{{2, 3}}, {Status::done}, {{3}, {30}, {300}}, {}});
  writer->finish_attempt({});
  const ResultsFile stored_file(path);
  EXPECT_THAT(stored_file.read_runs({{0, 3}}),
              ElementsAre(ElementsAre(1, 2, 3), ElementsAre(IsNan(), 20, 30),
                          ElementsAre(IsNan(), IsNan(), 300)));
  EXPECT_EQ(count_statuses(stored_file).done, 3);
}

TEST_F(FileWriterTest, FinishThrowsAfterFailedRewriteAndPreservesEarlierRuns) {
  writer->add_results({{{0, 1}}, {Status::done}, {{1}}, {}});
  writer->set_schema(add_measure(*schema, "status"));  // HDF5 rejects the duplicate name
  writer->add_results({{{1, 2}}, {Status::done}, {{2}, {20}}, {}});
  EXPECT_THROW(writer->finish_attempt({}), std::runtime_error);
  const ResultsFile stored_file(path);
  EXPECT_THAT(stored_file.read_runs({{0, 3}}), ElementsAre(ElementsAre(1, IsNan(), IsNan())));
  EXPECT_EQ(count_statuses(stored_file).done, 1);
}

TEST_F(FileWriterTest, DestructorCommitsBatchesQueuedDuringRewrite) {
  writer->set_schema(add_measure(*schema, "second"));
  writer->add_results({{{1, 2}}, {Status::done}, {{2}, {20}}, {}});
  writer.reset();
  const ResultsFile stored_file(path);
  EXPECT_THAT(stored_file.read_runs({{0, 3}}),
              ElementsAre(ElementsAre(IsNan(), 2, IsNan()), ElementsAre(IsNan(), 20, IsNan())));
  EXPECT_EQ(count_statuses(stored_file).done, 1);
}

TEST(StoredArrays, SerializationPreservesRolesAndParents) {
  Study study;
  study.derived_measures = {{"double", "2 * curve"}};
  set_measures(study,
               {{.name = "curve", .help = "", .shape = Measure::Shape::series, .ends_early = true},
                {"double", ""}},
               "step");
  EXPECT_EQ(study.arrays[study.arrays[0].last_value_array].role, ArrayRole::last_value);
  EXPECT_EQ(study.arrays[study.arrays[0].last_step_array].parent, 0);
  EXPECT_EQ(study.arrays.back().role, ArrayRole::derived_measure);
  EXPECT_EQ(deserialize_study(serialize_study(study)).arrays, study.arrays);
}

}  // namespace
}  // namespace lexsweep
