#pragma once

#include <utility>

namespace lexsweep::word_learning {

// Exponential decay of a table in amortized O(1) time per step. The stored values are unchanged and
// a common divisor increases: effective value = stored value / get_divisor().
class Decay {
 public:
  explicit Decay(double retention) : inverse_retention_(1 / retention) {}

  double get_divisor() const { return divisor_; }
  // Multiplies every effective value by `retention`. To prevent overflow, a divisor above 1e100 is
  // reset to 1, and `rescale_values(factor)` must then multiply each stored value by `factor`.
  void apply_step(auto rescale_values) {
    divisor_ *= inverse_retention_;
    if (divisor_ > 1e100) rescale_values(1 / std::exchange(divisor_, 1));
  }

 private:
  double inverse_retention_, divisor_ = 1;
};

}  // namespace lexsweep::word_learning
