#pragma once

#include <functional>
#include <vector>

#include "migration/axis_pair.hpp"

namespace lexsweep {

// Maps cell indices of the space `from` to cell indices of the space `to`.
class CellMap {
 public:
  // `from` and `to` must outlive this.
  CellMap(const Space& from, const Space& to);

  // Returns the cell of `to` with the same seed and parameters as `cell`, or absent_index.
  Index operator()(Index cell) const;
  bool is_identity() const { return is_identity_; }

 private:
  const Space& from_;
  const Space& to_;
  bool is_identity_;
  Index from_point_count_, to_point_count_;
  // The point offset in `to` for each row of each axis of `from`. `base_offset_` is the constant
  // offset from the axes that only `to` has.
  std::vector<std::vector<Index>> offsets_;
  Index base_offset_ = 0;
};

// Returns whether `space` has every seed and point of `subspace`. Ignores fixed parameters.
bool contains_space(const Space& space, const Space& subspace);

// Returns a predicate for the points of `space` that lie in `subspace`. Every point of `subspace`,
// and its first seed, must be in `space`.
std::function<bool(Index point)> make_subspace_filter(const Space& subspace, const Space& space);

}  // namespace lexsweep
