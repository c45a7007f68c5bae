#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/range.hpp"

namespace lexsweep {

// What a running attempt is doing. Its master publishes this in the lease, for `status`.
struct Activity {
  struct RunningRun {
    std::uint64_t seed = 0;
    Index point = 0;
    Seconds age{};
  };

  Index worker_count = 0, busy_worker_count = 0;
  double busy_proportion = 0;  // of the workers' time since the attempt began
  std::optional<Seconds> time_left{};
  std::vector<RunningRun> longest_runs{};  // oldest first

  // Returns one line of JSON.
  std::string serialize() const;
  // Returns nullopt if `line` is empty or torn.
  static std::optional<Activity> parse(std::string_view line);
};

}  // namespace lexsweep
