#pragma once

#include <cmath>
#include <span>

#include "base/range.hpp"

namespace lexsweep {

// The sufficient statistics of a sample for computing its confidence intervals.
struct Moments {
  Index count = 0;
  double mean = 0;
  double squared_deviations = 0;  // the sum of (value - mean)^2
  double min = HUGE_VAL, max = -HUGE_VAL;
  bool is_binary = true;  // every value is 0 or 1

  // Adds the values of `other` to this sample.
  void merge(const Moments& other);
  // Returns the sample variance with divisor `count` - 1, or NaN if `count` < 2.
  double get_variance() const;
};

// Returns the moments of `values`, skipping NaN. If all values are equal, `mean` is exactly that
// value and `squared_deviations` is 0.
Moments compute_moments(std::span<const double> values);

}  // namespace lexsweep
