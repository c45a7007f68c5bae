#pragma once

#include "lexsweep/measure_type.hpp"
#include "stats/moments.hpp"

// 95% confidence intervals of a mean. Sampler decisions depend on them, so they use only IEEE
// arithmetic in a fixed order. analysis/lexsweep/stats/intervals.py has the same formulas, and both
// are tested against tests/data/intervals.csv.
namespace lexsweep {

// The 97.5% quantile of the standard normal distribution.
constexpr double normal_quantile = 1.959963984540054;

// The probability that an interval excludes the true value, unless a claim divides it further.
constexpr double default_alpha = 0.05;

// Returns the 1 - `alpha` / 2 quantile of Student's t distribution to nine digits. Requires
// `degrees_of_freedom` >= 1.
double compute_student_quantile(Index degrees_of_freedom, double alpha = default_alpha);

// Whether the sample size was fixed in advance, or determined sequentially by a precision target.
enum class Sampling { fixed, sequential };

// Returns the confidence interval of `moments.mean`. Uses Wilson's interval if `type` is Boolean,
// or is unbounded and `moments.is_binary` is set. Otherwise uses Student's interval clipped to
// `type.bounds` if `sampling` is fixed, and the score interval if it is sequential. Both limits are
// NaN if the sample is too small or not finite.
Bounds compute_interval(const Moments& moments, const MeasureType& type, Sampling sampling,
                        double alpha = default_alpha);

// Returns the sample size at which the longer side of the sequential interval would equal
// `half_width`, assuming the mean, variance, minimum and maximum of `moments`. Returns infinity if
// the interval is undefined.
double estimate_sample_size(const Moments& moments, const MeasureType& type, double half_width);

}  // namespace lexsweep
