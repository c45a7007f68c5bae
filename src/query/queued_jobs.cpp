#include "query/queued_jobs.hpp"

#include <format>
#include <set>

#include "base/digest.hpp"
#include "base/log.hpp"
#include "lexsweep/text.hpp"
#include "migration/cell_map.hpp"
#include "migration/study_merge.hpp"
#include "slurm/submissions.hpp"
#include "study/recorded_files.hpp"

namespace lexsweep {
namespace {

constexpr std::size_t max_record_megabytes = 1 << 14;

// Returns `job` with a digest in place of each file.
Study replace_files_with_digests(Study job) {
  for (Inputs::Files* files : {&job.inputs, &job.model_files}) {
    for (auto& [name, contents] : *files) contents = compute_digest(contents);
  }
  job.job = {};
  job.model_snapshot.clear();
  return job;
}

bool includes_submitted_job(const Study& job, const ModelEdit& edit, const Path& directory) try {
  const Study earlier_job = deserialize_study(read_file(directory / "study", max_record_megabytes));
  const std::string earlier_redo = read_file(directory / "redo", max_record_megabytes);
  const Study merged = merge_studies(earlier_job, job);
  return contains_space(job.space, merged.space) && merged.arrays.size() == job.arrays.size() &&
         merged.named_measures.size() == job.named_measures.size() &&
         earlier_job.precision == job.precision && earlier_job.search == job.search &&
         (earlier_job.claim_set.claims.empty() || !job.claim_set.claims.empty()) &&
         (edit.has_option() || find_changed_files(earlier_job, job).empty()) &&
         (earlier_redo.empty() || earlier_redo == join(edit.redo, "\n"));
} catch (const std::runtime_error&) {
  return false;  // it is a different study, or its record is unreadable
}

}  // namespace

void record_submitted_job(const Study& job, const ModelEdit& edit, const Path& directory) {
  write_file(directory / "study", serialize_study(replace_files_with_digests(job)));
  write_file(directory / "redo", join(edit.redo, "\n"));
}

void coordinate_with_queued_jobs(const Study& job, const ModelEdit& edit, const Path& results_path,
                                 SlurmSettings& settings) {
  const slurm::Submissions submissions(results_path);
  const auto queued_jobs = submissions.find_queued_jobs().value_or({});
  if (queued_jobs.empty()) return;
  const Study digested_job = replace_files_with_digests(job);
  for (const auto& [id, directory] : submissions.list_directories()) {
    if (queued_jobs.contains(id) && includes_submitted_job(digested_job, edit, directory))
      settings.superseded_ids.push_back(id);
  }
  if (!settings.superseded_ids.empty())
    log_info(std::format("When this job starts, it takes over from job {}.",
                         join(settings.superseded_ids, ", ")));
  std::set<std::string> awaited_ids;
  for (const auto& [id, queued_job] : queued_jobs) {
    if (!std::ranges::contains(settings.superseded_ids, id)) awaited_ids.insert(queued_job.id);
  }
  if (awaited_ids.empty() || settings.options.contains("dependency")) return;
  settings.set_option("dependency", "afterany:" + join(awaited_ids, ":"));
  log_info(std::format("This job waits for job {}, which has other work for the same file.",
                       join(awaited_ids, ", ")));
}

}  // namespace lexsweep
