#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "base/clock.hpp"

namespace lexsweep {

// Terminates a process that must stop but is blocked, for example in an MPI call to an unresponsive
// rank. The results file tolerates this as it does SIGKILL.
class Watchdog {
 public:
  // Calls `terminate_process` if this object still exists `grace_period` after a stop signal or the
  // deadline.
  Watchdog(Seconds grace_period, std::function<void()> terminate_process);

  void set_deadline(TimePoint deadline) { deadline_ = deadline; }

 private:
  std::atomic<TimePoint> deadline_ = no_deadline;
  std::jthread thread_;
};

}  // namespace lexsweep
