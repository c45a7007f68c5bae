#pragma once

#include <map>
#include <string>

#include "stats/intervals.hpp"

namespace lexsweep {

// A sequential stopping rule: each point runs consecutive seeds, until the 95% confidence interval
// of each measure in `half_widths` has at most that half-width, and the claims that use the point
// need no more.
struct Precision {
  std::map<std::string, double> half_widths;
  Index min = 0, max = 0;
  // The minimum seed count for a measure without finite bounds. It exceeds `min` only if a
  // measure's type is unknown until the model has run.
  Index min_if_unbounded = 0;
  // The minimum seed count for an unbounded measure whose values are all equal, since such a sample
  // gives no estimate of the variance.
  Index min_if_constant = 0;
  // If true, the mean excludes missing values. If false, a missing value stops sampling at the
  // point.
  bool skip_missing = false;
  std::map<std::string, double> effect_half_widths{};  // by claim name
  bool until_decided = false;
  std::uint64_t first_seed = 1;

  // Returns true if the seed count of a point can depend on the runs of other points.
  bool uses_claims() const { return until_decided || !effect_half_widths.empty(); }
  // Returns the seed count of the check that follows the one at `seed_count`. Checks are at fixed
  // counts from `min` to `max`, about 25% apart.
  Index get_next_check(Index seed_count) const;
  // Returns the number of checks at or below `seed_count`.
  Index count_checks(Index seed_count) const;
  // Returns the seed count of the last check at or below `seed_count`, or `seed_count` if it is
  // below `min`.
  Index round_down_to_check(Index seed_count) const;
  // Returns the number of values that an interval of the sample `moments` requires.
  Index get_min_value_count(const MeasureType& type, const Moments& moments) const;

  bool operator==(const Precision&) const = default;
};

}  // namespace lexsweep
