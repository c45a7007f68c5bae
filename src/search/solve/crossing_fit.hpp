#pragma once

#include "lexsweep/parameters.hpp"
#include "search/solve/response.hpp"

namespace lexsweep {

// The likelihood of each location of a response's single crossing.
//
// The n sampled positions partition the range into n + 1 gaps. Gap 0 lies below the first sample
// and gap n above the last; these two outer gaps represent a response that does not cross the
// target.
class CrossingFit {
 public:
  // `response` must have at least two samples and at most one crossing, and outlive this object.
  explicit CrossingFit(const SampledResponse& response);

  // Whether the best fit crosses the target between two samples.
  bool has_crossing() const;
  // Whether the deviance of every inner gap is at least `excluded_deviance`.
  bool excludes_crossing() const;
  // Whether the best monotone fit has a significantly larger error than the noise variance
  // predicts.
  bool rejects_monotonicity() const;
  // Returns the end positions of each gap whose deviance is below `excluded_deviance`.
  std::vector<Bounds> get_plausible_gaps() const;

  // The following methods require has_crossing(). Positions are proportions of the parameter's
  // range.
  double estimate_crossing() const;
  // Returns the 95% confidence interval of the crossing.
  Bounds get_interval() const;
  // Whether the interval includes an outer gap.
  bool is_interval_open() const;
  // Returns the `probability` quantile of the crossing's posterior under a uniform prior. Requires
  // a noisy response. `outer_weight` is additional prior mass for each outer gap.
  double get_quantile(double probability, double outer_weight = 0) const;

 private:
  std::span<const double> get_inner_deviances() const {
    return std::span(deviances_).subspan(1, deviances_.size() - 2);
  }
  // Returns the indices of the first and last gaps of the 95% interval.
  std::pair<std::size_t, std::size_t> find_interval_gaps() const;

  const SampledResponse& response_;
  double variance_, min_error_ = 0;
  std::vector<double> edges_, deviances_;  // gap i is [edges_[i], edges_[i + 1]]
};

}  // namespace lexsweep
