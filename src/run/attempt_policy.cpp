#include "run/attempt_policy.hpp"

#include <algorithm>
#include <cmath>

namespace lexsweep {

bool should_isolate_runs(const Log& log, bool has_crashed_runs) {
  return has_crashed_runs ||
         (!log.attempts.empty() && log.attempts.back().end_reason == Attempt::EndReason::unknown);
}

bool should_share_work(const Log& log, Index tile_size, Seconds time_limit) {
  if (log.attempts.empty()) return true;
  const Attempt& last_attempt = log.attempts.back();
  // Without a time limit, assume that the signal that stopped the last attempt recurs after the
  // same duration.
  if (time_limit == no_timeout && last_attempt.was_signalled) time_limit = last_attempt.duration;
  if (last_attempt.end_reason == Attempt::EndReason::no_progress)
    return time_limit > 2 * last_attempt.duration;
  if (last_attempt.shared_work || last_attempt.end_reason == Attempt::EndReason::complete)
    return true;
  if (last_attempt.run_count == 0) return time_limit == no_timeout;
  const Seconds run_duration = last_attempt.duration *
                               static_cast<double>(last_attempt.worker_count) /
                               static_cast<double>(last_attempt.run_count);
  return time_limit > 2 * run_duration * static_cast<double>(tile_size);
}

}  // namespace lexsweep
