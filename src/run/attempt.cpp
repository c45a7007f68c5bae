#include "run/attempt.hpp"

#include <format>

#include "base/clock.hpp"
#include "base/log.hpp"
#include "base/version.hpp"
#include "migration/job_counts.hpp"
#include "run/attempt_monitor.hpp"
#include "run/attempt_policy.hpp"
#include "run/sinks/result_pipeline.hpp"
#include "search/sampler.hpp"

namespace lexsweep {
namespace {

// Whether a time limit stopped the attempt. A late signal is probably one from a batch system.
bool has_reached_time_limit(StopReason stop_reason, Seconds duration) {
  return stop_reason == StopReason::time_limit ||
         (stop_reason == StopReason::signal && duration > 300s);
}

Attempt::EndReason classify_attempt(const AttemptResult& result, Seconds duration, bool has_saved) {
  if (result.stop_reason == StopReason::none)
    return result.counts.failed > 0 ? Attempt::EndReason::failed : Attempt::EndReason::complete;
  // An attempt that is interrupted early gives no evidence about run duration.
  const bool had_enough_time =
      duration > (result.stop_reason == StopReason::time_limit ? 1s : 300s);
  return result.counts.done + result.counts.failed == 0 && !has_saved && had_enough_time
             ? Attempt::EndReason::no_progress
             : Attempt::EndReason::stopped;
}

// Returns the study of `file`, with the required measures of `job` and every seed that the sampler
// may request.
std::shared_ptr<const Study> make_worker_study(const ResultsFile& file, const Study& job) {
  Seeds seeds = make_sampler(file.get_study())->get_requestable_seeds();
  if (file.get_study().required_measures == job.required_measures &&
      seeds == file.get_study().space.seeds)
    return file.get_shared_study();
  const auto study = std::make_shared<Study>(file.get_study());
  study->required_measures = job.required_measures;
  study->space.seeds = std::move(seeds);
  return study;
}

RunOptions choose_run_options(const ResultsFile& file, const Study& job, const Model& model,
                              const AttemptOptions& options) {
  const Log log = file.read_log();
  const Index tile_size = Order(file.get_study().space, model.describe()).get_tiling().tile_size;
  const bool has_crashed_runs = std::ranges::any_of(log.failures, &Failure::has_crashed) &&
                                count_job_statuses(file, job.space).failed > 0;
  // The shards of a submission apply its --redo at different times.
  std::string last_redo;
  for (const ModelEdit& edit : log.edits) {
    if (!edit.redo.empty()) last_redo = edit.submission.empty() ? edit.time : edit.submission;
  }
  return {.share_work = should_share_work(log, tile_size, options.deadline - now()),
          .isolate = options.timeout != no_timeout || should_isolate_runs(log, has_crashed_runs),
          .measures_costs = true,
          .timeout = options.timeout,
          .checkpoint_directory = options.checkpoints.get_path(),
          .last_redo = last_redo};
}

}  // namespace

AttemptResult run_attempt(ResultsFile& file, const WriteLock& lock, const Study& job,
                          RunSelector& selector, const std::shared_ptr<const Model>& model,
                          const StartWorkers& start_workers, const AttemptOptions& options) {
  const TimePoint deadline = options.deadline;
  const auto initial_save_time = options.checkpoints.summarize_checkpoints().last_save_time;
  const StatusCounts& initial_counts = selector.get_initial_counts();
  const auto context = std::make_shared<RunContext>(make_worker_study(file, job), model,
                                                    choose_run_options(file, job, *model, options));
  WorkQueue work_queue = selector.build_work_queue(file, context->order);
  if (initial_counts.partial > 0) {
    log_info(std::format("Repeating {} finished runs to fill in {}. Their old values are compared.",
                         initial_counts.partial,
                         format_quoted_list(file.get_study().added_measures)));
  }

  const std::unique_ptr<Workers> workers = start_workers(context);
  Attempt attempt = {get_utc_timestamp(),
                     get_host_name(),
                     get_program_build(),
                     workers->get_worker_count(),
                     {},
                     context->options.share_work};
  Scheduler scheduler(std::move(work_queue), context->order.get_tiling(),
                      workers->get_worker_count(), file.get_study().get_bytes_per_run());
  CostPlanner planner(context->study.space, context->order, file.read_costs(),
                      workers->get_worker_count(), deadline, file.read_log().cancelled_cells,
                      [&](Index point) { return selector.count_future_runs(point); });
  scheduler.set_planner(planner);
  scheduler.enable_reissue();
  selector.attach_scheduler(scheduler, context->order);
  AttemptMonitor monitor(*context, scheduler, planner, lock, workers->get_worker_count(),
                         initial_counts.done + initial_counts.tolerated_failures);
  ResultPipeline pipeline(file, lock, *context, selector, monitor, attempt,
                          initial_counts.partial > 0);
  monitor.store_costs = [&](const CostTable& costs) { pipeline.set_costs(costs); };
  // If no run has succeeded, stop after one failure per point, clamped to between 20 and 1000.
  const Index max_failure_count = std::clamp<Index>(job.space.point_count(), 20, 1000);
  const TimePoint start_time = now();
  TimePoint stop_time = start_time;
  const StopReason stop_reason = dispatch_runs(scheduler, *workers, pipeline, [&] {
    stop_time = now();
    if (pipeline.has_rejected_result()) return StopReason::mismatch;
    const StatusCounts& counts = pipeline.get_counts();
    return initial_counts.done + counts.done == 0 && counts.failed >= max_failure_count
               ? StopReason::all_failing
               : poll_stop_reason(deadline);
  });

  AttemptResult result = {pipeline.get_counts(),
                          scheduler.is_finished() ? StopReason::none : stop_reason};
  attempt.duration = now() - start_time;
  attempt.run_count = result.counts.done + result.counts.failed;
  attempt.was_signalled = result.stop_reason == StopReason::signal;
  const bool has_saved =
      options.checkpoints.summarize_checkpoints().last_save_time > initial_save_time;
  attempt.end_reason = classify_attempt(result, attempt.duration, has_saved);
  attempt.reached_time_limit = result.stop_reason == StopReason::time_limit;
  attempt.busy_proportion = monitor.compute_busy_proportion(now());
  CostTable costs = planner.take_costs();
  if (has_reached_time_limit(result.stop_reason, attempt.duration))
    result.cancelled_runs = {scheduler.get_tracker().list_running_tiles(stop_time), context->order,
                             stop_time - start_time, has_saved, costs};
  pipeline.set_costs(std::move(costs));
  pipeline.finish_attempt(attempt);
  result.recent_cells.assign_range(pipeline.get_recent_cells());
  result.failed_repeat_count = pipeline.get_failed_repeat_count();
  result.attempt = std::move(attempt);
  return result;
}

}  // namespace lexsweep
