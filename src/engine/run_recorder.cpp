#include "engine/run_recorder.hpp"

#include <algorithm>
#include <limits>

#include "base/signals.hpp"

namespace lexsweep {
namespace {

constexpr std::size_t max_failure_messages = 32;

constexpr double missing_value = std::numeric_limits<double>::quiet_NaN();

void drop_unfinished_dynamic_values(ResultBatch& results) {
  std::vector<DynamicValues::Entry>& entries = results.dynamic_values.entries;
  while (!entries.empty() && entries.back().run_index >= results.run_count()) entries.pop_back();
}

// Discards the values of runs without a status, then appends NaN values for `extra_run_count` runs.
void resize_values(ResultBatch& results, const std::vector<Index>& widths, Index extra_run_count) {
  drop_unfinished_dynamic_values(results);
  results.values.resize(widths.size());
  for (std::size_t array_index = 0; array_index < widths.size(); ++array_index) {
    std::vector<double>& values = results.values[array_index];
    values.resize(results.run_count() * widths[array_index]);
    for (Index remaining_count = extra_run_count * widths[array_index]; remaining_count > 0;
         --remaining_count)
      values.push_back(missing_value);
  }
}

// Resets to NaN the values of the first run in `results` that has no status.
void erase_values(ResultBatch& results, const std::vector<Index>& widths) {
  drop_unfinished_dynamic_values(results);
  for (std::size_t array_index = 0; array_index < widths.size(); ++array_index) {
    std::fill_n(results.values[array_index].data() + results.run_count() * widths[array_index],
                widths[array_index], missing_value);
  }
}

}  // namespace

std::string get_failure_message(const std::exception_ptr& error) {
  if (get_stop_signal() != 0) throw Cancelled();
  try {
    std::rethrow_exception(error);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "the model threw an object that does not derive from std::exception";
  }
}

RecordedRun& RunRecorder::get_run(std::size_t index) {
  if (index == runs_.size())
    run_pointers_.push_back(runs_.emplace_back(std::make_unique<RecordedRun>(context_)).get());
  return *runs_[index];
}

// Order considers only the axes, so parameters from formulas and trials are checked for each run.
std::size_t RunRecorder::count_runnable_positions(std::span<const Index> positions,
                                                  const Trials& trials, bool must_share_work,
                                                  ResultBatch& results) {
  const Space& space = context_.study.space;
  if (space.derived.empty() && space.searched.empty()) return positions.size();
  if (const auto loaded = get_run(0).load_position(positions.front(), trials); !loaded) {
    add_failure(positions.front(), trials, {0, loaded.error()}, results);
    return 0;
  }
  std::size_t runnable_count = 1;
  while (runnable_count < positions.size() &&
         get_run(1).load_position(positions[runnable_count], trials) &&
         (!must_share_work || get_run(1).can_share_with(get_run(0))))
    ++runnable_count;
  return runnable_count;
}

std::span<Run* const> RunRecorder::start_runs(std::span<const Index> positions,
                                              const Trials& trials, ResultBatch& results) {
  resize_values(results, context_.array_widths, positions.size());
  for (std::size_t index = 0; index < positions.size(); ++index) {
    RecordedRun& run = get_run(index);
    // count_runnable_positions() has already reported any error.
    std::ignore = run.load_position(positions[index], trials);
    run.bind_results(results, results.run_count() + index, positions.size());
  }
  return std::span(run_pointers_).first(positions.size());
}

void RunRecorder::add_status(std::size_t index, Status status, ResultBatch& results) {
  append_range(results.cells, {runs_[index]->get_cell(), runs_[index]->get_cell() + 1});
  results.status.push_back(status);
  if (const RunCheckpoint* checkpoint = runs_[index]->find_checkpoint();
      checkpoint != nullptr && !checkpoint->get_stored_name().empty()) {
    results.checkpoint_names.push_back(checkpoint->get_stored_name());
    resumed_duration_ += checkpoint->get_resumed_duration();
  }
}

void RunRecorder::mark_run_done(std::size_t index, ResultBatch& results) {
  add_status(index, Status::done, results);
}

void RunRecorder::mark_run_failed(std::size_t index, Failure failure, ResultBatch& results) {
  failure.cell = runs_[index]->get_cell();
  if (results.failures.size() < max_failure_messages)
    results.failures.push_back(std::move(failure));
  erase_values(results, context_.array_widths);
  add_status(index, Status::failed, results);
}

void RunRecorder::discard_unfinished_runs(ResultBatch& results) const {
  resize_values(results, context_.array_widths, 0);
}

void RunRecorder::add_failure(Index position, const Trials& trials, Failure failure,
                              ResultBatch& results) {
  start_runs({&position, 1}, trials, results);
  mark_run_failed(0, std::move(failure), results);
}

}  // namespace lexsweep
