#include "stats/moments.hpp"

#include <algorithm>

namespace lexsweep {

void Moments::merge(const Moments& other) {
  if (other.count == 0) return;
  const double difference = other.mean - mean;
  const double weight = static_cast<double>(other.count) / static_cast<double>(count + other.count);
  squared_deviations +=
      other.squared_deviations + difference * difference * weight * static_cast<double>(count);
  mean += difference * weight;
  count += other.count;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  is_binary &= other.is_binary;
}

double Moments::get_variance() const {
  return count < 2 ? std::nan("") : squared_deviations / static_cast<double>(count - 1);
}

Moments compute_moments(std::span<const double> values) {
  Moments moments;
  const auto first_finite =
      std::ranges::find_if(values, [](double value) { return std::isfinite(value); });
  const double origin = first_finite == values.end() ? 0 : *first_finite;
  double sum = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    ++moments.count;
    sum += value - origin;
    moments.min = std::min(moments.min, value);
    moments.max = std::max(moments.max, value);
    moments.is_binary &= value == 0 || value == 1;
  }
  if (moments.count == 0) return moments;
  const auto count = static_cast<double>(moments.count);
  // The sum of 0/1 values is exact, so their mean is the correctly rounded proportion.
  moments.mean = moments.is_binary ? (sum + origin * count) / count : origin + sum / count;
  for (const double value : values) {
    if (!std::isnan(value))
      moments.squared_deviations += (value - moments.mean) * (value - moments.mean);
  }
  return moments;
}

}  // namespace lexsweep
