// A model with hidden state gives different values when its runs execute in a different order. The
// repeatability check therefore starts new processes with the study's last runs, which originally
// had the most predecessors, and then repeats earlier runs.
#include "run/spot_check.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "base/clock.hpp"
#include "base/log.hpp"
#include "results/provenance.hpp"

namespace lexsweep {
namespace {

// The time that a check may always spend on optional runs.
constexpr Seconds optional_run_budget = 500ms;
constexpr double max_cost_proportion = 0.04;

// Removes the runs whose points have a mean duration above `limit`.
void erase_long_runs(std::vector<CheckedRun>& runs, const CostTable& costs, Seconds limit) {
  std::erase_if(runs, [&](const CheckedRun& run) {
    return costs.get_cost(run.cell).get_mean_seconds() > limit.count();
  });
}

// Repeats one round of the latest runs, and then others while they are predicted to end within
// max_cost_proportion of `attempt.duration`. No run is cancelled at that limit, since the model
// might be writing one of its files. `time_limit` is the time that a new attempt would have.
StopReason repeat_within_cost_limit(RunRepeater& repeater, const MigrationPlan& plan,
                                    CheckSample sample, const Attempt& attempt, TimePoint deadline,
                                    Seconds time_limit, std::vector<RepeatResult>& repeats) {
  constexpr Seconds min_duration = 250ms, short_study_duration = 10s;
  // Each of the first runs starts a process, and many at once would compete for CPUs.
  constexpr Index max_first_count = 8;
  if (sample.latest.empty()) return StopReason::none;
  sample.covering.append_range(sample.additional);
  const CostTable costs = read_costs(plan.sources, plan.merged_study->space);
  const auto get_duration = [&](const CheckedRun& run) {
    return Seconds(costs.get_cost(run.cell).get_mean_seconds());
  };
  const Seconds budget = std::max(min_duration, max_cost_proportion * attempt.duration);
  // The last runs to finish may all be expensive.
  if (std::ranges::min(sample.latest | std::views::transform(get_duration)) > budget)
    sample.latest.append_range(sample.covering | std::views::filter([&](const CheckedRun& run) {
                                 return get_duration(run) <= budget;
                               }));
  const Seconds shortest_duration =
      std::ranges::min(sample.latest | std::views::transform(get_duration));
  if (shortest_duration > 0.8 * time_limit) {
    log_warning(
        "No run was repeated as a check, since none fits in the time limit. 'lexsweep verify' "
        "can repeat them.");
    return StopReason::none;
  }
  erase_long_runs(sample.latest, costs, std::max(budget / 2, 1.25 * shortest_duration));
  erase_long_runs(sample.covering, costs, std::max(budget, 1.25 * shortest_duration));
  const TimePoint start_time = now();
  const Index worker_count = repeater.get_worker_count();
  const auto budgeted_count =
      static_cast<Index>(max_cost_proportion * static_cast<double>(attempt.run_count));
  // In a short study, use several workers, since process startup dominates the cost. In a long
  // study, only shard 0 must repeat a run, since one run per shard could be most of a job array's
  // cost.
  const Index min_count =
      attempt.duration < short_study_duration ? worker_count : Index{plan.shard.index == 0};
  const std::span<const CheckedRun> first_runs =
      std::span(sample.latest)
          .first(std::min({std::max(min_count, budgeted_count), worker_count, max_first_count,
                           Index{sample.latest.size()}}));
  StopReason stop_reason = repeater.repeat_runs(first_runs, deadline, repeats);
  std::erase_if(sample.covering,
                [&](const CheckedRun& run) { return std::ranges::contains(first_runs, run); });

  const TimePoint check_deadline =
      std::max(now() + min_duration, start_time + max_cost_proportion * attempt.duration);
  // The first round's duration includes process startup, so a short study times one more run.
  const bool needs_timing =
      attempt.duration < short_study_duration && now() - start_time > min_duration / 2;
  Seconds round_duration = now() - start_time;
  Index count = needs_timing ? 1 : 0;
  for (std::span<const CheckedRun> remaining_runs = sample.covering;
       stop_reason == StopReason::none && !remaining_runs.empty() && !first_runs.empty();
       count = 0) {
    // Run durations vary, so limit `count` to four times the number of runs repeated so far.
    const double round_count = std::clamp((check_deadline - now()) / round_duration, 0.0, 1e6);
    count = std::min<Index>(
        {std::max(count, static_cast<Index>(round_count) * std::min(worker_count, repeats.size())),
         4 * repeats.size(), remaining_runs.size()});
    if (count == 0) break;
    const TimePoint step_start_time = now();
    stop_reason = repeater.repeat_runs(remaining_runs.first(count), deadline, repeats);
    round_duration = (now() - step_start_time) / static_cast<double>(ceil_div(count, worker_count));
    remaining_runs = remaining_runs.subspan(count);
  }
  return stop_reason;
}

// Repeats `sample.covering`, and then as much of `sample.additional` as fits in
// optional_run_budget.
StopReason repeat_covering_runs(RunRepeater& repeater, const MigrationPlan& plan,
                                TimePoint deadline, std::vector<RepeatResult>& repeats) {
  CheckSample sample = choose_runs_to_check(plan);
  // Without a declared edit, limit the check to a tenth of the remaining time, so that it cannot
  // consume every allocation.
  const TimePoint start_time = now(),
                  check_deadline = plan.edit || plan.has_unrecorded_dependencies
                                       ? deadline
                                       : start_time + (deadline - start_time) / 10;
  const std::size_t covering_count = sample.covering.size();
  const CostTable costs = read_costs(plan.sources, plan.merged_study->space);
  erase_long_runs(sample.covering, costs, check_deadline - start_time);
  erase_long_runs(sample.additional, costs, optional_run_budget);
  StopReason stop_reason = repeater.repeat_runs(sample.covering, check_deadline, repeats);
  if (stop_reason == StopReason::none && !repeats.empty() &&
      now() < start_time + optional_run_budget) {
    const auto budgeted_count = static_cast<std::size_t>(
        optional_run_budget / (now() - start_time) * static_cast<double>(repeats.size()));
    stop_reason = repeater.repeat_runs(
        std::span(sample.additional).first(std::min(budgeted_count, sample.additional.size())),
        check_deadline, repeats);
  }
  if (stop_reason == StopReason::time_limit && check_deadline < deadline)
    stop_reason = StopReason::none;
  if (stop_reason == StopReason::none && repeats.size() < covering_count) {
    log_warning(std::format("The spot check stopped at {}the time limit, after {} of its {} runs.",
                            check_deadline < deadline ? "a tenth of " : "", repeats.size(),
                            covering_count));
  }
  return stop_reason;
}

void add_mismatch(const Study& study, Index cell, const std::string& measure,
                  std::vector<Mismatch>& mismatches) {
  if (!std::ranges::contains(mismatches, measure, &Mismatch::measure))
    mismatches.emplace_back(cell, measure, study.space.describe_cell(cell));
}

// Finds the measures that differ between repeats of `first_repeat.run`. A discrete measure can
// match by chance, so the run is repeated up to max_repeat_count times within 2 s.
CheckResult find_varying_measures(RunRepeater& repeater, const Study& study,
                                  const RepeatResult& first_repeat, TimePoint deadline) {
  constexpr int max_repeat_count = 32;
  CheckResult result;
  const TimePoint check_deadline = now() + 4 * optional_run_budget;
  for (int count = 0;
       count < max_repeat_count && now() < check_deadline && result.stop_reason == StopReason::none;
       ++count) {
    std::vector<RepeatResult> repeats;
    result.stop_reason = repeater.repeat_runs({&first_repeat.run, 1}, deadline, repeats);
    if (repeats.empty() || repeats.front().error) continue;
    for (const std::string& measure : ValueComparator(study).find_changed_measures(
             {first_repeat.values}, {repeats.front().values}))
      add_mismatch(study, first_repeat.run.cell, measure, result.mismatches);
  }
  return result;
}

std::string explain_change(const MigrationPlan& plan, const Source& source, const Model& model) {
  if (plan.edit) {
    return plan.edit->redo.empty() ? "So the edit does change results, and --keep cannot be used"
                                   : "So the edit changes more runs than --redo names";
  }
  if (!plan.merged_study->added_measures.empty())
    return "So more has changed than the list of measures";
  if (plan.has_earlier_revision) {
    return "An earlier version of lexsweep wrote them, so see the changelog for a correction. Or "
           "something that the model uses has changed";
  }
  const std::string version_changes =
      describe_version_changes(source.file.read_log(), model.describe().versions);
  return "Something that it uses must have changed, such as " +
         (version_changes.empty() ? "a data file or a library" : version_changes);
}

bool is_missing_from_all_repeats(const Study& study, const std::string& measure,
                                 std::span<const RepeatResult> repeats) {
  const std::size_t array = *find_measure(study, measure);
  return study.has_dynamic_schema && std::ranges::all_of(repeats, [&](const RepeatResult& repeat) {
           return repeat.error || (!repeat.values[array].empty() &&
                                   std::ranges::all_of(repeat.values[array],
                                                       [](double x) { return std::isnan(x); }));
         });
}

[[noreturn]] void throw_model_changed_error(const MigrationPlan& plan, const Model& model,
                                            const RepeatResult& changed_repeat,
                                            std::span<const RepeatResult> repeats) {
  const Study& study = *plan.merged_study;
  const Source& source = plan.sources[changed_repeat.run.source];
  const std::string run = study.space.describe_cell(changed_repeat.run.cell),
                    path = source.file.get_path();
  if (!changed_repeat.new_measures.empty()) {
    throw InputError(std::format(
        "at {}, the model now records the measure {}, which the runs in '{}' lack. Name the runs "
        "that have it with --redo AXIS=VALUE, or all of them with --redo seed=all",
        run, changed_repeat.new_measures.front(), path));
  }
  std::string change = "fails (" + changed_repeat.error.value_or("") + ")";
  if (!changed_repeat.error) {
    const std::string& measure = changed_repeat.changed_measures.front();
    change = (is_missing_from_all_repeats(study, measure, repeats) ? "lacks the measure "
                                                                   : "returns a different ") +
             measure;
  }
  throw InputError(std::format(
      "the model no longer repeats the runs in '{}': at {}, it now {}. {}. Undo the change, name "
      "all the runs that it affects with --redo AXIS=VALUE, or start again with another file (-o) "
      "or with --overwrite",
      path, run, change, explain_change(plan, source, model)));
}

}  // namespace

CheckResult run_spot_check(const MigrationPlan& plan, const std::shared_ptr<const Model>& model,
                           const StartWorkers& start_workers, TimePoint deadline, bool has_work) {
  RunRepeater repeater(plan, model, start_workers);
  std::vector<RepeatResult> repeats;
  StopReason stop_reason = StopReason::none;
  if (has_work) {
    stop_reason = repeat_covering_runs(repeater, plan, deadline, repeats);
  } else {
    Attempt total;
    for (const Attempt& attempt : plan.sources.front().file.read_log().attempts) {
      total.run_count += attempt.run_count;
      total.duration += attempt.duration;
    }
    stop_reason = repeat_within_cost_limit(repeater, plan, choose_runs_to_check(plan), total,
                                           deadline, deadline - now(), repeats);
  }
  if (stop_reason != StopReason::none ||
      (stop_reason = repeater.retry_failures(deadline, repeats)) != StopReason::none)
    return {stop_reason};

  for (const RepeatResult& repeat : repeats) {
    if (!repeat.new_measures.empty()) throw_model_changed_error(plan, *model, repeat, repeats);
  }
  for (const RepeatResult& repeat : repeats) {
    if (repeat.changed_measures.empty()) continue;
    CheckResult result = find_varying_measures(repeater, *plan.merged_study, repeat, deadline);
    if (result.stop_reason != StopReason::none || !result.mismatches.empty()) return result;
    throw_model_changed_error(plan, *model, repeat, repeats);
  }
  for (const RepeatResult& repeat : repeats) {
    if (repeat.error) throw_model_changed_error(plan, *model, repeat, repeats);
  }
  return {};
}

CheckResult check_repeatability(const MigrationPlan& plan,
                                const std::shared_ptr<const Model>& model,
                                const StartWorkers& start_workers, TimePoint deadline,
                                const Attempt& attempt, std::span<const Index> recent_cells) {
  RunRepeater repeater(plan, model, start_workers);
  std::vector<RepeatResult> repeats;
  CheckResult result = {
      repeat_within_cost_limit(repeater, plan, choose_runs_to_check(plan, recent_cells), attempt,
                               deadline, deadline - now() + attempt.duration, repeats)};
  const Study& study = *plan.merged_study;
  for (const RepeatResult& repeat : repeats) {
    for (const std::string& measure : merge_names(repeat.changed_measures, repeat.new_measures))
      add_mismatch(study, repeat.run.cell, measure, result.mismatches);
  }
  // A failure, such as a timeout, does not imply that a stored value is wrong, so only warn.
  const auto failed_repeat = std::ranges::find_if(
      repeats, [](const RepeatResult& repeat) { return repeat.error.has_value(); });
  if (failed_repeat != repeats.end()) {
    log_warning(std::format("The run at {} is done, but failed when it was repeated as a check: {}",
                            study.space.describe_cell(failed_repeat->run.cell),
                            *failed_repeat->error));
  }
  return result;
}

}  // namespace lexsweep
