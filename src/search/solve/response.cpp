#include "search/solve/response.hpp"

#include <algorithm>
#include <ranges>

#include "stats/intervals.hpp"

namespace lexsweep {

void SampledResponse::add_sample(double position, const Moments& moments) {
  Moments& sample = samples_[position];
  const Moments previous = sample;
  sample.merge(moments);
  const Index degrees_of_freedom = moments.count - (previous.count == 0 ? 1 : 0);
  if (degrees_of_freedom > 0)
    deviations_.push_back(
        {sample.squared_deviations - previous.squared_deviations, degrees_of_freedom});
  is_binary_ &= moments.is_binary;
  has_deviations_ |= sample.max > sample.min;
}

std::vector<double> SampledResponse::get_tried_positions() const {
  std::vector<double> positions;
  std::ranges::set_union(samples_ | std::views::keys, invalid_positions_,
                         std::back_inserter(positions));
  return positions;
}

double SampledResponse::estimate_variance() const {
  if (is_boolean()) return target_ * (1 - target_);
  if (!has_deviations_) return 0;
  // Use the later half of `deviations_`, whose settings are nearest to the crossing.
  constexpr Index min_degrees_of_freedom = 20;
  double sum_of_squares = 0;
  Index degrees_of_freedom = 0;
  std::vector<double> variances;
  for (const Deviations& contribution : deviations_ | std::views::reverse) {
    if (variances.size() > deviations_.size() / 2 && sum_of_squares > 0 &&
        degrees_of_freedom >= min_degrees_of_freedom)
      break;
    sum_of_squares += contribution.sum_of_squares;
    degrees_of_freedom += contribution.degrees_of_freedom;
    variances.push_back(contribution.sum_of_squares /
                        static_cast<double>(contribution.degrees_of_freedom));
  }
  // With heavy tails, `variances` vary more than `degrees_of_freedom` implies. Satterthwaite's
  // approximation gives the effective degrees of freedom.
  const Moments variance_moments = compute_moments(variances);
  const double effective_degrees_of_freedom = 2 * variance_moments.mean * variance_moments.mean *
                                              static_cast<double>(variance_moments.count) /
                                              variance_moments.get_variance();
  if (effective_degrees_of_freedom < static_cast<double>(degrees_of_freedom))
    degrees_of_freedom = std::max<Index>(2, static_cast<Index>(effective_degrees_of_freedom));
  const double inflation = compute_student_quantile(degrees_of_freedom) / normal_quantile;
  return variance_moments.mean * inflation * inflation;
}

double SampledResponse::estimate_variance(const Moments& moments, double pooled_variance) const {
  return is_boolean() || moments.count < 2 ? pooled_variance
                                           : std::max(pooled_variance, moments.get_variance());
}

std::vector<SampledResponse::SignRun> SampledResponse::find_sign_runs() const {
  const double pooled_variance = estimate_variance();
  const auto is_significant = [](double sum, double variance_of_sum) {
    return sum * sum > significant_z_score * significant_z_score * variance_of_sum;
  };
  const auto get_sign = [&](const auto& entry) {
    const double residual = get_residual(entry.second);
    return residual > 0 ? 1 : residual < 0 ? -1 : 0;
  };
  const auto has_same_sign = [&](const auto& left, const auto& right) {
    return get_sign(left) == get_sign(right);
  };
  std::vector<SignRun> sign_runs;
  for (const auto& group : samples_ | std::views::chunk_by(has_same_sign)) {
    // One significant sample suffices, since samples nearer the target reduce the pooled z-score.
    bool has_significant_sample = false;
    double sum = 0, variance_of_sum = 0;
    for (const Moments& moments : group | std::views::values) {
      const auto count = static_cast<double>(moments.count);
      const double variance = count * estimate_variance(moments, pooled_variance);
      has_significant_sample |= is_significant(count * get_residual(moments), variance);
      sum += count * get_residual(moments);
      variance_of_sum += variance;
    }
    if (!has_significant_sample && !is_significant(sum, variance_of_sum)) continue;
    const int sign = get_sign(group.front());
    if (sign_runs.empty() || sign_runs.back().sign != sign)
      sign_runs.push_back({group.front().first, 0, sign});
    sign_runs.back().last_position = group.back().first;
  }
  return sign_runs;
}

}  // namespace lexsweep
