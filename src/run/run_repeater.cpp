#include "run/run_repeater.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/evaluate.hpp"
#include "results/answers.hpp"

namespace lexsweep {
namespace {

StringList find_new_measures(const Evaluation& result, Index run, const Study& study) {
  StringList names;
  for (const std::size_t array : get_top_level_indices(*result.study)) {
    const Measure& measure = result.study->arrays[array];
    if (!find_measure(study, measure.name, array) && measure.repeatable &&
        !std::ranges::all_of(result.get_values(array, run), [](double x) { return std::isnan(x); }))
      names.push_back(measure.name);
  }
  return names;
}

}  // namespace

ArrayValues convert_to_stored_layout(const Evaluation& result, Index run, const Study& study,
                                     const ValueMap& value_map) {
  ArrayValues arrays;
  for (const auto& [array, width] : std::views::enumerate(study.get_array_widths())) {
    const auto source = value_map.get_source_array(array);
    if (!source) {
      arrays.emplace_back(width, std::nan(""));
      continue;
    }
    const std::span<const double> values = result.get_values(*source, run);
    std::vector<double>& converted = arrays.emplace_back(value_map.convert_values(array, values));
    const Measure& measure = result.study->arrays[*source];
    const auto is_present = [&](double x) {
      return !std::isnan(x) && !(measure.is_count && x == 0);
    };
    if (measure.dimensions != study.arrays[array].dimensions &&
        std::ranges::count_if(values, is_present) != std::ranges::count_if(converted, is_present))
      converted.clear();
  }
  return arrays;
}

RunRepeater::RunRepeater(const MigrationPlan& plan, const std::shared_ptr<const Model>& model,
                         const StartWorkers& start_workers)
    : plan_(plan), study_(*plan.merged_study), model_(model), start_workers_(start_workers) {}

Index RunRepeater::get_worker_count() {
  if (!workers_) {
    context_ = std::make_shared<RunContext>(plan_.merged_study, model_,
                                            RunOptions{.share_work = false, .isolate = true});
    workers_ = start_workers_(context_);
  }
  return workers_->get_worker_count();
}

StopReason RunRepeater::repeat_runs(std::span<const CheckedRun> runs, TimePoint deadline,
                                    std::vector<RepeatResult>& repeats) {
  if (runs.empty()) return StopReason::none;
  std::map<Index, Index> index_by_cell;  // two sources may have the same cell
  std::vector<Index> cells;
  Trials trials;
  for (const CheckedRun& run : runs) {
    if (index_by_cell.emplace(run.cell, cells.size()).second) cells.push_back(run.cell);
    trials.merge(read_trial(plan_.sources[run.source].file, run.source_cell, study_, run.cell));
  }
  get_worker_count();
  const Evaluation result =
      evaluate(*context_, cells, *workers_, [&] { return poll_stop_reason(deadline); }, trials);
  if (result.stop_reason != StopReason::none) workers_.reset();
  const ValueMap value_map(*result.study, study_);
  for (const CheckedRun& run : runs) {
    const Index index = index_by_cell[run.cell];
    if (result.status[index] == Status::pending) continue;
    RepeatResult& repeat = repeats.emplace_back(RepeatResult{run});
    if (result.status[index] == Status::failed) {
      repeat.error = result.errors.contains(index) ? result.errors.at(index) : "";
      continue;
    }
    repeat.values = convert_to_stored_layout(result, index, study_, value_map);
    if (study_.added_measures.empty())
      repeat.new_measures = find_new_measures(result, index, study_);
    compare_with_stored_values(repeat);
  }
  return result.stop_reason;
}

StopReason RunRepeater::retry_failures(TimePoint deadline, std::vector<RepeatResult>& repeats) {
  std::vector<CheckedRun> failed_runs;
  std::erase_if(repeats, [&](const RepeatResult& repeat) {
    if (repeat.error) failed_runs.push_back(repeat.run);
    return repeat.error.has_value();
  });
  return repeat_runs(failed_runs, deadline, repeats);
}

void RunRepeater::compare_with_stored_values(RepeatResult& repeat) {
  const CheckedRun& run = repeat.run;
  const SourceReader& reader =
      readers_.try_emplace(run.source, plan_.sources[run.source], study_).first->second;
  repeat.changed_measures =
      comparator_.find_changed_measures({reader.read_runs({&run.source_cell, 1})}, {repeat.values});
}

}  // namespace lexsweep
