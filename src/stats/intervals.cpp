// The score interval generalises Wilson's to a bounded measure: it contains the means that are
// compatible with the sample plus unobserved mass at a bound. For n values with variance s^2
// (divisor n), a quantile z, and the distance D from the mean to the bound on one side, it extends
// to that side by the positive root d of
//
//   (n + z^2) d^2 - z^2 (D - s^2 / D) d - z^2 s^2 = 0.
//
// For 0/1 values and the normal quantile this is Wilson's interval, so both use this formula.
// Where a measure has no finite bound, the sample minimum or maximum substitutes for it.
#include "stats/intervals.hpp"

#include <algorithm>
#include <array>
#include <boost/math/distributions/students_t.hpp>
#include <format>
#include <map>

#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

// Below this sample size, the minimum and maximum are too close to the mean to substitute for
// bounds, so each unbounded side extends at least as far as Student's interval.
constexpr Index min_count_for_extremes = 20;

bool is_boolean(const Moments& moments, const MeasureType& type) {
  return type.is_boolean || (type == MeasureType() && moments.is_binary);
}

bool has_interval(const Moments& moments, const MeasureType& type) {
  return moments.count >= (is_boolean(moments, type) ? 1 : 2) &&
         std::isfinite(moments.squared_deviations);
}

// Boost uses the C library's log and exp, whose last bits differ between machines, so the result is
// rounded to nine digits.
double compute_rounded_quantile(double degrees_of_freedom, double alpha) {
  thread_local std::map<std::pair<double, double>, double> cache;
  const auto [entry, is_new] = cache.try_emplace({degrees_of_freedom, alpha});
  if (is_new) {
    const double exact =
        quantile(complement(boost::math::students_t(degrees_of_freedom), alpha / 2));
    entry->second = *parse_number(std::format("{:.9g}", exact));
  }
  return entry->second;
}

class ScoreEquation {
 public:
  ScoreEquation(const Moments& moments, const MeasureType& type, double alpha = default_alpha)
      : count_(static_cast<double>(moments.count)), variance_(moments.squared_deviations / count_) {
    const bool is_wilson = is_boolean(moments, type);
    const Bounds declared_bounds = is_wilson ? MeasureType::boolean().bounds : type.bounds;
    bounds = {std::isfinite(declared_bounds.low) ? declared_bounds.low : moments.min,
              std::isfinite(declared_bounds.high) ? declared_bounds.high : moments.max};
    const double z = !is_wilson               ? compute_student_quantile(moments.count - 1, alpha)
                     : alpha == default_alpha ? normal_quantile
                                              : compute_rounded_quantile(HUGE_VAL, alpha);
    z_squared_ = z * z;
  }

  // Returns the positive root d of the score equation, where `distance` is D.
  double solve_for_extent(double distance) const {
    if (distance <= 0) return 0;
    const double a = count_ + z_squared_, b = z_squared_ * (distance - variance_ / distance),
                 c = z_squared_ * variance_, root = std::sqrt(b * b + 4 * a * c);
    // The two forms are equal, and each avoids cancellation for its sign of b.
    return b >= 0 ? (b + root) / (2 * a) : 2 * c / (root - b);
  }

  // Solves the score equation for the sample size n, where `distance` is D and `extent` is d.
  double solve_for_count(double distance, double extent) const {
    if (distance <= extent) return 0;
    return z_squared_ * (((distance - variance_ / distance) + variance_ / extent) / extent - 1);
  }

  Bounds bounds;

 private:
  double count_, variance_, z_squared_ = 0;
};

Bounds compute_score_interval(const Moments& moments, const MeasureType& type, double alpha) {
  const ScoreEquation equation(moments, type, alpha);
  return {moments.mean - equation.solve_for_extent(moments.mean - equation.bounds.low),
          moments.mean + equation.solve_for_extent(equation.bounds.high - moments.mean)};
}

}  // namespace

double compute_student_quantile(Index degrees_of_freedom, double alpha) {
  if (alpha != default_alpha)
    return compute_rounded_quantile(static_cast<double>(degrees_of_freedom), alpha);
  constexpr std::array quantile_table = {
      12.70620473617, 4.302652729749, 3.182446305284, 2.776445105198, 2.570581835636,
      2.446911851145, 2.364624251593, 2.306004135204, 2.262157162798, 2.228138851986,
      2.200985160092, 2.178812829667, 2.160368656463, 2.144786687918, 2.131449545560,
      2.119905299221, 2.109815577833, 2.100922040241, 2.093024054408, 2.085963447266,
      2.079613844728, 2.073873067904, 2.068657610419, 2.063898561628, 2.059538552753,
      2.055529438643, 2.051830516480, 2.048407141795, 2.045229642133, 2.042272456301};
  if (degrees_of_freedom <= quantile_table.size()) return quantile_table[degrees_of_freedom - 1];
  // The Cornish-Fisher expansion (Abramowitz and Stegun 26.7.5), highest-order term first.
  constexpr std::array coefficients = {0.7328982119816, 1.589534053394, 2.555849679508,
                                       2.822498615740, 2.372271230299};
  double correction = 0;
  for (const double coefficient : coefficients)
    correction = (correction + coefficient) / static_cast<double>(degrees_of_freedom);
  return normal_quantile + correction;
}

Bounds compute_interval(const Moments& moments, const MeasureType& type, Sampling sampling,
                        double alpha) {
  if (!has_interval(moments, type)) return {std::nan(""), std::nan("")};
  const double mean = moments.mean;
  if (is_boolean(moments, type)) return compute_score_interval(moments, type, alpha);
  const double half_width = compute_student_quantile(moments.count - 1, alpha) *
                            std::sqrt(moments.get_variance() / static_cast<double>(moments.count));
  const Bounds student_interval = {std::max(mean - half_width, type.bounds.low),
                                   std::min(mean + half_width, type.bounds.high)};
  if (sampling == Sampling::fixed) return student_interval;
  Bounds score_interval = compute_score_interval(moments, type, alpha);
  if (moments.count >= min_count_for_extremes) return score_interval;
  if (std::isinf(type.bounds.low))
    score_interval.low = std::min(score_interval.low, student_interval.low);
  if (std::isinf(type.bounds.high))
    score_interval.high = std::max(score_interval.high, student_interval.high);
  return score_interval;
}

double estimate_sample_size(const Moments& moments, const MeasureType& type, double half_width) {
  if (!has_interval(moments, type)) return HUGE_VAL;
  const ScoreEquation equation(moments, type);
  return std::max(equation.solve_for_count(moments.mean - equation.bounds.low, half_width),
                  equation.solve_for_count(equation.bounds.high - moments.mean, half_width));
}

}  // namespace lexsweep
