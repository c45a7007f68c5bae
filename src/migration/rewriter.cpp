#include "migration/rewriter.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <format>

#include "base/version.hpp"
#include "migration/search_merge.hpp"
#include "results/answers.hpp"
#include "results/provenance.hpp"
#include "results/user_objects.hpp"
#include "study/formula_evaluator.hpp"
#include "study/measure_types.hpp"
#include "study/value_comparator.hpp"

namespace lexsweep {
namespace {

constexpr std::string_view temporary_file_suffix = ".lexsweep-draft.";

// Copies the plan's sources into the temporary file. A run that is finished in several sources is
// copied once, and compared with the others.
class RunCopier {
 public:
  RunCopier(const MigrationPlan& plan, ResultsFile& temporary_file)
      : plan_(plan),
        temporary_file_(temporary_file),
        copied_statuses_(plan.sources.size() > 1 ? temporary_file.get_cells().size() : 0) {}

  void copy_sources() {
    write_requested_cells();
    Log log;
    SearchAnswers answers;
    for (const Source& source : plan_.sources) {
      const SourceReader reader(source, *plan_.study);
      source.file.scan_status(
          [&](Index first_cell, std::span<const Status> status) {
            copy_block(source, reader, first_cell, status);
          },
          ceil_div(Index{8} << 20, std::max(temporary_file_.get_study().get_bytes_per_run(),
                                            source.study->get_bytes_per_run())));
      copy_log(source, reader, log);
      collect_answers(source, reader, answers);
    }
    temporary_file_.write_answer_records(answers);
    if (!plan_.sources.empty())
      temporary_file_.write_costs(read_costs(plan_.sources, plan_.study->space));
    std::ranges::stable_sort(log.attempts, {}, &Attempt::start_time);
    std::ranges::stable_sort(log.edits, {}, &ModelEdit::time);
    std::ranges::stable_sort(log.environments, {}, &Environment::first_used);
    if (plan_.edit) log.edits.push_back(*plan_.edit);
    if (!plan_.sources.empty() || plan_.edit) temporary_file_.write_log(log);
  }

 private:
  struct RunList {
    std::vector<Index> source_cells;
    ResultBatch batch;
  };

  void write_requested_cells() const {
    constexpr Index block_size = 1 << 20;
    for (Index first_cell = 0; first_cell < plan_.requested_cells.size();
         first_cell += block_size) {
      ResultBatch status_updates;
      status_updates.cells = {
          {first_cell, std::min<Index>(first_cell + block_size, plan_.requested_cells.size())}};
      for_each_index(status_updates.cells, [&](Index cell) {
        status_updates.status.push_back(plan_.requested_cells[cell] != 0 ? Status::pending
                                                                         : Status::unrequested);
      });
      temporary_file_.write_status(status_updates);
    }
  }

  void copy_block(const Source& source, const SourceReader& reader, Index first_cell,
                  std::span<const Status> status) {
    RunList new_runs, duplicate_runs;
    for (Index index = 0; index < status.size(); ++index) {
      if (!has_executed(status[index])) continue;
      const Index cell = reader.get_target_cell(first_cell + index);
      if (!temporary_file_.get_cells().contains(cell)) continue;
      const Status source_status =
          status[index] == Status::done && reader.is_partial() ? Status::partial : status[index];
      Status default_status = Status::pending;
      Status& copied_status = copied_statuses_.empty()
                                  ? default_status
                                  : copied_statuses_[cell - temporary_file_.get_cells().begin];
      const auto append_run = [&](RunList& runs) {
        runs.source_cells.push_back(first_cell + index);
        append_range(runs.batch.cells, {cell, cell + 1});
        runs.batch.status.push_back(source_status);
      };
      if (has_values(copied_status) && has_values(source_status)) append_run(duplicate_runs);
      // Across sources, done takes precedence over partial, and partial over failed.
      if (has_values(copied_status) &&
          (copied_status == Status::done || source_status != Status::done))
        continue;
      append_run(new_runs);
      copied_status = source_status;
    }
    new_runs.batch.values = reader.read_runs(new_runs.source_cells);
    if (!duplicate_runs.source_cells.empty())
      check_runs_agree(source, duplicate_runs.batch.cells,
                       reader.read_runs(duplicate_runs.source_cells));
    formulas_.evaluate_batch(new_runs.batch);
    if (const auto violation = bounds_.find_violation(new_runs.batch)) throw InputError(*violation);
    temporary_file_.write_values(new_runs.batch);
    temporary_file_.write_status(new_runs.batch);
  }

