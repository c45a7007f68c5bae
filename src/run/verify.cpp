#include "run/verify.hpp"

#include <algorithm>
#include <format>
#include <iostream>

#include "base/log.hpp"
#include "results/provenance.hpp"
#include "results/status_counts.hpp"
#include "run/progress.hpp"
#include "study/formula_evaluator.hpp"

namespace lexsweep {
namespace {

class Verifier {
 public:
  Verifier(const MigrationPlan& plan, const std::shared_ptr<const Model>& model,
           const StartWorkers& start_workers, Index run_count)
      : plan_(plan),
        file_(plan.sources.front().file),
        repeater_(plan, model, start_workers),
        run_count_(run_count) {
    // Revision 1 had different formula semantics, so its derived values are not compared.
    if (file_.get_study().revision > 1) formulas_.emplace(file_.get_study());
  }

  // Queues `run`, and checks the queued runs once there are `batch_size_` of them.
  void add_run(const CheckedRun& run) {
    if (stop_reason != StopReason::none) return;
    queue_.push_back(run);
    if (queue_.size() >= batch_size_) check_queued_runs();
  }

  void check_queued_runs() {
    std::vector<RepeatResult> repeats;
    if (stop_reason == StopReason::none)
      stop_reason = repeater_.repeat_runs(std::exchange(queue_, {}), no_deadline, repeats);
    if (stop_reason == StopReason::none)
      stop_reason = repeater_.retry_failures(no_deadline, repeats);
    for (const RepeatResult& repeat : repeats) check_repeat(repeat);
    progress_.on_progress({repeated_count, 0, run_count_});
  }

  StopReason stop_reason = StopReason::none;
  Index repeated_count = 0, different_count = 0;
  StringList examples;

 private:
  // Returns the derived measures at `cell` whose stored value differs from the re-evaluated
  // formula.
  StringList find_inconsistent_formulas(Index cell) {
    const Study& study = file_.get_study();
    if (!formulas_ || study.derived_measures.empty()) return {};
    const ArrayValues stored = file_.read_runs({{cell, cell + 1}});
    ResultBatch batch = {{{cell, cell + 1}}, {Status::done}, stored, {}};
    formulas_->evaluate_batch(batch);
    StringList names;
    for (std::size_t array = 0; array < stored.size(); ++array) {
      if (!are_values_equal(stored[array], batch.values[array]))
        names.push_back(study.arrays[array].name);
    }
    return names;
  }

  void check_repeat(const RepeatResult& repeat) {
    constexpr std::size_t max_example_count = 10;
    ++repeated_count;
    const StringList measures =
        merge_names(repeat.changed_measures, find_inconsistent_formulas(repeat.run.source_cell));
    if (measures.empty() && !repeat.error) return;
    if (++different_count > max_example_count) return;
    examples.push_back(std::format(
        "at {}: {}", plan_.merged_study->space.describe_cell(repeat.run.cell),
        repeat.error ? "it now fails: " + *repeat.error : format_quoted_list(measures)));
  }

  const MigrationPlan& plan_;
  const ResultsFile& file_;
  RunRepeater repeater_;
  std::optional<FormulaEvaluator> formulas_;
  const Index run_count_;
  ProgressReporter progress_{0};
  const Index batch_size_ = repeater_.get_worker_count() *
                            std::clamp<Index>((Index{64} << 20) / repeater_.get_worker_count() /
                                                  plan_.merged_study->get_bytes_per_run(),
                                              1, 1024);
  std::vector<CheckedRun> queue_;
};

}  // namespace

ExitReason verify_runs(const MigrationPlan& plan, const std::shared_ptr<const Model>& model,
                       const StartWorkers& start_workers, bool repeats_all) {
  const Source& source = plan.sources.front();
  const std::string path = source.file.get_path();
  const Index stored_count = count_statuses(source.file).get_count_with_values();
  if (stored_count == 0) throw InputError(std::format("'{}' has no finished run to verify", path));
  CheckSample sample = repeats_all ? CheckSample() : choose_runs_to_check(plan);
  sample.covering.append_range(sample.additional);
  if (!repeats_all && !std::ranges::contains(sample.covering, sample.latest.front()))
    sample.covering.push_back(sample.latest.front());

  auto verifier = std::make_unique<Verifier>(plan, model, start_workers,
                                             repeats_all ? stored_count : sample.covering.size());
  for (const CheckedRun& run : sample.covering) verifier->add_run(run);
  if (repeats_all) {
    SourceReader(source, *plan.merged_study)
        .for_each_finished_run(
            [&](Index source_cell, Index cell) { verifier->add_run({0, source_cell, cell}); });
  }
  verifier->check_queued_runs();

  const bool has_difference = verifier->different_count > 0,
             has_stopped = verifier->stop_reason != StopReason::none;
  std::string report = std::format(
      "{}: repeated {} of its {} finished runs{}; {}\n", path, verifier->repeated_count,
      stored_count, has_stopped ? " before it was stopped" : "",
      has_difference ? std::format("{} differ", verifier->different_count) : "none differs");
  for (const std::string& example : verifier->examples) report += "  " + example + '\n';
  verifier.reset();  // erases the progress bar
  for (const Measure& measure : get_model_measures(*plan.merged_study)) {
    if (!measure.repeatable)
      report += std::format("{} is declared unrepeatable, and was not compared\n", measure.name);
  }
  const std::vector<Mismatch> mismatches = read_mismatches(source, *plan.merged_study);
  if (!mismatches.empty()) report += describe_mismatches(mismatches) + '\n';
  const std::string version_changes =
      describe_version_changes(source.file.read_log(), model->describe().versions);
  if (!version_changes.empty())
    report += std::format("Versions that have changed since: {}\n", version_changes);
  std::cout << escape_control_characters(report);
  if (has_difference || !mismatches.empty()) return ExitReason::some_failed;
  return has_stopped ? ExitReason::stopped : ExitReason::complete;
}

}  // namespace lexsweep
