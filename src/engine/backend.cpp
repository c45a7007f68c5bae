#include "engine/backend.hpp"

#include "engine/recorded_run.hpp"

namespace lexsweep {

std::unique_ptr<Backend> make_backend(const RunContext& context) {
  if (context.external_model != nullptr) return make_command_backend(context);
  return context.options.isolate ? make_child_process_backend(context)
                                 : make_thread_backend(context);
}

ResultBatch run_entire_batch(Backend& backend, const RunContext& context, Ranges batch,
                             const Trials& trials) {
  ResultBatch results;
  while (!batch.empty()) {
    std::atomic<Index> claimed_end = 0;
    BatchCursor cursor(batch, context.order.get_tiling(), claimed_end);
    batch = backend.run_batch(cursor, trials, results);
    // After a stop request, `backend` neither claims nor releases the remaining positions.
    if (context.stop_source.stop_requested()) throw Cancelled();
  }
  return results;
}

}  // namespace lexsweep
