#pragma once

#include <cmath>

#include "lexsweep/parameters.hpp"

namespace lexsweep {

// The domain of a measure, which selects the formula for its confidence intervals. The default is
// unbounded. Recording a value outside the domain stops the study with an error.
struct MeasureType {
  Bounds bounds = {-HUGE_VAL, HUGE_VAL};
  bool is_boolean = false;

  // Returns the type with the domain {0, 1}.
  static constexpr MeasureType boolean() { return {{0, 1}, true}; }
  // Returns the type with the closed domain [`low`, `high`]. Either bound may be infinite.
  static constexpr MeasureType bounded(double low, double high) { return {{low, high}}; }

  bool has_finite_bounds() const { return std::isfinite(bounds.low) && std::isfinite(bounds.high); }
  bool operator==(const MeasureType&) const = default;
};

}  // namespace lexsweep
