#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "engine/dispatch.hpp"
#include "engine/run_context.hpp"

namespace lexsweep {

// The maximum time that WorkerPool::shut_down waits for cancelled runs to return. It waits three
// times as long for a checkpoint that is being written.
constexpr Seconds cancellation_timeout = 1500ms;

// The worker threads of one process. Their worker indices start at `first_worker`.
class WorkerPool final : public Workers {
 public:
  WorkerPool(std::shared_ptr<RunContext> context, Index thread_count, Index first_worker = 0);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() override;

  Index get_worker_count() const override { return threads_.size(); }
  void start_batch(Batch batch) override;
  std::vector<WorkerEvent> collect_events(bool /*has_capacity*/) override {
    return wait_for_events(10ms);
  }
  void shut_down(const std::function<void(BatchResult)>& on_result) override;

  // Waits up to `timeout` for an event, and returns all pending events. Revokes the unclaimed runs
  // of batches that have exceeded their time budget. Rethrows a worker thread's exception.
  std::vector<WorkerEvent> wait_for_events(Seconds timeout);
  // Requests cancellation of all runs in progress, without waiting.
  void cancel_runs();

  // True if any pool's destructor has detached a thread that ignored cancellation. The process must
  // then exit without running static destructors.
  static bool has_detached_thread();

 private:
  struct Slot;
  struct SharedState;
  static void run_worker_loop(SharedState& shared, Slot& slot);

  std::shared_ptr<SharedState> shared_state_;
  std::vector<std::jthread> threads_;
  Index first_worker_, running_count_ = 0;
};

}  // namespace lexsweep