  void check_runs_agree(const Source& source, const Ranges& cells,
                        const ArrayValues& values) const {
    const ArrayValues copied = temporary_file_.read_runs(cells);
    Index run = 0;
    for_each_index(cells, [&](Index cell) {
      const StringList changed_measures =
          comparator_.find_changed_measures({copied, run}, {values, run});
      if (!changed_measures.empty()) throw_conflict_error(source, changed_measures.front(), cell);
      ++run;
    });
  }

  [[noreturn]] void throw_conflict_error(const Source& source, const std::string& measure,
                                         Index cell) const {
    const auto other_source = std::ranges::find_if(plan_.sources, [&](const Source& candidate) {
      bool has_run = false;
      SourceReader(candidate, *plan_.study)
          .for_each_finished_run([&](Index /*source_cell*/, Index finished_cell) {
            has_run |= finished_cell == cell;
          });
      return has_run;
    });
    throw InputError(std::format(
        "'{}' and '{}' disagree about {} at {}, so they probably come from different versions "
        "of the model. Delete or omit the outdated file. If the seed does not determine this "
        "measure, declare it as not repeatable",
        other_source->file.get_path().string(), source.file.get_path().string(), measure,
        temporary_file_.get_study().space.describe_cell(cell)));
  }

  // Retains the most advanced answer of each search: a finished one, or else the one with the most
  // evaluations.
  void collect_answers(const Source& source, const SourceReader& reader,
                       SearchAnswers& answers) const {
    for (auto& [search, answer] : read_answers(source.file)) {
      const Index cell = reader.get_target_cell(search * source.study->space.axes.back().size());
      if (cell == absent_index) continue;
      if (has_larger_budget(*plan_.study, *source.study)) {
        answer.is_finished = false;
        answer.check_row.reset();
      }
      SearchAnswer& best_answer = answers[cell / plan_.study->space.axes.back().size()];
      if (std::pair(answer.is_finished, answer.evaluation_count) >
          std::pair(best_answer.is_finished, best_answer.evaluation_count))
        best_answer = std::move(answer);
    }
  }

  void copy_log(const Source& source, const SourceReader& reader, Log& log) const {
    const Log source_log = source.file.read_log();
    const auto append_unique = [](auto& target, const auto& items) {
      for (const auto& item : items) {
        if (!std::ranges::contains(target, item)) target.push_back(item);
      }
    };
    if (source.is_extension) log.point_shard = source_log.point_shard;
    append_unique(log.attempts, source_log.attempts);
    append_unique(log.edits, source_log.edits);
    append_unique(log.mismatches, read_mismatches(source, *plan_.study));
    std::erase_if(log.mismatches, [&](const Mismatch& mismatch) {
      return !temporary_file_.get_cells().contains(mismatch.cell);
    });
    for (const Environment& environment : source_log.environments) log.add_entry(environment);
    for (const Index source_cell : source_log.cancelled_cells) {
      if (source.file.get_cells().contains(source_cell) &&
          temporary_file_.get_cells().contains(reader.get_target_cell(source_cell)))
        append_unique(log.cancelled_cells, std::array{reader.get_target_cell(source_cell)});
    }
    for (Failure failure : source_log.failures) {
      if (!source.file.get_cells().contains(failure.cell)) continue;
      failure.cell = reader.get_target_cell(failure.cell);
      if (temporary_file_.get_cells().contains(failure.cell)) log.add_entry(std::move(failure));
    }
  }

  const MigrationPlan& plan_;
  ResultsFile& temporary_file_;
  FormulaEvaluator formulas_{*plan_.study};
  const ValueComparator comparator_{*plan_.study};
  const BoundsChecker bounds_{*plan_.study};
  std::vector<Status> copied_statuses_;  // empty unless there are several sources
};

// Creates `path` with mode 0600, since a source may be readable only by its owner.
void create_private_file(const Path& path) {
  if (!FileDescriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)))
    throw_system_error("create", path);
}

