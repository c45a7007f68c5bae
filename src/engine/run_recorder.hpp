#pragma once

#include <exception>
#include <memory>
#include <span>

#include "engine/recorded_run.hpp"

namespace lexsweep {

// Initializes the Run objects that a backend passes to a model, and records their statuses.
//
// Invariant: a ResultBatch contains exactly the runs that have a status. Values recorded for later
// slots are discarded by the next call of start_runs() or discard_unfinished_runs().
class RunRecorder {
 public:
  // `context` must outlive this object.
  explicit RunRecorder(const RunContext& context) : context_(context) {}

  // Returns the number of leading `positions` that have valid parameters and, if `must_share_work`,
  // can be passed to one call of Model::run_together. If the first is invalid, records its failure
  // in `results` and returns 0.
  std::size_t count_runnable_positions(std::span<const Index> positions, const Trials& trials,
                                       bool must_share_work, ResultBatch& results);

  // Returns a Run for each of `positions`. They record into the slots after the last run of
  // `results`.
  std::span<Run* const> start_runs(std::span<const Index> positions, const Trials& trials,
                                   ResultBatch& results);
  // Throws InputError if the run at `index` has not recorded a measure that the job requires.
  void check_measures(std::size_t index) const { runs_[index]->check_required_measures(); }
  // Append the status of the started run at `index` to `results`. Calls must be in order of
  // `index`.
  void mark_run_done(std::size_t index, ResultBatch& results);
  void mark_run_failed(std::size_t index, Failure failure, ResultBatch& results);
  // Returns the total time in earlier attempts of the runs that have ended since the last call.
  Seconds take_resumed_duration() { return std::exchange(resumed_duration_, {}); }
  // Removes the values of runs without a status from `results`.
  void discard_unfinished_runs(ResultBatch& results) const;

  // Records a failure for a run that was not started. `failure.cell` is filled in.
  void add_failure(Index position, const Trials& trials, Failure failure, ResultBatch& results);

 private:
  RecordedRun& get_run(std::size_t index);
  void add_status(std::size_t index, Status status, ResultBatch& results);

  const RunContext& context_;
  std::vector<std::unique_ptr<RecordedRun>> runs_;
  std::vector<Run*> run_pointers_;
  Seconds resumed_duration_{};
};

// Returns the message of `error`, the exception of a failed run. Throws Cancelled if `error` is
// Cancelled, or after a stop signal, which may have caused the failure; the run then stays pending.
std::string get_failure_message(const std::exception_ptr& error);

}  // namespace lexsweep
