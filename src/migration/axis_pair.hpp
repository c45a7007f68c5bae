#pragma once

#include <limits>
#include <vector>

#include "study/study.hpp"

namespace lexsweep {

// Sentinel for a row or cell that does not exist in the target space.
constexpr Index absent_index = std::numeric_limits<Index>::max();

// The axis `name` in two spaces, with a column for each parameter that it sets in either. A space
// without that axis contributes one row, which holds its fixed values.
class AxisPair {
 public:
  using Row = std::vector<Value>;
  struct Side {
    const Axis* axis;  // null if the space has no such axis
    std::vector<Row> rows;
    StringList labels;
  };

  // Throws InputError if one space has no value for a parameter that the other's axis sets.
  AxisPair(const std::string& name, const Space& first_space, const Space& second_space);

  // Returns, for each row of `first`, the index of the equal row of `second`, or absent_index.
  // Duplicate rows are paired in order.
  std::vector<Index> match_rows() const;

  StringList parameters;
  Side first, second;

 private:
  Side make_side(const Space& space, const std::string& name) const;
};

}  // namespace lexsweep