// Sets the permissions of `temporary_file`. A new file gets only the read permissions that every
// source has. A replacement inherits the old file's mode and group, and loses group access if chown
// fails.
void inherit_permissions(const Path& temporary_file, const WriteLock& lock,
                         const MigrationPlan& plan) {
  using std::filesystem::perms;
  // The lease was created with the user's umask, or the directory's default ACL.
  perms mode = status(lock.get_lease_path()).permissions();
  for (const Source& source : plan.sources) {
    if (std::error_code ignored_error; exists(source.file.get_path(), ignored_error))
      mode &= status(source.file.get_path()).permissions() | perms::owner_all | perms::group_write |
              perms::others_write;
  }
  if ((mode & perms::group_read) == perms::none) mode &= ~perms::group_all;
  if ((mode & perms::others_read) == perms::none) mode &= ~perms::others_all;
  if (struct stat old_stat = {}; ::stat(lock.get_results_path().c_str(), &old_stat) == 0) {
    mode = static_cast<perms>(old_stat.st_mode) & perms::all;
    struct stat new_stat = {};
    const bool has_same_group =
        ::stat(temporary_file.c_str(), &new_stat) == 0 && new_stat.st_gid == old_stat.st_gid;
    if (!has_same_group && ::chown(temporary_file.c_str(), -1, old_stat.st_gid) != 0)
      mode &= ~perms::group_all;
  }
  permissions(temporary_file, mode);
}

}  // namespace

ResultsFile rewrite_file(const WriteLock& lock, const MigrationPlan& plan,
                         std::string_view location) {
  const Path& results_path = lock.get_results_path();
  const Path temporary_file = std::format("{}{}{}.{}", results_path.string(), temporary_file_suffix,
                                          get_host_name(), ::getpid());
  // Only the lease owner creates temporary files, so any existing one is from a killed writer.
  for (const Path& stale_file : find_siblings_with_suffix(results_path, temporary_file_suffix))
    std::filesystem::remove(stale_file);
  const StoragePlan storage_plan = plan.get_storage_plan();
  check_disk_space(results_path, storage_plan.file_bytes, location);
  const bool had_results = has_results(results_path);
  try {
    create_private_file(temporary_file);
    create_layout(temporary_file, *plan.study, plan.shard, storage_plan);
    if (plan.continues_file) copy_user_objects(plan.sources.front().file, temporary_file);
    ResultsFile file(temporary_file, ResultsFile::Access::temporary);
    RunCopier(plan, file).copy_sources();
    file.sync();
    inherit_permissions(temporary_file, lock, plan);
    lock.check_lease();
    if (plan.continues_file) plan.sources.front().file.check_file_unchanged();
    if (has_results(results_path) && (!had_results || !is_results_file(results_path)))
      throw std::runtime_error("another program wrote it concurrently");
    rename_durably(temporary_file, results_path);
    file.reopen_for_writing(results_path);
    return file;
  } catch (const InputError&) {
    ::unlink(temporary_file.c_str());
    throw;
  } catch (const std::exception& error) {
    ::unlink(temporary_file.c_str());
    throw std::runtime_error(
        std::format("cannot create '{}': {}", results_path.string(), error.what()));
  }
}

void check_disk_space(const Path& results_path, double required_bytes, std::string_view location) {
  std::error_code error;
  auto disk = std::filesystem::space(absolute(results_path).parent_path(), error);
  if (error || disk.capacity == 0) return;
  if (required_bytes > static_cast<double>(disk.capacity)) {
    throw InputError(
        std::format("{}: the sweep is too large to store: it needs {}, and the disk's capacity is "
                    "{}; use 'measures' and 'record' to store fewer values",
                    location, format_byte_size(required_bytes),
                    format_byte_size(static_cast<double>(disk.capacity))));
  }
  // Count stale temporary files as free space, since rewrite_file removes them.
  for (const Path& temporary_file :
       find_siblings_with_suffix(results_path, temporary_file_suffix)) {
    if (const auto size = file_size(temporary_file, error); !error) disk.available += size;
  }
  if (required_bytes > static_cast<double>(disk.available)) {
    throw std::runtime_error(std::format(
        "no space left on the disk for '{}': it needs {}, and {} is free", results_path.string(),
        format_byte_size(required_bytes), format_byte_size(static_cast<double>(disk.available))));
  }
}

}  // namespace lexsweep
