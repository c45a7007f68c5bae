#include "study/result_batch.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lexsweep {

void DynamicValues::add_entry(Index run_index, const Measure& shape,
                              std::span<const double> recorded_values) {
  // Most runs have the same shapes as the previous run, so only recent shapes are compared.
  // Duplicates in `shapes` are harmless.
  constexpr Index max_compared_shapes = 64;
  const auto first_recent_shape =
      shapes.end() - std::min<Index>(shapes.size(), max_compared_shapes);
  const Index index = std::find(first_recent_shape, shapes.end(), shape) - shapes.begin();
  if (index == shapes.size()) shapes.push_back(shape);
  entries.push_back({run_index, index, {values.size(), values.size() + recorded_values.size()}});
  values.insert(values.end(), recorded_values.begin(), recorded_values.end());
}

void ResultBatch::add_cost(Index end, Seconds duration, Index peak_bytes) {
  if (const Index begin = get_timed_count(); end > begin)
    costs.push_back({end, duration / static_cast<double>(end - begin), peak_bytes});
}

Seconds ResultBatch::get_total_duration() const {
  Seconds total{};
  for (Index begin = 0; const RunCost& cost : costs)
    total += cost.duration * static_cast<double>(cost.end - std::exchange(begin, cost.end));
  return total;
}

void append_batch(ResultBatch& batch, const ResultBatch& other) {
  const DynamicValues& other_values = other.dynamic_values;
  for (const auto& [run, shape, values] : other_values.entries) {
    batch.dynamic_values.add_entry(
        batch.run_count() + run, other_values.shapes[shape],
        std::span(other_values.values).subspan(values.begin, values.size()));
  }
  const auto append_elements = [](auto& destination, const auto& source) {
    destination.insert(destination.end(), source.begin(), source.end());
  };
  for (const Range& cells : other.cells) append_range(batch.cells, cells);
  for (const RunCost& cost : other.costs)
    batch.costs.push_back({batch.run_count() + cost.end, cost.duration, cost.peak_bytes});
  append_elements(batch.status, other.status);
  append_elements(batch.checkpoint_names, other.checkpoint_names);
  append_elements(batch.failures, other.failures);
  batch.values.resize(std::max(batch.values.size(), other.values.size()));
  for (std::size_t array = 0; array < other.values.size(); ++array) {
    append_elements(batch.values[array], other.values[array]);
  }
}

bool are_values_equal(std::span<const double> first, std::span<const double> second) {
  return std::ranges::equal(
      first, second, [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

}  // namespace lexsweep
