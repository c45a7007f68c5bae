#pragma once

#include <span>
#include <vector>

#include "study/result_batch.hpp"
#include "study/study.hpp"

namespace lexsweep {

// A view of the run at `index` in `arrays`.
struct RunValues {
  const ArrayValues& arrays;
  Index index = 0;
};

// Tests whether two sets of values are consistent with the same run of one model. All comparisons
// of a stored run with a repeated or merged run use this class.
class ValueComparator {
 public:
  // `study` must outlive the comparator.
  explicit ValueComparator(const Study& study);

  // Returns the names of the repeatable measures in which `first` and `second` differ. Both must
  // have the study's layout, except that an array may be empty; it then equals only an empty array.
  StringList find_changed_measures(RunValues first, RunValues second) const;

  // Returns true if finished runs may lack values in `array`, so that NaN there matches any value.
  bool can_have_missing_values(std::size_t array) const { return can_have_missing_values_[array]; }

 private:
  const Study& study_;
  std::vector<Index> widths_;
  std::vector<bool> can_have_missing_values_;
};

}  // namespace lexsweep
