#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace lexsweep::language_game {

// Computes powers of eta. Positive results are clamped to a minimum of 1e-30, so that a decayed
// score never underflows to 0 or becomes a slow subnormal number.
class Decay {
 public:
  explicit Decay(double eta) : powers_{1} {
    for (std::size_t exponent = 1; exponent < powers_.size(); ++exponent) {
      powers_[exponent] = apply_floor(powers_[exponent - 1] * eta);
    }
  }

  // Returns eta^`exponent`.
  double operator()(std::uint32_t exponent) const {
    return exponent < powers_.size() ? powers_[exponent] : compute_large_power(exponent);
  }

  // Clamps a positive `value` to at least `min_value`. Returns 0 for 0.
  static double apply_floor(double value) {
    return std::max(value, std::min(value * 1e270, min_value));
  }

 private:
  static constexpr double min_value = 1e-30;

  [[gnu::cold, gnu::noinline]] double compute_large_power(std::uint32_t exponent) const {
    if (powers_.back() <= min_value) return powers_.back();
    double power = 1;
    for (double square = powers_[1]; exponent > 0;
         exponent /= 2, square = apply_floor(square * square)) {
      if (exponent % 2 == 1) power = apply_floor(power * square);
    }
    return power;
  }

  std::array<double, 1024> powers_;
};

}  // namespace lexsweep::language_game
