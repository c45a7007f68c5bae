#pragma once

#include <array>
#include <span>

namespace lexsweep {

// Returns the first quartile, the median and the third quartile, interpolated linearly as in NumPy
// and R. Reorders `values`, which must be non-empty and free of NaN.
std::array<double, 3> compute_quartiles(std::span<double> values);

// Returns the median of `values`, or the lower of the two middle elements if the size is even.
// `values` must be non-empty.
double compute_lower_median(std::span<const double> values);

}  // namespace lexsweep
