#pragma once

#include <algorithm>

#include "search/search_box.hpp"
#include "stats/quantiles.hpp"

namespace lexsweep {

// The history of one CMA-ES run, from one initial mean. The methods require at least five
// generations.
struct OptimiserStart {
  SearchBox box;
  // `best_losses`, `median_losses` and `means` are indexed by generation.
  std::vector<double> best_losses{}, median_losses{};
  std::vector<UnitPoint> means{};
  std::vector<double> step_sizes{};  // by parameter, in the last generation
  double best_loss = HUGE_VAL;
  ParameterValues best_setting{};
  bool was_widened = false;  // it ended on a face of `box`, which was then extended

  // Returns the number of final generations that are averaged: a fifth, rounded up.
  std::size_t get_tail_size() const { return (means.size() + 4) / 5; }
  double get_final_loss() const {
    return compute_lower_median(std::span(median_losses).last(get_tail_size()));
  }
  double get_final_loss_variance() const {
    const std::size_t size = std::clamp<std::size_t>(get_tail_size(), 5, median_losses.size());
    return compute_moments(std::span(median_losses).last(size)).get_variance() /
           static_cast<double>(get_tail_size());
  }
  // Returns the standard deviation of the mean's `coordinate` over the last three quarters of the
  // generations.
  double get_drift(std::size_t coordinate) const {
    std::vector<double> values;
    for (const UnitPoint& mean : std::span(means).subspan(means.size() / 4))
      values.push_back(mean[coordinate]);
    return std::sqrt(compute_moments(values).get_variance());
  }
  ParameterValues get_final_setting() const {
    UnitPoint centre(means.back().size());
    for (const UnitPoint& mean : std::span(means).last(get_tail_size()))
      std::ranges::transform(centre, mean, centre.begin(), std::plus());
    for (double& coordinate : centre) coordinate /= static_cast<double>(get_tail_size());
    return box.to_values(centre);
  }
};

}  // namespace lexsweep
