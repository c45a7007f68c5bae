#include "migration/edits.hpp"

#include <format>

#include "base/clock.hpp"
#include "base/source_location.hpp"
#include "migration/search_merge.hpp"
#include "migration/space_merge.hpp"
#include "migration/study_merge.hpp"
#include "results/status_counts.hpp"
#include "study/recorded_files.hpp"
#include "study/selection.hpp"

namespace lexsweep {
namespace {

// Counts the finished runs of `file` that satisfy `is_selected` and lie outside `job_space`.
Index count_finished_outside_job(const Space& job_space, const ResultsFile& file,
                                 const Space& space,
                                 const std::function<bool(Index)>& is_selected) {
  const CellMap to_job_cell(space, job_space);
  Index outside_count = 0;
  file.scan_status([&](Index cell, std::span<const Status> block) {
    for (const Status status : block) {
      if (has_values(status) && to_job_cell(cell) == absent_index && is_selected(cell))
        ++outside_count;
      ++cell;
    }
  });
  return outside_count;
}

// Returns whether an earlier attempt of the same submission has applied `edit` to `source`.
bool is_already_applied(const ModelEdit& edit, const Source& source) {
  return !edit.submission.empty() && std::ranges::contains(source.file.read_log().edits,
                                                           edit.submission, &ModelEdit::submission);
}

void check_job_has_redone_runs(const Study& job, const Source& source) {
  const Index outside_count =
      count_finished_outside_job(job.space, source.file, source.study->space, source.is_redone);
  if (outside_count == 0) return;
  throw InputError(std::format(
      "--redo also selects {} runs of '{}' that this job does not request, so they would be "
      "discarded and not recomputed. Add the file's other seeds and values to the job",
      outside_count, source.file.get_path().string()));
}

}  // namespace

std::string get_discard_advice(const Path& path, const Destination& destination) {
  if (path == destination.path) return "discard its runs with --overwrite";
  return path == destination.reuse_path && destination.shard.is_unsharded() ? "omit --reuse"
                                                                            : "delete it";
}

bool has_all_finished_runs(const Space& job_space, const Study& job, const ResultsFile& file) try {
  const Space space = add_missing_parameters(file.get_study().space, job.defaults);
  return count_finished_outside_job(job_space, file, space, [](Index /*cell*/) { return true; }) ==
         0;
} catch (const InputError&) {
  return false;
}

void check_edits(const ResultsFile& file, const Study& job, const Destination& destination) {
  const Study& study = file.get_study();
  const StringList changed_paths = find_changed_files(study, job);
  if (changed_paths.empty() || destination.edit.has_option() || study.model != job.model ||
      study.model_version != job.model_version ||
      count_statuses(file).get_count_with_values() == 0) {
    return;
  }
  // With added measures, every finished run is repeated and compared, which verifies the edit.
  if (!find_missing_measures(study, job).empty() && has_all_finished_runs(job.space, job, file))
    return;
  throw InputError(std::format(
      "{} {} changed since '{}' was written, so new runs might not match its old ones. To "
      "continue:\n"
      "  add --keep if the edit changes no result, as with a comment or a new parameter;\n"
      "  add --redo AXIS=VALUE if it changes only those runs, to compute them again;\n"
      "  or choose another file with -o, or {}",
      format_quoted_list(changed_paths), changed_paths.size() == 1 ? "has" : "have",
      file.get_path().string(), get_discard_advice(file.get_path(), destination)));
}

void select_redone_runs(MigrationPlan& plan, const ModelEdit& edit) {
  if (edit.redo.empty()) return;
  const std::shared_ptr<const Study> merged_study = plan.merged_study;
  const auto selection = SourceLocation("--redo").with_location(
      [&] { return std::make_shared<Selection>(*merged_study, StringList(), edit.redo); });
  if (!selection->get_selected_steps().is_unfiltered() || selection->has_label_filter())
    throw InputError("--redo accepts only axes and seeds, since it recomputes entire runs");
  check_redoes_entire_searches(*plan.job, edit.redo);
  for (Source& source : plan.sources) {
    if (is_already_applied(edit, source)) continue;
    source.is_redone = [merged_study, selection, study = source.study,
                        map = CellMap(source.study->space, merged_study->space)](Index cell) {
      return selection->has_cell(map(cell));
    };
    check_job_has_redone_runs(*plan.job, source);
  }
}

void record_edits(MigrationPlan& plan, ModelEdit edit) {
  const Study& job = *plan.job;
  bool has_effect = false;
  for (const Source& source : plan.sources) {
    edit.changed_files = merge_names(edit.changed_files, find_changed_files(*source.study, job));
    for (const auto& file : job.model_files)
      plan.has_unrecorded_dependencies |= !source.study->model_files.contains(file.first);
    plan.has_unrecorded_dependencies |=
        source.study->reader_version < job.reader_version && !job.inputs.empty();
    plan.has_earlier_revision |= source.study->revision < job.revision;
    has_effect |= source.is_redone || !edit.changed_files.empty();
  }
  edit.time = get_utc_timestamp();
  // Log the edit even without sources, so that later attempts of the submission skip --redo.
  if (edit.has_option() && (has_effect || !edit.submission.empty())) plan.edit = std::move(edit);
}

}  // namespace lexsweep
