#pragma once

#include <functional>

#include "engine/run_context.hpp"
#include "engine/scheduler.hpp"
#include "results/lock.hpp"
#include "run/progress.hpp"

namespace lexsweep {

// Publishes the state of a running attempt: its progress on stderr, its Activity in the lease, and
// its costs in the file.
class AttemptMonitor final : public ProgressObserver {
 public:
  // The references must outlive this.
  AttemptMonitor(const RunContext& context, const Scheduler& scheduler, const CostPlanner& planner,
                 const WriteLock& lock, Index worker_count, Index initial_done_count)
      : context_(context),
        scheduler_(scheduler),
        planner_(planner),
        lock_(lock),
        worker_count_(worker_count),
        reporter_(initial_done_count) {}
  AttemptMonitor(const AttemptMonitor&) = delete;
  AttemptMonitor& operator=(const AttemptMonitor&) = delete;
  ~AttemptMonitor() override { lock_.publish_activity(std::nullopt); }

  void on_progress(const ProgressEvent& event) override;
  // Returns the proportion of the workers' time, up to `time`, that they have spent on batches.
  double compute_busy_proportion(TimePoint time) const;

  std::function<void(const CostTable&)> store_costs;

 private:
  Activity describe_activity(TimePoint time, std::optional<Seconds> time_left) const;

  const RunContext& context_;
  const Scheduler& scheduler_;
  const CostPlanner& planner_;
  const WriteLock& lock_;
  const Index worker_count_;
  ProgressReporter reporter_;
  const TimePoint start_time_ = now();
  TimePoint next_activity_time_{}, last_store_time_ = start_time_;
  Index stored_run_count_ = 0;
};

}  // namespace lexsweep
