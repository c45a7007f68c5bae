#include "run/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <format>

#include "base/clock.hpp"
#include "base/log.hpp"

namespace lexsweep {
namespace {

constexpr const char* erase_line_sequence = "\r\033[K";

int get_terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressReporter::ProgressReporter(Index initial_done_count)
    : initial_done_count_(initial_done_count),
      is_terminal_(is_json_logging_enabled() || ::isatty(STDERR_FILENO) != 0),
      start_time_(now()),
      next_update_time_(start_time_ + (is_terminal_ ? 0s : 5s)) {}

ProgressReporter::~ProgressReporter() {
  if (has_drawn_) std::fputs(erase_line_sequence, stderr);
}

void ProgressReporter::on_progress(const ProgressEvent& event) {
  const auto [done_count, failed_count, expected_count, time_left] = event;
  const TimePoint time = now();
  const Seconds elapsed = time - start_time_;
  if (time < next_update_time_) return;
  next_update_time_ =
      time + (is_terminal_ ? Seconds(100ms) : std::clamp<Seconds>(elapsed / 2, 5s, 10min));

  const Index finished_count = initial_done_count_ + done_count + failed_count,
              total_count = std::max<Index>(1, initial_done_count_ + expected_count);
  std::string line = std::format("{:3}%  {}/{} runs", 100 * finished_count / total_count,
                                 finished_count, total_count);
  if (failed_count > 0) line += std::format(", {} failed", failed_count);
  if (const double rate = static_cast<double>(done_count + failed_count) / elapsed.count();
      rate > 0)
    line += std::format(", {:.{}f} runs/s", rate, rate < 10 ? 2 : 0);
  if (time_left) line += std::format(", {} left", format_duration(*time_left));

  if (is_json_logging_enabled() || !is_terminal_) {
    EventFields fields = {{"finished", static_cast<std::int64_t>(finished_count)},
                          {"total", static_cast<std::int64_t>(total_count)}};
    if (time_left) fields["seconds_left"] = time_left->count();
    return log_event(EventKind::progress, line, fields);
  }

  const int column_count = get_terminal_width();
  const Index width = std::clamp(column_count - 64, 5, 40);
  line = std::format("[{:<{}}] {}", std::string(width * finished_count / total_count, '#'), width,
                     line);
  std::fputs((erase_line_sequence + line.substr(0, column_count - 1)).c_str(), stderr);
  has_drawn_ = true;
}

}  // namespace lexsweep
