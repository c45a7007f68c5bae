#include "migration/plan.hpp"

#include <algorithm>
#include <format>

#include "base/source_location.hpp"
#include "migration/claim_merge.hpp"
#include "migration/edits.hpp"
#include "migration/job_counts.hpp"
#include "migration/planner.hpp"
#include "migration/requested_cells.hpp"
#include "migration/search_merge.hpp"
#include "migration/study_merge.hpp"
#include "results/status_counts.hpp"
#include "search/sampler.hpp"
#include "study/derived.hpp"

namespace lexsweep {
namespace {

// Returns whether `file` has failed runs of the job's model and no values. A corrected job may
// replace such a file.
bool has_only_failures(const ResultsFile& file, const Study& job) {
  const StatusCounts counts = count_statuses(file);
  return counts.get_count_with_values() == 0 && counts.failed > 0 &&
         file.get_study().model == job.model;
}

// Removes from `job` the measures that an upgrade added to a built-in model, unless the job lists
// or uses them. Otherwise the upgrade would repeat every finished run.
void omit_upgrade_measures(const Study& file, Study& job) {
  if (!job.model_files.empty() || job.has_dynamic_schema || !job.named_measures.empty() ||
      !file.named_measures.empty() || file.model != job.model) {
    return;
  }
  std::vector<Measure> retained_measures = get_top_level_measures(job);
  const StringList used_measures = get_used_measures(job);
  std::erase_if(retained_measures, [&](const Measure& measure) {
    return !find_measure(file, measure.name) && !job.is_computed_array(measure.name) &&
           !find_name_index(measure.name, used_measures);
  });
  set_measures(job, retained_measures, std::string(job.series.name));
  if (job.series.name.empty()) job.series = file.series;
}

// Replaces an input path in `job` with the path stored in `file`, if the contents and extension are
// equal.
void resolve_moved_inputs(const Study& file, Study& job) {
  for (Setting& setting : job.space.fixed) {
    const auto* new_path = std::get_if<std::string>(&setting.value);
    const auto* old_path = std::get_if<std::string>(file.space.find_fixed_value(setting.name));
    if (new_path != nullptr && old_path != nullptr && job.inputs.contains(*new_path) &&
        file.inputs.contains(*old_path) && job.inputs.at(*new_path) == file.inputs.at(*old_path) &&
        Path(*new_path).extension() == Path(*old_path).extension()) {
      job.inputs.emplace(*old_path, job.inputs.at(*new_path));
      setting.value = *old_path;
    }
  }
}

Study adapt_job(Study job, const Study& stored) {
  resolve_moved_inputs(stored, job);
  omit_upgrade_measures(stored, job);
  return job;
}

// Marks the earlier jobs as superseded if `job` alone reproduces `merged`.
void mark_superseded_jobs(Study& merged, const Study& job) {
  if (merged.space.seeds != job.space.seeds ||
      merged.space.point_count() != job.space.point_count() ||
      merged.derived_measures.size() != job.derived_measures.size() ||
      merged.named_measures.size() != job.named_measures.size() ||
      merged.sampling == Sampling::sequential || merged.search != job.search)
    return;
  for (JobRecord& earlier_job : merged.earlier_jobs) {
    earlier_job.is_superseded = true;
    earlier_job.tables.clear();
  }
}

std::string describe_shard(Shard shard) {
  return shard.is_unsharded() ? "an unsharded study" : "shard " + shard.to_string();
}

class ResumePlanner {
 public:
  ResumePlanner(const Study& job, const Model& model, const Destination& destination)
      : original_job_(job), model_(model), destination_(destination), planner_(&model) {}

  MigrationPlan make_plan() && {
    const Path& path = destination_.path;
    plan_.shard = destination_.shard;
    // Open the shards first, so that no run is missed if a concurrent merge moves runs from them to
    // the unsharded file.
    std::vector<ResultsFile> shards = open_array_shards();
    if (has_results(path))
      destination_.overwrite ? check_can_overwrite() : add_destination_source();
    const Path& reuse_path = destination_.reuse_path;
    if (!reuse_path.empty() && has_results(reuse_path)) add_source(ResultsFile(reuse_path));
    const bool has_unsharded_source = !plan_.sources.empty();
    for (ResultsFile& shard : shards) add_array_shard(std::move(shard), has_unsharded_source);

    if (plan_.sources.empty()) set_job(original_job_);
    choose_studies();
    check_larger_budget();
    select_redone_runs(plan_, destination_.edit);
    decide_rewrite();
    return std::move(planner_).finish_plan();
  }

