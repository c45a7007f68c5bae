#pragma once

#include <exception>
#include <functional>
#include <span>

#include "lexsweep/model.hpp"
#include "study/result_batch.hpp"

namespace lexsweep {

// A model that runs in child processes that it manages. It reports a child's crash as an exception,
// so its runs need no further isolation. CommandBackend executes it.
class ExternalModel : public Model {
 public:
  // Receives the exception that made a run fail, or null, and the run's duration and memory.
  using OnRunEnded = std::function<void(const std::exception_ptr&, const RunCost&)>;

  // Whether run_batch() accepts more than one run.
  virtual bool can_pipeline_runs() const = 0;
  // Sends all of `runs` at once, and calls `on_run_ended` for each in order. If there are several,
  // it may return before any of them; the others are then dispatched again.
  virtual void run_batch(std::span<Run* const> runs, const OnRunEnded& on_run_ended) const = 0;

  // Terminates each idle process that has served a run, so that later runs start from a clean
  // state.
  virtual void discard_processes() const = 0;
};

}  // namespace lexsweep
