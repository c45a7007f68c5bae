// Tests WriteLock, Committer, and the planning and rewriting of a results file.
#include <fcntl.h>
#include <gmock/gmock.h>

#include <fstream>

#include "migration/rewriter.hpp"
#include "results/committer.hpp"
#include "results/status_counts.hpp"
#include "run/sweep.hpp"
#include "support/sum_model.hpp"

namespace lexsweep {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using ::testing::ThrowsMessage;

class ResultsFileTest : public testing::TemporaryDirectoryTest {
 protected:
  ResultsFile prepare_file(const WriteLock& lock, const Study& job,
                           const ModelEdit& edit = {}) const {
    return rewrite_file(
        lock, plan_resume(job, *model, {.path = lock.get_results_path(), .edit = edit}), "job");
  }
  void run_job(const std::string& job, const Path& output) const {
    Communicator communicator;
    Cluster cluster(communicator);
    run_sweep(cluster, make_sum_study(job), model, {}, {{output}});
  }
  ResultsFile merge_files(const std::vector<Path>& source_paths) const {
    return rewrite_file(WriteLock(path),
                        plan_merge(source_paths, path, [](const Study&) { return nullptr; }), "");
  }
  static std::vector<double> read_all_values(const ResultsFile& file) {
    std::vector<double> values(file.get_cells().size());
    file.read_values(0, 0, values);
    return values;
  }
  static ResultBatch make_done_batch(Index cell, double value) {
    return {{{cell, cell + 1}}, {Status::done}, {{value}}, {}, {}};
  }
  void overwrite_lease() const {
    std::ofstream(path.string() + ".lock") << "elsewhere 12 34 other-boot\n";
  }
};

using WriteLockTest = ResultsFileTest;
using CommitterTest = ResultsFileTest;
using RewriteFileTest = ResultsFileTest;

TEST_F(WriteLockTest, RejectsConcurrentWriter) {
  {
    const WriteLock first_lock(path);
    EXPECT_THROW(WriteLock{path}, BusyError);
    first_lock.check_lease();
  }
  WriteLock(path).check_lease();
  EXPECT_TRUE(is_empty(directory));
}

TEST_F(WriteLockTest, AcquiresStaleLeaseOfTerminatedLocalProcess) {
  std::string lease;
  {
    const WriteLock lock(path);
    lease = read_file(path.string() + ".lock", 1);
  }
  // Change the start time in the lease and retain the process id, to simulate id reuse.
  lease.insert(lease.find(' ', lease.find(' ') + 1) + 1, "9");
  write_file(path.string() + ".lock", lease);
  WriteLock(path).check_lease();
}

TEST_F(WriteLockTest, DoesNotRemoveLeaseAcquiredByAnotherProcess) {
  {
    const WriteLock lock(path);
    overwrite_lease();
    EXPECT_THAT([&] { lock.check_lease(); },
                ThrowsMessage<std::runtime_error>(HasSubstr("taken over")));
  }
  EXPECT_TRUE(exists(Path(path.string() + ".lock")));
}

TEST_F(WriteLockTest, RetriesAfterTransientReadError) {
  const WriteLock lock(path);
  // Reading a directory simulates an I/O error: it fails with an error other than ENOENT.
  const Path lease = path.string() + ".lock", moved_lease = directory / "aside";
  rename(lease, moved_lease);
  create_directory(lease);
  const std::jthread restorer_thread([&] {
    std::this_thread::sleep_for(Seconds(0.3));
    ::renameat2(AT_FDCWD, moved_lease.c_str(), AT_FDCWD, lease.c_str(), RENAME_EXCHANGE);
  });
  EXPECT_NO_THROW(lock.check_lease());
}

TEST_F(CommitterTest, WritesValuesBeforeStatus) {
  const WriteLock lock(path);
  ResultsFile file = prepare_file(lock, make_sum_study("seeds: 200"));
  Committer committer(file, lock, {});
  committer.request_flush();
  const ResultsFile reader(path);
  for (Index cell = 0; cell < 200; ++cell) {
    committer.add_results(make_done_batch(cell, 7));
    Status status = Status::pending;
    while (status == Status::pending) reader.read_status(cell, {&status, 1});
    ASSERT_EQ(read_all_values(reader)[cell], 7);
  }
  committer.finish_attempt(
      {.start_time = "", .host = "", .build = "", .end_reason = Attempt::EndReason::complete});
  EXPECT_EQ(reader.read_log().attempts.back().end_reason, Attempt::EndReason::complete);
}

TEST_F(CommitterTest, FlushRequestWakesIdleWriter) {
  // The writer polls every 50 ms. A loaded machine can delay any one wakeup, so the test retries.
  constexpr Seconds max_latency = 25ms;
  const WriteLock lock(path);
  ResultsFile file = prepare_file(lock, make_sum_study("seeds: 100"));
  const ResultsFile reader(path);
  Seconds latency = max_latency;
  for (Index cell = 0; cell < 100 && latency >= max_latency; cell += 2) {
    file.write_log({});
    Committer committer(file, lock, {});
    committer.add_results(
        {{{cell, cell + 2}}, {Status::done, Status::failed}, {{7, NAN}}, {{cell + 1, "error"}}});
    while (read_all_values(reader)[cell] != 7) std::this_thread::sleep_for(1ms);
    const TimePoint start_time = now();
    committer.request_flush();
    // A commit logs the failure before it syncs, so `latency` excludes the disk's.
    while (reader.read_log().failures.empty()) std::this_thread::sleep_for(1ms);
    latency = now() - start_time;
  }
  EXPECT_LT(latency, max_latency);
}

TEST_F(CommitterTest, DoesNotWriteAfterLeaseIsLost) {
  const WriteLock lock(path);
  ResultsFile file = prepare_file(lock, make_sum_study("seeds: 2"));
  Committer committer(file, lock, {});
  // The log entry of this failed run stays buffered until the commit.
  committer.add_results({{{0, 1}}, {Status::failed}, {{5}}, {{0, "broken"}}, {}});
  while (read_all_values(ResultsFile(path))[0] != 5) std::this_thread::yield();
  overwrite_lease();
  const std::string old_contents = read_file(path, 1);
  EXPECT_THROW(committer.finish_attempt({}), std::runtime_error);
  EXPECT_TRUE(read_file(path, 1) == old_contents);
}

TEST_F(CommitterTest, DoesNotModifyReplacedFile) {
  run_job("seeds: [8, 9]", directory / "other.h5");
  const std::string other_contents = read_file(directory / "other.h5", 1);
  for (const bool in_place : {true, false}) {
    remove(path);
    const WriteLock lock(path);
    ResultsFile file = prepare_file(lock, make_sum_study("seeds: 2"));
    Committer committer(file, lock, {});
    in_place ? void(std::ofstream(path) << other_contents) : write_file(path, other_contents);
    committer.add_results(make_done_batch(0, 7));
    EXPECT_THAT([&] { committer.finish_attempt({}); },
                ThrowsMessage<std::runtime_error>(HasSubstr("replaced")));
    EXPECT_TRUE(read_file(path, 1) == other_contents);
  }
}

TEST_F(RewriteFileTest, RemapsRunsToNewCells) {
  run_job("sweep: {x: [1, 3]}", path);
  const ResultsFile extended_file =
      prepare_file(WriteLock(path), make_sum_study("seeds: [0, 1]\nsweep: {x: [2, 3]}"));
  EXPECT_THAT(read_all_values(extended_file),
              ElementsAre(IsNan(), IsNan(), IsNan(), 1001, IsNan(), 1003));
  EXPECT_EQ(count_statuses(extended_file).done, 2);
}

TEST_F(RewriteFileTest, IsSkippedForIdenticalJobOrSubset) {
  run_job("seeds: 2\nsweep: {x: [1, 3]}", path);
  for (const char* text :
       {"seeds: 2\nsweep: {x: [1, 3]}", "parameters: {x: 3}", "sweep: {x: [3.0000000000000004]}"}) {
    Study job = make_sum_study(text);
    EXPECT_FALSE(plan_resume(job, *model, {path}).needs_rewrite) << text;
  }
}

TEST_F(RewriteFileTest, ResetsOnlySelectedRunsOncePerSubmission) {
  run_job("seeds: 2\nsweep: {x: [1, 3]}", path);
  Study job = make_sum_study("seeds: 2\nsweep: {x: [1, 3]}");
  const ModelEdit redo = {.redo = {"x=3"}, .submission = "12"};
  EXPECT_THAT(read_all_values(prepare_file(WriteLock(path), job, redo)),
              ElementsAre(1001, IsNan(), 2001, IsNan()));
  EXPECT_FALSE(plan_resume(job, *model, {.path = path, .edit = redo}).needs_rewrite);
  EXPECT_TRUE(
      plan_resume(job, *model, {.path = path, .edit = {.redo = {"x=3"}, .submission = "13"}})
          .needs_rewrite);
}

TEST_F(RewriteFileTest, AddsAxisForNewModelParameter) {
  Study old_study = make_sum_study("");
  std::erase_if(old_study.space.fixed, [](const Setting& setting) { return setting.name == "x"; });
  old_study.defaults.clear();
  {
    const WriteLock lock(path);
    const ResultsFile file = rewrite_file(lock, {std::make_shared<Study>(old_study)}, "");
    file.write_values(make_done_batch(0, 1000));
    file.write_status(make_done_batch(0, 1000));
  }
  EXPECT_THAT(read_all_values(prepare_file(WriteLock(path), make_sum_study("sweep: {x: [0, 5]}"))),
              ElementsAre(1000, IsNan()));
}

TEST_F(RewriteFileTest, InputFromEarlierReaderIsAnUnrecordedDependency) {
  Study job = make_sum_study("");
  job.inputs = {{"corpus.txt", "contents"}};
  for (const int reader_version : {job.reader_version, job.reader_version - 1}) {
    const auto stored_study = std::make_shared<Study>(job);
    stored_study->reader_version = reader_version;
    --stored_study->revision;  // requires a rewrite
    const Path stored_path = directory / std::format("reader-{}.h5", reader_version);
    rewrite_file(WriteLock(stored_path), {stored_study}, "");
    EXPECT_EQ(plan_resume(job, *model, {stored_path}).has_unrecorded_dependencies,
              reader_version < job.reader_version);
  }
}

TEST_F(RewriteFileTest, MergesConsistentFilesAndRejectsConflictingValues) {
  run_job("seeds: [1, 2]", directory / "a.h5");
  run_job("seeds: [2, 3]", directory / "b.h5");
  EXPECT_THAT(read_all_values(merge_files({directory / "a.h5", directory / "b.h5"})),
              ElementsAre(1000, 2000, 3000));
  model = std::make_shared<testing::SumModel>(0.5);
  run_job("seeds: [3, 4]", directory / "c.h5");
  const std::string old_contents = read_file(path, 1);
  EXPECT_THAT([&] { merge_files({directory / "c.h5"}); },
              ThrowsMessage<InputError>(HasSubstr("disagree about value at seed=3")));
  EXPECT_TRUE(read_file(path, 1) == old_contents);
  EXPECT_THAT(find_siblings_with_suffix(path, "."), ElementsAre());
}

}  // namespace
}  // namespace lexsweep
