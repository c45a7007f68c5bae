#include "engine/dispatch.hpp"

#include <deque>
#include <exception>
#include <numeric>

#include "base/clock.hpp"
#include "base/signals.hpp"

namespace lexsweep {

void Workers::forward_results(const std::function<void(BatchResult)>& on_result) {
  for (WorkerEvent& event : collect_events(true)) {
    if (auto* batch_result = std::get_if<BatchResult>(&event)) on_result(std::move(*batch_result));
  }
}

StopReason dispatch_runs(RunSource& source, Workers& workers, ResultSink& sink,
                         const StopCheck& should_stop) {
  std::deque<Index> idle_workers(workers.get_worker_count());
  std::ranges::iota(idle_workers, 0);
  const auto handle_result = [&](BatchResult batch_result) {
    idle_workers.push_back(batch_result.worker);
    if (source.complete_batch(batch_result)) sink.add_results(std::move(batch_result.results));
  };

  const auto get_fatal_failure = [&] {
    const StopReason failure = workers.get_failure();
    return failure == StopReason::unresponsive_rank && source.can_reissue() ? StopReason::none
                                                                            : failure;
  };
  StopReason stop_reason = StopReason::none;
  std::exception_ptr error;
  try {
    while (!source.is_finished()) {
      if ((stop_reason = should_stop()) != StopReason::none ||
          (stop_reason = get_fatal_failure()) != StopReason::none)
        break;
      const bool has_capacity = sink.has_capacity();
      source.set_time(now());
      if (has_capacity && !idle_workers.empty()) {
        for (Batch& batch : source.reissue_batches(idle_workers, workers))
          workers.start_batch(std::move(batch));
      }
      for (; has_capacity && !idle_workers.empty() && source.has_work(); idle_workers.pop_front()) {
        workers.start_batch(source.take_batch(idle_workers.front()));
      }
      std::vector<WorkerEvent> events = workers.collect_events(has_capacity);
      source.set_time(now());
      for (WorkerEvent& event : events) {
        if (auto* batch_result = std::get_if<BatchResult>(&event)) {
          handle_result(std::move(*batch_result));
        } else {
          source.requeue_runs(std::get<ReleasedRuns>(event));
        }
      }
    }
    if (stop_reason == StopReason::none) return stop_reason;
  } catch (const std::exception&) {
    error = std::current_exception();
  }
  sink.request_flush();
  workers.shut_down(handle_result);
  if (error) std::rethrow_exception(error);
  return stop_reason;
}

StopReason poll_stop_reason(TimePoint deadline) {
  return get_stop_signal() != 0 ? StopReason::signal
         : now() >= deadline    ? StopReason::time_limit
                                : StopReason::none;
}

}  // namespace lexsweep