  MigrationPlan make_read_only_plan() && {
    ResultsFile file(destination_.path);
    Study job = adapt_job(original_job_, file.get_study());
    adopt_stored_search(file.get_study(), job);
    set_job(std::move(job));
    SourceLocation(std::format("'{}' holds a different study", file.get_path().string()))
        .with_location([&] { planner_.add_source(std::move(file)); });
    choose_studies();
    plan_.needs_rewrite = false;
    return std::move(planner_).finish_plan();
  }

 private:
  std::vector<ResultsFile> open_array_shards() const {
    std::vector<ResultsFile> shards;
    if (!destination_.array_shards.empty()) raise_open_file_limit();
    for (const Path& path : destination_.array_shards) {
      try {
        shards.emplace_back(path);
      } catch (const InputError&) {
        if (exists(path)) throw;  // otherwise a concurrent merge has deleted it
      }
    }
    return shards;
  }

  void check_can_overwrite() const {
    if (is_results_file(destination_.path)) return;
    throw InputError(std::format(
        "'{}' is not a results file that lexsweep can read, so --overwrite does not replace it. "
        "Choose another file with -o, or delete it yourself",
        destination_.path.string()));
  }

  void add_destination_source() {
    ResultsFile file(destination_.path, ResultsFile::Access::repair);
    const bool can_replace = has_only_failures(file, original_job_);
    try {
      if (file.get_shard() != destination_.shard) {
        throw InputError(std::format("'{}' holds {}, not {}", file.get_path().string(),
                                     describe_shard(file.get_shard()),
                                     describe_shard(destination_.shard)));
      }
      add_source(std::move(file));
      plan_.continues_file = true;
    } catch (const InputError&) {
      if (!can_replace) throw;
    }
  }

  // With `can_ignore`, an incompatible shard is recorded as stale. Otherwise the shards are the
  // only sources, and it is an error.
  void add_array_shard(ResultsFile shard, bool can_ignore) {
    const Path path = shard.get_path();
    try {
      add_source(std::move(shard));
    } catch (const InputError&) {
      if (!can_ignore) throw;
      plan_.ignored_shards.push_back(path);
    }
  }

  void set_job(Study job) {
    plan_.job = std::make_shared<const Study>(std::move(job));
    planner_.set_newest_study(plan_.job);
  }

  void add_source(ResultsFile file) {
    const Path path = file.get_path();
    if (plan_.sources.empty()) set_job(adapt_job(original_job_, file.get_study()));
    check_edits(file, *plan_.job, destination_);
    try {
      planner_.add_source(std::move(file));
    } catch (const InputError& error) {
      throw InputError(
          std::format("'{}' holds a different study: {}. Choose another file with -o, or {}",
                      path.string(), error.what(), get_discard_advice(path, destination_)));
    }
  }

  std::shared_ptr<const Study> prepare_study(Study study) const {
    if (study.has_dynamic_schema) {
      if (study.space != plan_.job->space) prepare_points(study, model_, Inputs(study.inputs));
    } else if (study.space == plan_.job->space && study.series.name == plan_.job->series.name) {
      study.series = plan_.job->series;
    } else {
      prepare_points(study, model_, Inputs(study.inputs));
    }
    Index last_seed = 0;
    for (const Source& source : plan_.sources)
      last_seed = std::max(last_seed, source.study->space.seeds.get_ranges().back().end - 1);
    study.space.seeds = make_sampler(study)->get_stored_seeds(last_seed);
    // A shard may lack points that only a source's claims use.
    const bool lacks_points =
        plan_.merged_study && plan_.merged_study->space.axes != study.space.axes;
    if (lacks_points && plan_.job->claim_set.claims.empty()) {
      study.claim_set = {};
    } else {
      merge_claims(study, plan_.job.get(), plan_.sources);
    }
    return std::make_shared<const Study>(std::move(study));
  }

