#pragma once

#include <optional>

#include "base/clock.hpp"
#include "base/range.hpp"

namespace lexsweep {

// The progress of an attempt. The counts exclude runs that were done before it started.
struct ProgressEvent {
  Index done_count = 0, failed_count = 0;
  Index expected_count = 0;  // done_count + failed_count when the attempt completes
  std::optional<Seconds> time_left{};
};

class ProgressObserver {
 public:
  virtual ~ProgressObserver() = default;
  // Called every few milliseconds, whether or not the counts have changed.
  virtual void on_progress(const ProgressEvent& event) = 0;
};

// Reports progress on stderr: a progress bar on a terminal, or else periodic log lines. With JSON
// events it emits frequent events, from which the Python package draws a progress bar.
class ProgressReporter final : public ProgressObserver {
 public:
  // `initial_done_count` is the number of runs that were done before the attempt.
  explicit ProgressReporter(Index initial_done_count);
  ProgressReporter(const ProgressReporter&) = delete;
  ProgressReporter& operator=(const ProgressReporter&) = delete;
  // Erases the progress bar.
  ~ProgressReporter() override;

  void on_progress(const ProgressEvent& event) override;

 private:
  Index initial_done_count_;
  bool is_terminal_, has_drawn_ = false;
  TimePoint start_time_, next_update_time_;
};

}  // namespace lexsweep
