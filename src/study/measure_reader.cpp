#include "study/measure_reader.hpp"

#include <array>

#include "study/measures.hpp"
#include "study/values.hpp"

namespace lexsweep {

MeasureReader::MeasureReader(const Study& study, std::string_view measure,
                             std::vector<Index> labels)
    : study_(&study),
      array_(find_name_index(measure, get_names(study.arrays))),
      labels_(std::move(labels)) {
  if (!array_) return;
  label_count_ = study.arrays[*array_].size();
  is_series_ = study.arrays[*array_].is_series();
  ends_early_ = study.arrays[*array_].ends_early;
  if (is_series_) stored_steps_ = study.series.get_steps();
}

std::optional<std::size_t> MeasureReader::get_final_array() const {
  return ends_early_ ? study_->arrays[*array_].last_value_array : array_;
}

double MeasureReader::get_value(const RunReference& run, std::int64_t step) const {
  if (!array_) return std::nan("");
  if (!is_series_ || (ends_early_ && step == final_step))
    return average_labels(run.batch.values[*get_final_array()], run.index);
  if (step == final_step) step = get_step_count(run);
  const auto match = std::ranges::lower_bound(stored_steps_, step);
  if (match == stored_steps_.end() || *match != step) return std::nan("");
  return average_labels(run.batch.values[*array_],
                        run.index * stored_steps_.size() + (match - stored_steps_.begin()));
}

std::optional<MeasureReader::Location> MeasureReader::find_location(std::int64_t step) const {
  if (!array_ || labels_.size() != 1) return std::nullopt;
  if (!is_series_ || (ends_early_ && step == final_step))
    return Location{*get_final_array(), label_count_, labels_.front()};
  if (step == final_step && study_->series.lengths.size() == 1)
    step = study_->series.lengths.front();
  const auto match = std::ranges::lower_bound(stored_steps_, step);
  if (match == stored_steps_.end() || *match != step) return std::nullopt;
  return Location{*array_, stored_steps_.size() * label_count_,
                  (match - stored_steps_.begin()) * label_count_ + labels_.front()};
}

double MeasureReader::average_labels(const std::vector<double>& values, Index row) const {
  if (labels_.size() == 1) return values[row * label_count_ + labels_.front()];
  if (labels_.empty()) return study_->arrays[*array_].is_count ? 0 : std::nan("");
  double sum = 0;
  for (const Index label : labels_) sum += values[row * label_count_ + label];
  return sum / static_cast<double>(labels_.size());
}

std::vector<std::size_t> MeasureReader::get_arrays(bool needs_all_steps) const {
  if (!array_) return {};
  if (!ends_early_ || !needs_all_steps) return {*get_final_array()};
  return {*array_, *get_final_array(), study_->arrays[*array_].last_step_array};
}

double get_parameter_value(const Study& study, const std::string& parameter, Index point) {
  std::array<Index, max_axes> rows;
  study.space.get_rows(point, rows);
  const Value* value = study.space.find_value(parameter, rows);
  return to_number(value != nullptr ? *value : find_by_name(study.defaults, parameter)->value);
}

std::int64_t MeasureReader::get_step_count(const RunReference& run) const {
  if (!is_series_) return 0;
  if (ends_early_) {
    const double last_step = run.batch.values[study_->arrays[*array_].last_step_array][run.index];
    return std::isnan(last_step) ? 0 : static_cast<std::int64_t>(last_step);
  }
  const Series& series = study_->series;
  std::vector<Index> rows(series.axes.empty() ? 0 : study_->space.axes.size());
  if (!rows.empty()) study_->space.get_rows(run.cell, rows);
  return series.get_length(study_->space, rows);
}

}  // namespace lexsweep
