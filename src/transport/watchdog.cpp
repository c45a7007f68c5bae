#include "transport/watchdog.hpp"

#include "engine/dispatch.hpp"

namespace lexsweep {

Watchdog::Watchdog(Seconds grace_period, std::function<void()> terminate_process)
    : thread_([this, grace_period,
               on_timeout = std::move(terminate_process)](const std::stop_token& stop_token) {
        // Count ticks instead of elapsed time, to exclude time during which the process is
        // suspended.
        constexpr Seconds tick = 250ms;
        for (Seconds overdue_duration{}; sleep_unless_stopped(tick, stop_token);) {
          if (poll_stop_reason(deadline_) != StopReason::none &&
              (overdue_duration += tick) > grace_period)
            on_timeout();
        }
      }) {}

}  // namespace lexsweep
