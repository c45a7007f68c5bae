#pragma once

#include <chrono>
#include <limits>
#include <stop_token>
#include <string>
#include <string_view>

namespace lexsweep {

using namespace std::chrono_literals;

using Seconds = std::chrono::duration<double>;
// A time on the monotonic clock. It is floating-point, so that a deadline can be infinite.
using TimePoint = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

constexpr Seconds no_timeout(std::numeric_limits<double>::infinity());
constexpr TimePoint no_deadline(no_timeout);

inline TimePoint now() { return std::chrono::steady_clock::now(); }

// Sleeps for `duration`. Returns false as soon as a stop is requested on `stop_token`.
bool sleep_unless_stopped(Seconds duration, const std::stop_token& stop_token);

// Returns the current UTC date and time in ISO 8601 format.
std::string get_utc_timestamp();

// Parses `text` as "90s", "1h30m", "2d" or a Slurm time format, in which a number without a unit is
// minutes. Throws InputError unless the result is positive and below 1e9 seconds.
Seconds parse_duration(std::string_view text);

// Formats `duration` as "1.25s", "42s", "3m05s" or "2h30m".
std::string format_duration(Seconds duration);

}  // namespace lexsweep
