#pragma once

#include "study/formula/formula.hpp"
#include "study/result_batch.hpp"
#include "study/study.hpp"

namespace lexsweep {

// Identifies one run in a ResultBatch.
struct RunReference {
  const ResultBatch& batch;
  Index index;  // in `batch`
  Index cell;
};

// Reads one value per step of a measure from result batches that have the study's array layout.
class MeasureReader {
 public:
  // `study` must outlive the reader. If `study` has no array named `measure`, as when no run of a
  // dynamic schema has recorded it yet, every value is NaN.
  // A measure with dimensions is averaged over the flat indices `labels`. If there are none, a
  // count is 0, and another measure is NaN.
  MeasureReader(const Study& study, std::string_view measure, std::vector<Index> labels = {0});

  // Returns the index of the array that stores the final value, or nullopt if there is none.
  std::optional<std::size_t> get_final_array() const;
  // Returns the indices of the arrays that get_value reads for the final step, or for
  // any step if `needs_all_steps`.
  std::vector<std::size_t> get_arrays(bool needs_all_steps) const;
  // The value of run r is at index r * width + offset of an array.
  struct Location {
    std::size_t array;
    Index width, offset;
  };
  // Returns where every run stores its value at `step`, or nullopt if get_value must compute it.
  std::optional<Location> find_location(std::int64_t step) const;
  // Returns the value of `run` at `step`, or NaN if it is missing. A scalar measure ignores `step`.
  double get_value(const RunReference& run, std::int64_t step = final_step) const;
  // Returns the series length of `run`, or 0 for a scalar measure.
  std::int64_t get_step_count(const RunReference& run) const;

 private:
  double average_labels(const std::vector<double>& values, Index row) const;

  const Study* study_;
  std::optional<std::size_t> array_;
  bool is_series_ = false, ends_early_ = false;
  std::vector<std::int64_t> stored_steps_;
  std::vector<Index> labels_;
  Index label_count_ = 1;
};

// Returns the value of `parameter` at `point`, or its default if the study does not set it.
double get_parameter_value(const Study& study, const std::string& parameter, Index point);

}  // namespace lexsweep
