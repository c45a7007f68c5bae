#pragma once

#include <memory>
#include <vector>

#include "base/log.hpp"
#include "engine/scheduler.hpp"
#include "results/status_counts.hpp"

namespace lexsweep {

// Connects a study's Sampler to its results file and the scheduler: it tracks which of the job's
// runs are finished and which to dispatch. GridRunSelector implements it for a grid, and
// AdaptiveRunSelector for the adaptive samplers. The default methods are those for a grid.
class RunSelector {
 public:
  virtual ~RunSelector() = default;

  // Returns the result of count_runs at construction.
  const StatusCounts& get_initial_counts() const { return initial_counts_; }
  // Counts the statuses of the runs requested so far. `file` must be the current results file.
  virtual StatusCounts count_runs(const ResultsFile& file) const = 0;
  // Returns whether the file's statuses or answers need an update even if no run is pending.
  virtual bool has_updates() const { return false; }
  // Estimates the total run count of this attempt, of which `ended_count` runs have ended.
  virtual Index estimate_attempt_size(Index ended_count) const = 0;
  // Estimates the number of runs at `point` that have not been requested yet, but will be.
  virtual Index count_future_runs(Index /*point*/) const { return 0; }
  // Returns a message for each finished point that has a warning, up to `max_count` points.
  virtual std::vector<LogMessage> get_point_messages(std::size_t /*max_count*/) const { return {}; }

  // Returns the runs that are requested before the attempt starts.
  virtual WorkQueue build_work_queue(const ResultsFile& file, const Order& order) const = 0;
  // Sends all later requests to `scheduler`. `scheduler` and `order` must outlive the attempt.
  virtual void attach_scheduler(Scheduler& /*scheduler*/, const Order& /*order*/) {}

  // Returns whether later requests depend on results. If so, call add_results without buffering.
  virtual bool needs_results() const { return false; }
  // Declares that later batches have the arrays of `schema`.
  virtual void set_schema(const std::shared_ptr<const Study>& /*schema*/) {}
  // Writes the sampler's settings for the runs of a batch into its setting arrays.
  virtual void store_settings(ResultBatch& /*batch*/) const {}
  virtual void add_results(const ResultBatch& /*batch*/) {}

  // Returns the status updates for cells that were requested or withdrawn since the last call.
  virtual ResultBatch take_status_updates() { return {}; }
  // Returns the answers that have changed since the last call.
  virtual SearchAnswers take_changed_answers() { return {}; }
  // Returns the current answer of every search, including unfinished searches.
  virtual SearchAnswers get_answers() const { return {}; }
  // Returns the cells that are likely to be requested soon, for a sparse file to preallocate.
  virtual std::vector<Index> get_likely_cells() const { return {}; }

 protected:
  StatusCounts initial_counts_;
};

// Creates the selector for the runs of `job` in `file`, at the points of `point_shard`. `job` must
// outlive the result.
std::unique_ptr<RunSelector> make_run_selector(const ResultsFile& file, const Study& job,
                                               Shard point_shard = {});

}  // namespace lexsweep
