#pragma once

#include <memory>

#include "engine/batch_cursor.hpp"
#include "engine/run_context.hpp"
#include "study/result_batch.hpp"

namespace lexsweep {

// Executes the runs of one worker. Each worker thread has its own backend, and the choice of
// backend does not affect results.
class Backend {
 public:
  virtual ~Backend() = default;

  // Computes the runs that it claims from `cursor`, and appends each to `results` as done or
  // failed. Returns the claimed positions that it releases uncomputed. If it throws Cancelled,
  // `results` contains only completed runs. In a search, `trials` has the trial of each point in
  // the batch.
  virtual Ranges run_batch(BatchCursor& cursor, const Trials& trials, ResultBatch& results) = 0;
};

// In each factory function, `context` must outlive the backend.

// Returns the command backend for an ExternalModel. For any other model, returns the child process
// backend if RunOptions::isolate is set, and otherwise the thread backend.
std::unique_ptr<Backend> make_backend(const RunContext& context);

// Calls the model in the worker's thread, one tile at a time.
std::unique_ptr<Backend> make_thread_backend(const RunContext& context);
// Runs the thread backend in a child process, so that a crash fails only the run that caused it.
std::unique_ptr<Backend> make_child_process_backend(const RunContext& context);
// Sends runs to the processes of the context's ExternalModel.
std::unique_ptr<Backend> make_command_backend(const RunContext& context);

// Computes every position in `batch`, including those that `backend` releases. No other thread can
// revoke them. Throws Cancelled if `context.stop_source` has a stop request.
ResultBatch run_entire_batch(Backend& backend, const RunContext& context, Ranges batch,
                             const Trials& trials);

}  // namespace lexsweep
