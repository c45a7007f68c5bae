#pragma once

#include <numbers>

#include "lexsweep/math.hpp"

namespace lexsweep::word_learning {

// A non-negative double with an extended exponent, so that products over long utterances do not
// underflow. The value is mantissa_ * radix^exponent_. Scaling by a power of two is exact, and much
// faster than summing logarithms.
class ExtendedDouble {
 public:
  explicit ExtendedDouble(double value) { *this *= value; }

  // Precondition: `factor` is 0, or in [2^-256, 2^256].
  void operator*=(double factor) {
    mantissa_ *= factor;
    if (mantissa_ > radix) {
      mantissa_ /= radix;
      ++exponent_;
    } else if (mantissa_ < 1 / radix) {
      mantissa_ *= radix;
      --exponent_;
    }
  }

  void operator+=(ExtendedDouble other) {
    if (other.mantissa_ == 0) return;
    if (mantissa_ == 0) exponent_ = other.exponent_;
    for (; exponent_ < other.exponent_; ++exponent_) mantissa_ /= radix;
    for (; other.exponent_ < exponent_; ++other.exponent_) other.mantissa_ /= radix;
    mantissa_ += other.mantissa_;
  }

  double log() const { return portable::log(mantissa_) + exponent_ * (256 * std::numbers::ln2); }

 private:
  static constexpr double radix = 0x1p256;

  double mantissa_ = 1;
  int exponent_ = 0;
};

}  // namespace lexsweep::word_learning
