#include "run/sweep.hpp"

#include <format>

#include "base/clock.hpp"
#include "base/log.hpp"
#include "migration/rewriter.hpp"
#include "results/provenance.hpp"
#include "run/attempt.hpp"
#include "run/measure_probe.hpp"
#include "run/spot_check.hpp"

namespace lexsweep {
namespace {

void log_stop_reason(StopReason stop_reason, const MigrationPlan& plan) {
  const char* reason = stop_reason == StopReason::signal        ? "a signal arrived"
                       : stop_reason == StopReason::time_limit  ? "the time limit is reached"
                       : stop_reason == StopReason::all_failing ? "every run is failing"
                                                                : "a rank stopped responding";
  const bool has_redone = plan.edit && !plan.edit->redo.empty() && plan.sources.empty();
  log_failure(std::format("Stopped early: {}. Run the same command{} to resume.", reason,
                          has_redone ? " without --redo" : ""));
}

void update_log(ResultsFile& file, const WriteLock& lock, const std::function<void(Log&)>& update) {
  Log log = file.read_log();
  update(log);
  lock.check_lease();
  file.reopen_for_writing(lock.get_results_path());
  file.write_log(log);
  file.sync();
}

// Appends `mismatches` to the log of `file`, if it is writable, so that later readers report them.
void record_mismatches(ResultsFile& file, const WriteLock& lock,
                       std::span<const Mismatch> mismatches) {
  if (!mismatches.empty() && is_writable(lock.get_results_path()))
    update_log(file, lock, [&](Log& log) { log.mismatches.append_range(mismatches); });
}

// Runs the spot check on the plan's sources. Returns nullopt if the sweep can proceed, or else
// counts with `has_mismatch` or `is_unchecked` set.
std::optional<StatusCounts> check_finished_runs(MigrationPlan& plan, const WriteLock& lock,
                                                const std::shared_ptr<const Model>& model,
                                                const StartWorkers& start_workers,
                                                TimePoint deadline, bool has_work) {
  CheckResult check_result;
  for (const Source& source : plan.sources)
    check_result.mismatches.append_range(read_mismatches(source, *plan.merged_study));
  if (check_result.mismatches.empty()) {
    check_result = run_spot_check(plan, model, start_workers, deadline, has_work);
    // After an edit, mismatches do not apply to the model version that computed the stored runs, so
    // they are not logged.
    if (plan.continues_file && !plan.edit) {
      Source& destination_source = plan.sources.front();
      const CellMap to_file_cell(plan.merged_study->space, destination_source.study->space);
      std::vector<Mismatch> mismatches = check_result.mismatches;
      for (Mismatch& mismatch : mismatches) mismatch.cell = to_file_cell(mismatch.cell);
      std::erase_if(mismatches, [&](const Mismatch& mismatch) {
        return !destination_source.file.get_cells().contains(mismatch.cell);
      });
      record_mismatches(destination_source.file, lock, mismatches);
    }
  }
  if (!check_result.mismatches.empty()) {
    log_failure(describe_mismatches(check_result.mismatches));
    return StatusCounts{.has_mismatch = true};
  }
  if (check_result.stop_reason == StopReason::none) return std::nullopt;
  log_stop_reason(check_result.stop_reason, plan);
  return StatusCounts{.is_unchecked = true};
}

StopReason check_new_runs(ResultsFile& file, const WriteLock& lock,
                          const std::shared_ptr<const Model>& model,
                          const StartWorkers& start_workers, TimePoint deadline,
                          const AttemptResult& attempt_result) {
  MigrationPlan plan = {file.get_shared_study(), file.get_shard(), file.get_shared_study()};
  plan.sources.emplace_back(ResultsFile(lock.get_results_path()), file.get_shared_study());
  const CheckResult check_result = check_repeatability(
      plan, model, start_workers, deadline, attempt_result.attempt, attempt_result.recent_cells);
  record_mismatches(file, lock, check_result.mismatches);
  return check_result.stop_reason;
}

}  // namespace

StatusCounts run_sweep(Cluster& cluster, Study job, const std::shared_ptr<const Model>& model,
                       const ModelCommand& command, const SweepOptions& options) {
  const TimePoint start_time = now();
  const StartWorkers start_workers = [&](std::shared_ptr<RunContext> context) {
    return cluster.start_workers(std::move(context), command, options.thread_count);
  };
  const WriteLock lock(options.destination.path);
  if (options.on_locked) options.on_locked();
  if (options.probes_measures) {
    auto probed_job =
        probe_added_measures(std::move(job), model, options.destination, options.deadline);
    if (!probed_job) {
      log_failure("Stopped early, before anything was written. Run the same command to resume.");
      return {.is_unchecked = true};
    }
    job = std::move(*probed_job);
  }
  MigrationPlan plan = plan_resume(job, *model, options.destination);
  job = *std::exchange(plan.job, nullptr);
  for (const Path& shard : plan.ignored_shards) {
    log_warning(
        std::format("'{}' is from another study, or another version of the model, and is not used.",
                    shard.string()));
  }

  const Shard point_shard = options.destination.point_shard;
  std::unique_ptr<RunSelector> selector;
  StatusCounts counts;
  const auto select_runs = [&](const ResultsFile& file) {
    selector = make_run_selector(file, job, point_shard);
    counts = selector->get_initial_counts();
  };
  const auto has_work = [&] {
    return !options.only_merges && (counts.pending + counts.failed > 0 || selector->has_updates());
  };
  if (!plan.needs_rewrite) select_runs(plan.sources.front().file);
  const bool will_write = plan.needs_rewrite || has_work();
  if (will_write && has_results(lock.get_results_path())) check_writable(lock.get_results_path());
  // Each shard of a job array runs a spot check, so a merge normally skips it. An edit or an
  // earlier revision is checked again, since every shard may have rejected it.
  const bool is_user_model = !job.model_files.empty();
  if (plan.edit || (will_write && plan.has_earlier_revision) ||
      (is_user_model && !options.only_merges)) {
    if (const auto final_counts =
            check_finished_runs(plan, lock, model, start_workers, options.deadline, will_write))
      return *final_counts;
  }

  ResultsFile file = plan.needs_rewrite ? rewrite_file(lock, plan, options.sweep_location)
                                        : std::move(plan.sources.front().file);
  plan.sources.clear();
  plan.requested_cells = {};
  if (options.on_sources_merged) options.on_sources_merged(plan.ignored_shards);
  if (plan.needs_rewrite) select_runs(file);
  if (file.read_log().point_shard != point_shard && is_writable(lock.get_results_path()))
    update_log(file, lock, [&](Log& log) { log.point_shard = point_shard; });

  const bool shares_checkpoints = !options.checkpoint_owner.empty();
  const auto checkpoints = CheckpointDirectory::make_for_results(
      shares_checkpoints ? options.checkpoint_owner : lock.get_results_path());
  if (options.destination.overwrite) checkpoints.remove_all_checkpoints();
  AttemptResult attempt_result;
  if (has_work()) {
    file.reopen_for_writing(lock.get_results_path());
    if (const Versions versions = model->describe().versions; !versions.empty())
      update_log(file, lock,
                 [&](Log& log) { log.add_entry(Environment{get_utc_timestamp(), versions}); });
    attempt_result =
        run_attempt(file, lock, job, *selector, model, start_workers,
                    {options.deadline, command.timeout.value_or(no_timeout), checkpoints});
    counts = selector->count_runs(file);
    counts.pending -= attempt_result.failed_repeat_count;
    counts.failed += attempt_result.failed_repeat_count;
    file.check_file_unchanged();
    if (attempt_result.cancelled_runs.has_overlong_runs())
      update_log(file, lock, [&](Log& log) { attempt_result.cancelled_runs.add_to_log(log); });
  }
  // A duplicate run or an earlier version of the model may have left a checkpoint.
  if (!shares_checkpoints && checkpoints.is_usable())
    count_statuses(file).pending == 0 ? checkpoints.remove_all_checkpoints()
                                      : checkpoints.remove_if_empty();
  if (is_user_model && attempt_result.stop_reason == StopReason::none &&
      attempt_result.counts.done > 0) {
    attempt_result.stop_reason =
        check_new_runs(file, lock, model, start_workers, options.deadline, attempt_result);
    counts.is_unchecked = attempt_result.stop_reason != StopReason::none;
  }

  if (attempt_result.stop_reason != StopReason::none)
    log_stop_reason(attempt_result.stop_reason, plan);
  if (const std::string text = attempt_result.cancelled_runs.describe(file.get_study().space);
      !text.empty())
    log_failure(text);
  if (const Log log = attempt_result.counts.failed > 0 ? file.read_log() : Log();
      !log.failures.empty()) {
    const Failure& last_failure = log.failures.back();
    log_failure(std::format("Failed: {}: {}",
                            file.get_study().space.describe_cell(last_failure.cell),
                            last_failure.message));
  }
  constexpr std::size_t max_message_count = 10;
  log_messages(selector->get_point_messages(max_message_count));
  log_info(std::format("{}: {} ({} computed in {})", options.destination.path.string(),
                       counts.to_string(),
                       attempt_result.counts.done + attempt_result.counts.failed,
                       format_duration(now() - start_time)));
  if (const Log log = file.read_log(); (counts.has_mismatch = !log.mismatches.empty()))
    log_failure(describe_mismatches(log.mismatches));
  return counts;
}

}  // namespace lexsweep
