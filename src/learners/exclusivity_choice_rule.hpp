#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "lexsweep/math.hpp"

namespace lexsweep::word_learning {

// Converts a word's strengths for a set of objects to choice probabilities. Strengths that sum to
// more than 1 are normalized. Otherwise the remaining probability is distributed in proportion to
// exp(-avoidance * c), where c is the object's total strength for all other words.
class ExclusivityChoiceRule {
 public:
  explicit ExclusivityChoiceRule(double avoidance) : avoidance_(avoidance) {}

  // Replaces the strengths in `rows`, a row-major word-by-object matrix, with probabilities.
  // `object_totals` contains each column's object's strength summed over the entire vocabulary.
  void operator()(std::span<double> rows, std::span<const double> object_totals) {
    const std::size_t object_count = object_totals.size();
    guess_weights_.resize(rows.size());
    for (std::size_t row_offset = 0; row_offset < rows.size(); row_offset += object_count) {
      double min_competition = HUGE_VAL;
      for (std::size_t index = 0; index < object_count; ++index)
        min_competition =
            std::min(min_competition, guess_weights_[row_offset + index] =
                                          object_totals[index] - rows[row_offset + index]);
      for (double& guess_weight : std::span(guess_weights_).subspan(row_offset, object_count))
        guess_weight = avoidance_ * (min_competition - guess_weight);
    }
    portable::apply_exp(guess_weights_);
    for (std::size_t row_offset = 0; row_offset < rows.size(); row_offset += object_count) {
      double strength_sum = 0, guess_weight_sum = 0;
      for (std::size_t index = row_offset; index < row_offset + object_count; ++index)
        strength_sum += rows[index], guess_weight_sum += guess_weights_[index];
      const double strength_scale = strength_sum > 1 ? 1 / strength_sum : 1,
                   guess_scale = std::max(0.0, 1 - strength_sum) / guess_weight_sum;
      for (std::size_t index = row_offset; index < row_offset + object_count; ++index)
        rows[index] = strength_scale * rows[index] + guess_scale * guess_weights_[index];
    }
  }

 private:
  double avoidance_;
  std::vector<double> guess_weights_;
};

}  // namespace lexsweep::word_learning
