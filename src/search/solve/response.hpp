#pragma once

#include <map>
#include <set>
#include <vector>

#include "stats/moments.hpp"

namespace lexsweep {

// The samples of the mean response that `solve` has collected. A position is a proportion of the
// parameter's range, and a residual is a mean minus the target.
class SampledResponse {
 public:
  // Adjacent positions whose residuals have the same sign, and differ significantly from 0.
  struct SignRun {
    double first_position, last_position;
    int sign;
  };

  explicit SampledResponse(double target) : target_(target) {}

  void add_sample(double position, const Moments& moments);
  // Records a `position` that has failed runs, or no finite mean.
  void add_invalid_position(double position) { invalid_positions_.insert(position); }

  const std::map<double, Moments>& get_samples() const { return samples_; }
  const std::set<double>& get_invalid_positions() const { return invalid_positions_; }
  // Returns the sampled and invalid positions, in ascending order.
  std::vector<double> get_tried_positions() const;
  double get_residual(const Moments& moments) const { return moments.mean - target_; }

  // Whether every value is 0 or 1, with the target strictly between.
  bool is_boolean() const { return is_binary_ && target_ > 0 && target_ < 1; }
  bool is_noisy() const { return is_boolean() || has_deviations_; }
  // Returns the variance of one run near the crossing, inflated for estimation error so that normal
  // quantiles apply. Returns 0 without noise.
  double estimate_variance() const;
  // Returns the variance of one run of the sample `moments`, which is at least `pooled_variance`.
  double estimate_variance(const Moments& moments, double pooled_variance) const;

  // Returns the sign runs in ascending order. Signs alternate, so each adjacent pair brackets a
  // crossing.
  std::vector<SignRun> find_sign_runs() const;

 private:
  struct Deviations {
    double sum_of_squares;
    Index degrees_of_freedom;
  };

  double target_;
  std::map<double, Moments> samples_;
  std::set<double> invalid_positions_;
  std::vector<Deviations> deviations_;  // one per add_sample() call that added degrees of freedom
  bool is_binary_ = true, has_deviations_ = false;
};

// The significance threshold for a residual, in standard errors. A search makes many tests, so each
// has a level of 0.1%.
constexpr double significant_z_score = 3.3;

}  // namespace lexsweep
