#include "stats/quantiles.hpp"

#include <algorithm>
#include <vector>

namespace lexsweep {

// Selecting the median partitions `values`, so the selection of each other quartile processes only
// one half.
std::array<double, 3> compute_quartiles(std::span<double> values) {
  const std::size_t last_index = values.size() - 1, middle = last_index / 2;
  const auto select_quartile = [&](std::size_t quartile_number, std::size_t begin,
                                   std::size_t end) {
    const std::size_t rank = last_index * quartile_number / 4;
    if (rank >= begin && rank < end)
      std::nth_element(values.data() + begin, values.data() + rank, values.data() + end);
    const double lower_value = values[rank],
                 fraction = static_cast<double>(last_index * quartile_number % 4) / 4;
    if (fraction == 0) return lower_value;
    const std::size_t limit = rank < middle && quartile_number == 1 ? middle + 1 : values.size();
    const double upper_value = std::ranges::min(values.subspan(rank + 1, limit - rank - 1));
    return upper_value == lower_value ? lower_value
                                      : lower_value + (upper_value - lower_value) * fraction;
  };
  const double median = select_quartile(2, 0, values.size());
  return {select_quartile(1, 0, middle), median, select_quartile(3, middle + 1, values.size())};
}

double compute_lower_median(std::span<const double> values) {
  std::vector<double> copy(values.begin(), values.end());
  const auto middle = copy.begin() + (std::ssize(copy) - 1) / 2;
  std::ranges::nth_element(copy, middle);
  return *middle;
}

}  // namespace lexsweep
