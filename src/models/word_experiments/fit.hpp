#pragma once

#include <span>

#include "models/word_experiments/tables.hpp"

namespace lexsweep::word_experiments {

// Goodness of fit between predicted and observed accuracy over the added conditions. Each statistic
// is NaN if no item has an observed accuracy.
class Fit {
 public:
  // Adds the items of `condition`, which must outlive this object. `predictions` is indexed by
  // Item::row. Returns the condition's sum of squared errors, with each item weighted by
  // `subject_count / mean_subject_count`, or NaN if no item has an observed accuracy.
  double add_condition(const Condition& condition, std::span<const double> predictions);

  // Returns the mean of the add_condition() results, weighted by `mean_subject_count`.
  double get_loss() const { return total_weight_ > 0 ? weighted_error_sum_ / total_weight_ : NAN; }
  // Returns the unweighted sum of squared errors over all items.
  double get_sse() const { return total_weight_ > 0 ? error_sum_ : NAN; }
  // Returns Pearson's r over all items, or NaN if either variable is constant.
  double compute_correlation() const;
  // Returns the log likelihood of the observed responses, with a lapse rate of 1%.
  double compute_log_likelihood() const;

 private:
  struct ItemPrediction {
    const Item* item;
    double prediction;
  };
  std::vector<ItemPrediction> pairs_;
  double error_sum_ = 0, weighted_error_sum_ = 0, total_weight_ = 0;
};

}  // namespace lexsweep::word_experiments
