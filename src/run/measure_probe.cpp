#include "run/measure_probe.hpp"

#include <format>

#include "engine/evaluate.hpp"
#include "engine/worker_pool.hpp"
#include "migration/space_merge.hpp"
#include "migration/study_merge.hpp"
#include "results/answers.hpp"
#include "study/recorded_files.hpp"

namespace lexsweep {
namespace {

// Returns the cell in `job` of a finished run of `file`, or 0 if there is none, and sets `trials`.
// With an unfinished run, a measure that only some points record could be mistaken for an added
// one. A run with a mismatch is preferred, since it shows whether its measure is now declared
// unrepeatable.
Index find_finished_run(const ResultsFile& file, const Study& job, Trials& trials) try {
  std::optional<Index> cell;
  const Space space = add_missing_parameters(file.get_study().space, job.defaults);
  const CellMap to_job_cell(space, job.space);
  const auto try_select_cell = [&](Index source_cell) {
    if (cell || !file.get_cells().contains(source_cell) || to_job_cell(source_cell) == absent_index)
      return;
    cell = to_job_cell(source_cell);
    trials = read_trial(file, source_cell, job, *cell);
  };
  for (const Mismatch& mismatch : file.read_log().mismatches) try_select_cell(mismatch.cell);
  file.scan_status([&](Index first_cell, std::span<const Status> status) {
    for (Index index = 0; index < status.size() && !cell; ++index) {
      if (has_values(status[index])) try_select_cell(first_cell + index);
    }
  });
  return cell.value_or(0);
} catch (const InputError&) {
  return 0;  // plan_resume reports how the studies differ
}

}  // namespace

std::expected<Study, StopReason> probe_added_measures(Study job,
                                                      const std::shared_ptr<const Model>& model,
                                                      const Destination& destination,
                                                      TimePoint deadline) {
  if (!job.has_dynamic_schema || destination.overwrite) return job;
  const Path& path = has_results(destination.path) ? destination.path : destination.reuse_path;
  if (path.empty() || !has_results(path)) return job;
  const ResultsFile file(path, ResultsFile::Access::repair);
  const Study& stored_study = file.get_study();
  const bool lists_new_measures = !find_missing_measures(stored_study, job).empty();
  if (stored_study.model != job.model || !stored_study.has_dynamic_schema ||
      stored_study.arrays.empty() ||
      (!lists_new_measures && find_changed_files(stored_study, job).empty())) {
    return job;
  }

  const auto context = std::make_shared<RunContext>(std::make_shared<const Study>(job), model,
                                                    RunOptions{.isolate = true});
  WorkerPool pool(context, 1);
  Trials trials;
  const Index cell = find_finished_run(file, job, trials);
  const Evaluation result =
      evaluate(*context, {&cell, 1}, pool, [&] { return poll_stop_reason(deadline); }, trials);
  if (result.stop_reason != StopReason::none) return std::unexpected(result.stop_reason);
  if (!result.errors.empty()) {
    throw InputError(std::format("the model now fails at {}: {}", job.space.describe_cell(cell),
                                 result.errors.at(0)));
  }
  job = *result.study;
  for (const Measure& measure : get_model_measures(job)) {
    if (!find_measure(stored_study, measure.name)) job.added_measures.push_back(measure.name);
  }
  return job;
}

}  // namespace lexsweep