  // Sets `plan_.study` and `plan_.merged_study`. A shard is a range of its study's cells, so all
  // shards of a job array must have the job's space.
  void choose_studies() {
    Study merged = planner_.take_merged_study();
    const bool retains_claims = plan_.job->claim_set.claims.empty() &&
                                std::ranges::any_of(plan_.sources, [](const Source& source) {
                                  return !source.study->claim_set.claims.empty();
                                });
    if (!retains_claims) mark_superseded_jobs(merged, *plan_.job);
    plan_.study = plan_.merged_study = prepare_study(std::move(merged));
    if (plan_.shard.is_unsharded()) return;
    Study study = *plan_.merged_study;
    study.space = plan_.job->space;
    if (plan_.continues_file) {
      const Study& stored_study = *plan_.sources.front().study;
      if (merge_studies(stored_study, *plan_.job).space != stored_study.space) {
        throw InputError(
            std::format("the shard '{}' cannot be extended, since its runs would move to other "
                        "shards. Merge the shards, and extend the merged file",
                        destination_.path.string()));
      }
      study.space = stored_study.space;
    }
    if (study.space != plan_.merged_study->space) plan_.study = prepare_study(std::move(study));
  }

  // All points share one evaluation budget, and increasing it discards their answers. The job must
  // therefore include every point with finished runs.
  void check_larger_budget() const {
    if (!plan_.continues_file || !has_larger_budget(*plan_.job, *plan_.sources.front().study))
      return;
    const Source& destination_source = plan_.sources.front();
    Space job_space = plan_.job->space;
    job_space.axes.back() = plan_.study->space.axes.back();
    if (has_all_finished_runs(job_space, *plan_.job, destination_source.file)) return;
    throw InputError(std::format(
        "the job has more evaluations than '{}', but not all of its points. Add the "
        "file's other points to the job, so that all searches continue with the same budget",
        destination_source.file.get_path().string()));
  }

  // Returns whether the existing output file needs a rewrite to match `plan_.study`.
  bool is_out_of_date(const Source& destination_source) const {
    const Study& stored_study = destination_source.file.get_study();
    const Study& target_study = *plan_.study;
    return destination_source.is_redone || stored_study.space.seeds != target_study.space.seeds ||
           stored_study.space.axes != target_study.space.axes ||
           stored_study.series != target_study.series ||
           stored_study.arrays != target_study.arrays ||
           stored_study.named_measures != target_study.named_measures ||
           stored_study.inputs != target_study.inputs ||
           stored_study.model_files != target_study.model_files ||
           stored_study.precision != target_study.precision ||
           stored_study.search != target_study.search ||
           stored_study.claim_set != target_study.claim_set ||
           stored_study.bounds != target_study.bounds ||
           stored_study.revision != target_study.revision ||
           stored_study.space.searched != target_study.space.searched ||
           requests_new_cells(*plan_.job, destination_source) ||
           destination_source.file.has_invalid_status() ||
           (!destination_source.file.has_cost_records() &&
            count_cost_entries(stored_study.space) > 0 &&
            count_job_statuses(destination_source.file, plan_.job->space).pending > 0);
  }

  bool has_runs_in_other_sources() const {
    if (plan_.sources.size() == 1) return false;
    const Range cells = plan_.sources.front().file.get_cells();
    Index reused_count = 0;
    for_each_reused_run(plan_, *plan_.study,
                        [&](Index cell) { reused_count += cells.contains(cell) ? 1 : 0; });
    return reused_count > count_statuses(plan_.sources.front().file).done;
  }

  void decide_rewrite() {
    plan_.needs_rewrite = !plan_.continues_file || is_out_of_date(plan_.sources.front()) ||
                          (destination_.deletes_shards && plan_.sources.size() > 1) ||
                          has_runs_in_other_sources();
    if (!plan_.needs_rewrite) {
      while (plan_.sources.size() > 1) plan_.sources.pop_back();
      return;
    }
    if (has_results(destination_.path)) check_writable(destination_.path);
    record_edits(plan_, destination_.edit);
  }

  const Study& original_job_;
  const Model& model_;
  const Destination& destination_;
  Planner planner_;
  MigrationPlan& plan_ = planner_.plan;
};

}  // namespace

MigrationPlan plan_resume(const Study& job, const Model& model, const Destination& destination) {
  return ResumePlanner(job, model, destination).make_plan();
}

MigrationPlan plan_verification(const Study& job, const Model& model, const Path& path) {
  return ResumePlanner(job, model, {path}).make_read_only_plan();
}

}  // namespace lexsweep
