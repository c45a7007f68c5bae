#pragma once

#include <algorithm>
#include <format>

#include "base/exit_reason.hpp"
#include "results/results_file.hpp"

namespace lexsweep {

// Run counts by status, and the conditions that determine the exit reason.
struct StatusCounts {
  Index done = 0, failed = 0, pending = 0;
  Index partial = 0;  // subset of `pending` that lacks only added measures
  // Failed runs of searches that also have successful runs. They are not included in `failed`.
  Index tolerated_failures = 0;
  // Points whose precision or search has finished without a valid result.
  Index points_without_result = 0;
  // Set only by run_sweep: the model is not repeatable, or a check was interrupted.
  bool has_mismatch = false, is_unchecked = false;

  Index get_count_with_values() const { return done + partial; }
  ExitReason get_exit_reason() const {
    if (has_mismatch) return ExitReason::some_failed;
    if (pending > 0 || is_unchecked) return ExitReason::stopped;
    return failed + points_without_result > 0 ? ExitReason::some_failed : ExitReason::complete;
  }
  std::string to_string() const {
    return std::format("{} done, {} failed, {} pending", done, failed + tolerated_failures,
                       pending);
  }
};

// Counts the statuses of all requested cells of `file`.
inline StatusCounts count_statuses(const ResultsFile& file) {
  StatusCounts counts;
  file.scan_status([&](Index /*first_cell*/, std::span<const Status> status) {
    counts.done += std::ranges::count(status, Status::done);
    counts.failed += std::ranges::count(status, Status::failed);
    counts.pending += std::ranges::count(status, Status::pending);
    if (!file.get_study().added_measures.empty())
      counts.partial += std::ranges::count(status, Status::partial);
  });
  counts.pending += counts.partial;
  return counts;
}

}  // namespace lexsweep
