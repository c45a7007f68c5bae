#include "engine/worker_pool.hpp"

#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <limits>
#include <mutex>

#include "base/clock.hpp"
#include "base/log.hpp"
#include "engine/backend.hpp"
#include "engine/recorded_run.hpp"

namespace lexsweep {
namespace {

constexpr Index revoked_marker = std::numeric_limits<Index>::max();
std::atomic<bool> is_thread_detached = false;

// Converts exit() in the calling thread to EXIT_FAILURE, so that a model's exit(0) cannot report an
// incomplete sweep as successful.
void treat_exit_as_crash() {
  thread_local bool is_worker = false;
  is_worker = true;
  [[maybe_unused]] static const int atexit_status = std::atexit([] {
    if (!is_worker) return;
    log_error(
        "a run called exit(). Run the same command again to identify that run and resume the "
        "sweep.");
    std::_Exit(EXIT_FAILURE);
  });
}

// Returns the positions that `backend` releases. After a cancellation, `results` contains the
// completed runs.
Ranges run_until_cancelled(const RunContext& context, Backend& backend, const Batch& batch,
                           std::atomic<Index>& claimed_end, ResultBatch& results) try {
  BatchCursor cursor(batch.positions, context.order.get_tiling(), claimed_end);
  results.values.resize(context.array_widths.size());
  for (std::size_t array = 0; array < context.array_widths.size(); ++array)
    results.values[array].reserve(cursor.get_run_count() * context.array_widths[array]);
  return backend.run_batch(cursor, batch.trials, results);
} catch (const Cancelled&) {
  return {};
}

}  // namespace

// The state of one worker thread. It is aligned to avoid false sharing, since the thread writes
// `claimed_end` for every tile.
struct alignas(128) WorkerPool::Slot {
  std::atomic<Index> claimed_end = 0;
  std::condition_variable batch_ready;
  Batch batch;
  TimePoint deadline{};
  bool is_busy = false;
};

struct WorkerPool::SharedState {
  std::shared_ptr<RunContext> context;
  std::deque<Slot> slots;
  std::mutex mutex;
  std::condition_variable event_ready;
  std::vector<WorkerEvent> events;
  std::exception_ptr error;
  bool is_closing = false;
};

WorkerPool::WorkerPool(std::shared_ptr<RunContext> context, Index thread_count, Index first_worker)
    : shared_state_(std::make_shared<SharedState>()), first_worker_(first_worker) {
  if (context->options.isolate && context->external_model != nullptr)
    context->external_model->discard_processes();
  shared_state_->context = std::move(context);
  for (Index index = 0; index < thread_count; ++index) {
    threads_.emplace_back([shared = shared_state_, slot = &shared_state_->slots.emplace_back()] {
      run_worker_loop(*shared, *slot);
    });
  }
}

WorkerPool::~WorkerPool() {
  cancel_runs();
  std::unique_lock guard(shared_state_->mutex);
  shared_state_->is_closing = true;
  for (Slot& slot : shared_state_->slots) slot.batch_ready.notify_one();
  const bool is_blocked = !shared_state_->event_ready.wait_for(
      guard, 200ms, [&] { return std::ranges::none_of(shared_state_->slots, &Slot::is_busy); });
  guard.unlock();
  for (std::jthread& thread : threads_) is_blocked ? thread.detach() : thread.join();
  if (is_blocked) is_thread_detached = true;
}

bool WorkerPool::has_detached_thread() { return is_thread_detached; }

void WorkerPool::cancel_runs() { shared_state_->context->stop_source.request_stop(); }

void WorkerPool::start_batch(Batch batch) {
  Slot& slot = shared_state_->slots[batch.worker - first_worker_];
  {
    const std::scoped_lock guard(shared_state_->mutex);
    slot.deadline = now() + batch.time_budget;
    slot.batch = std::move(batch);
    slot.claimed_end = 0;
    slot.is_busy = true;
  }
  slot.batch_ready.notify_one();
  ++running_count_;
}

void WorkerPool::shut_down(const std::function<void(BatchResult)>& on_result) {
  cancel_runs();
  const CheckpointStore* checkpoints = shared_state_->context->checkpoints.get();
  const auto get_timeout = [&] {
    return checkpoints != nullptr && checkpoints->is_saving() ? 3 * cancellation_timeout
                                                              : cancellation_timeout;
  };
  for (const TimePoint start_time = now();
       running_count_ > 0 && now() < start_time + get_timeout();)
    forward_results(on_result);
}

std::vector<WorkerEvent> WorkerPool::wait_for_events(Seconds timeout) {
  std::unique_lock guard(shared_state_->mutex);
  if (timeout > 0s && shared_state_->events.empty())
    shared_state_->event_ready.wait_for(guard, timeout);
  if (shared_state_->error) std::rethrow_exception(std::exchange(shared_state_->error, nullptr));
  std::vector<WorkerEvent> events = std::exchange(shared_state_->events, {});
  for (const WorkerEvent& event : events)
    running_count_ -= std::holds_alternative<BatchResult>(event) ? 1 : 0;

  const TimePoint current_time = now();
  for (Slot& slot : shared_state_->slots) {
    // A batch is not revoked before its first claim, which guarantees progress.
    if (!slot.is_busy || current_time < slot.deadline || slot.claimed_end == 0) continue;
    const Index claimed_end = slot.claimed_end.exchange(revoked_marker);
    ReleasedRuns released_runs = {slot.batch.worker, {}};
    for (const Range& range : slot.batch.positions) {
      if (range.end > claimed_end)
        released_runs.positions.push_back({std::max(range.begin, claimed_end), range.end});
    }
    if (!released_runs.positions.empty()) events.emplace_back(std::move(released_runs));
  }
  return events;
}

void WorkerPool::run_worker_loop(SharedState& shared, Slot& slot) try {
  treat_exit_as_crash();
  const RunContext& context = *shared.context;
  const std::unique_ptr<Backend> backend = make_backend(context);
  while (true) {
    std::unique_lock guard(shared.mutex);
    slot.batch_ready.wait(guard, [&] { return slot.is_busy || shared.is_closing; });
    if (!slot.is_busy) return;
    guard.unlock();

    const TimePoint start_time = now();
    BatchResult batch_result = {slot.batch.worker, {}};
    Ranges released_positions =
        run_until_cancelled(context, *backend, slot.batch, slot.claimed_end, batch_result.results);
    batch_result.duration = now() - start_time;

    guard.lock();
    slot.is_busy = false;
    if (!released_positions.empty())
      shared.events.emplace_back(ReleasedRuns{batch_result.worker, std::move(released_positions)});
    shared.events.emplace_back(std::move(batch_result));
    guard.unlock();
    shared.event_ready.notify_one();
  }
} catch (...) {
  const std::scoped_lock guard(shared.mutex);
  shared.error = std::current_exception();
  slot.is_busy = false;
}

}  // namespace lexsweep
