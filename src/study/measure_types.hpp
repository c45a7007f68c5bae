#pragma once

#include <optional>

#include "study/result_batch.hpp"
#include "study/study.hpp"

namespace lexsweep {

// Returns the type of `measure` for confidence intervals: its declared type, with the bounds
// overridden by any entry in Study::bounds. A measure that no run has recorded yet has only the
// bounds of that entry.
MeasureType get_measure_type(const Study& study, std::string_view measure);

// Returns the narrowest type that includes all values of `first` and `second`.
MeasureType merge_types(const MeasureType& first, const MeasureType& second);

// Sets the type of each derived measure from its formula.
void infer_formula_types(Study& study);

// Detects recorded values that are outside their measure's type.
class BoundsChecker {
 public:
  // `study` must outlive the checker.
  explicit BoundsChecker(const Study& study);

  // Returns an error message that names an invalid value in `batch` and its run, or nullopt if all
  // values are valid.
  std::optional<std::string> find_violation(const ResultBatch& batch) const;

 private:
  struct TypedArray {
    std::size_t index;
    MeasureType type;
  };

  const Study& study_;
  std::vector<TypedArray> arrays_;
};

}  // namespace lexsweep
