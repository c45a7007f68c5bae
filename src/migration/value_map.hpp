#pragma once

#include <optional>
#include <span>
#include <vector>

#include "study/measures.hpp"

namespace lexsweep {

// Converts array values from the layout of study `from` to that of study `to`.
class ValueMap {
 public:
  ValueMap(const Study& from, const Study& to);

  // Returns the array index in `from` for the index `measure` in `to`, or nullopt if there is none.
  std::optional<std::size_t> get_source_array(std::size_t measure) const {
    return sources_[measure];
  }
  // Converts `values`, which must hold complete runs. A step or label that `from` lacks becomes
  // NaN, except that a new label of a count becomes 0.
  std::vector<double> convert_values(std::size_t measure, std::span<const double> values) const;

 private:
  std::vector<std::optional<std::size_t>> sources_;
  std::vector<std::vector<Index>> target_indices_;  // by array; empty for an identity mapping
  std::vector<Index> widths_;
  std::vector<bool> is_count_;
};

}  // namespace lexsweep
