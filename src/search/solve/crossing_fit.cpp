// For each gap, isotonic regression gives the best monotone curve that crosses the target in that
// gap. The gaps whose deviance is at most `critical_deviance` form the 95% interval: this inverts a
// likelihood ratio test, as in Banerjee and Wellner (2001). The curve has no parametric form.
// Without noise, the interval is the gap in which the residual changes sign.
#include "search/solve/crossing_fit.hpp"

#include <algorithm>
#include <ranges>

#include "lexsweep/math.hpp"

namespace lexsweep {
namespace {

// The asymptotic 95% critical value for evenly spaced samples is 2.3. The solver's samples cluster
// at the crossing and may be skewed, so the value is calibrated by simulation: see
// docs/statistics.md.
constexpr double critical_deviance = 5;
constexpr double excluded_deviance = 25;

struct WeightedValue {
  double weight, value;
};

// For each prefix of `values`, multiplied by `sign`, returns the squared error of the best
// non-decreasing, non-positive fit. This is the pool-adjacent-violators algorithm.
std::vector<double> compute_errors_below_zero(std::ranges::range auto&& values, double sign) {
  struct Pool {
    double weight, mean, excess;  // `excess`: cumulative error from clamping pool means to 0
  };
  std::vector<Pool> pools;
  std::vector<double> errors = {0};
  double pooling_error = 0;
  for (const auto& [weight, value] : values) {
    Pool pool = {weight, sign * value, 0};
    for (; !pools.empty() && pools.back().mean > pool.mean; pools.pop_back()) {
      const double step = pools.back().mean - pool.mean,
                   proportion = pools.back().weight / (pools.back().weight + pool.weight);
      pooling_error += pool.weight * proportion * step * step;
      pool = {pool.weight + pools.back().weight, pool.mean + proportion * step, 0};
    }
    pool.excess = (pools.empty() ? 0 : pools.back().excess) +
                  (pool.mean > 0 ? pool.weight * pool.mean * pool.mean : 0);
    pools.push_back(pool);
    errors.push_back(pooling_error + pool.excess);
  }
  return errors;
}

}  // namespace

CrossingFit::CrossingFit(const SampledResponse& response)
    : response_(response), variance_(response.estimate_variance()), edges_{0} {
  std::vector<WeightedValue> residuals;
  for (const auto& [position, moments] : response.get_samples()) {
    edges_.push_back(position);
    residuals.push_back({static_cast<double>(moments.count), response.get_residual(moments)});
  }
  edges_.push_back(1);
  const std::size_t sample_count = residuals.size();
  deviances_.assign(sample_count + 1, HUGE_VAL);
  const auto sign_runs = response.find_sign_runs();
  for (const int direction : {1, -1}) {
    if (sign_runs.size() == 2 && sign_runs.back().sign != direction) continue;
    const auto prefix_errors = compute_errors_below_zero(residuals, direction);
    const auto suffix_errors =
        compute_errors_below_zero(residuals | std::views::reverse, -direction);
    for (std::size_t gap = 0; gap <= sample_count; ++gap)
      deviances_[gap] =
          std::min(deviances_[gap], prefix_errors[gap] + suffix_errors[sample_count - gap]);
  }
  min_error_ = std::ranges::min(deviances_);
  for (std::size_t gap = 0; gap <= sample_count; ++gap) {
    if (variance_ > 0) {
      deviances_[gap] = (deviances_[gap] - min_error_) / variance_;
      continue;
    }
    // Without noise, use the residuals' signs, since small residuals are lost to rounding in the
    // sums.
    const bool is_inner = gap > 0 && gap < sample_count;
    const auto [low, high] = is_inner
                                 ? std::minmax({residuals[gap - 1].value, residuals[gap].value})
                                 : std::pair(HUGE_VAL, HUGE_VAL);
    deviances_[gap] = low <= 0 && high >= 0 ? 0 : HUGE_VAL;
  }
}

bool CrossingFit::has_crossing() const { return std::ranges::min(get_inner_deviances()) <= 1e-9; }

bool CrossingFit::excludes_crossing() const {
  return std::ranges::min(get_inner_deviances()) >= excluded_deviance;
}

bool CrossingFit::rejects_monotonicity() const {
  double max_variance = 0, max_residual = 0;
  for (const Moments& moments : response_.get_samples() | std::views::values) {
    max_variance = std::max(max_variance, response_.estimate_variance(moments, variance_));
    max_residual = std::max(max_residual, std::abs(response_.get_residual(moments)));
  }
  // For a monotone response, `min_error_ / max_variance` is bounded by a chi-squared variable.
  const auto sample_count = static_cast<double>(response_.get_samples().size());
  return min_error_ >
         max_variance * (sample_count + significant_z_score * std::sqrt(2 * sample_count)) +
             1e-12 * max_residual * max_residual;
}

std::vector<Bounds> CrossingFit::get_plausible_gaps() const {
  std::vector<Bounds> gaps;
  for (std::size_t gap = 0; gap < deviances_.size(); ++gap) {
    if (deviances_[gap] < excluded_deviance) gaps.push_back({edges_[gap], edges_[gap + 1]});
  }
  return gaps;
}

std::pair<std::size_t, std::size_t> CrossingFit::find_interval_gaps() const {
  const auto is_inside = [](double deviance) { return deviance <= critical_deviance; };
  return {std::ranges::find_if(deviances_, is_inside) - deviances_.begin(),
          std::ranges::find_last_if(deviances_, is_inside).begin() - deviances_.begin()};
}

bool CrossingFit::is_interval_open() const {
  const auto [first, last] = find_interval_gaps();
  return first == 0 || last + 1 == deviances_.size();
}

double CrossingFit::estimate_crossing() const {
  const auto [first, last] = find_interval_gaps();
  if (first < last) {
    // Without noise, several gaps fit only if the samples between them equal the target.
    return variance_ > 0 ? get_quantile(0.5) : edges_[(first + last + 1) / 2];
  }
  const double low = edges_[first], high = edges_[first + 1];
  const double low_distance = std::abs(response_.get_residual(response_.get_samples().at(low))),
               high_distance = std::abs(response_.get_residual(response_.get_samples().at(high)));
  return low_distance == 0 ? low
                           : low + (high - low) * low_distance / (low_distance + high_distance);
}

Bounds CrossingFit::get_interval() const {
  const auto [first, last] = find_interval_gaps();
  return {edges_[first], edges_[last + 1]};
}

double CrossingFit::get_quantile(double probability, double outer_weight) const {
  std::vector<double> cumulative = {0};
  for (std::size_t gap = 0; gap < deviances_.size(); ++gap) {
    const bool is_outer = gap == 0 || gap + 1 == deviances_.size();
    const double prior = edges_[gap + 1] - edges_[gap] + (is_outer ? outer_weight : 0);
    cumulative.push_back(cumulative.back() +
                         prior * portable::exp(-std::min(deviances_[gap], 1400.0) / 2));
  }
  const double mass = probability * cumulative.back();
  const auto gap =
      std::upper_bound(cumulative.begin(), cumulative.end() - 1, mass) - cumulative.begin() - 1;
  const double proportion = (mass - cumulative[gap]) / (cumulative[gap + 1] - cumulative[gap]);
  return edges_[gap] + proportion * (edges_[gap + 1] - edges_[gap]);
}

}  // namespace lexsweep
