#include "migration/value_map.hpp"

#include <algorithm>
#include <cmath>
#include <mdspan>

namespace lexsweep {

ValueMap::ValueMap(const Study& from, const Study& to) : widths_(to.get_array_widths()) {
  const std::vector<std::int64_t> steps = to.series.get_steps(),
                                  source_steps = from.series.get_steps();
  LabelIndex to_labels;
  for (const Measure& measure : to.arrays) {
    const auto source = sources_.emplace_back(find_measure(from, measure.name, sources_.size()));
    std::vector<Index>& target_indices = target_indices_.emplace_back();
    is_count_.push_back(measure.is_count);
    if (!source || (from.arrays[*source].dimensions == measure.dimensions &&
                    (!measure.is_series() || steps == source_steps))) {
      continue;
    }
    const std::vector<Index> label_indices =
        map_label_indices(from.arrays[*source], measure, to_labels);
    if (!measure.is_series()) {
      target_indices = label_indices;
      continue;
    }
    for (const std::int64_t step : source_steps) {
      const auto match = std::ranges::lower_bound(steps, step);
      const bool has_step = match != steps.end() && *match == step;
      for (const Index label_index : label_indices)
        target_indices.push_back(has_step && label_index != absent_label
                                     ? (match - steps.begin()) * measure.size() + label_index
                                     : absent_label);
    }
  }
}

std::vector<double> ValueMap::convert_values(std::size_t measure,
                                             std::span<const double> values) const {
  const std::vector<Index>& target_indices = target_indices_[measure];
  if (target_indices.empty()) return {values.begin(), values.end()};
  const Index run_count = values.size() / target_indices.size(), width = widths_[measure];
  std::vector<double> result(run_count * width, std::nan(""));
  const std::mdspan source(values.data(), run_count, target_indices.size());
  const std::mdspan target(result.data(), run_count, width);
  for (Index run = 0; run < run_count; ++run) {
    // A count is never a series, so `width` is its label count.
    if (is_count_[measure] &&
        !std::ranges::all_of(std::span(&source[run, 0], target_indices.size()),
                             [](double x) { return std::isnan(x); }))
      std::fill_n(&target[run, 0], width, 0.0);
    for (Index slot = 0; slot < target_indices.size(); ++slot) {
      if (target_indices[slot] != absent_label)
        target[run, target_indices[slot]] = source[run, slot];
    }
  }
  return result;
}

}  // namespace lexsweep
