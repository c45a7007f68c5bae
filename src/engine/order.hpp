#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "lexsweep/model.hpp"
#include "study/space.hpp"

namespace lexsweep {

// Each `group_size` consecutive positions can share work. A group is partitioned into tiles of at
// most `tile_size` runs, which are passed to Model::run_together.
struct Tiling {
  Index group_size = 1, tile_size = 1;

  // Returns the first position of the tile that contains `position`.
  Index get_tile_begin(Index position) const {
    return position - position % group_size % tile_size;
  }
  // Returns the exclusive end of the tile that contains `position`.
  Index get_tile_end(Index position) const {
    if (group_size == 1) return position + 1;
    const Index offset = position % group_size;
    return position - offset + std::min(group_size, (offset / tile_size + 1) * tile_size);
  }
};

// The dispatch order of runs: seed-major, with points that can share work adjacent, regardless of
// the order of the job's axes. A run's position is its index in this order.
class Order {
 public:
  Order(const Space& space, const Description& model, bool share_work = true);

  const Tiling& get_tiling() const { return tiling_; }
  Index point_count() const { return point_count_; }
  // Writes the row index of each axis at `position` to `rows`, and returns the run's cell.
  Index decode_position(Index position, std::span<Index> rows) const;
  // Returns the position of `cell`. This is the inverse of decode_position().
  Index get_position(Index cell) const;

 private:
  // A permutation of an axis's rows in which each block of `block_size` rows can share work.
  // `sorted_indices` is the inverse of `sorted_rows`.
  struct AxisOrder {
    std::vector<Index> sorted_rows, sorted_indices;
    Index block_size = 1;
    Index cell_stride = 1, outer_stride = 1, inner_stride = 1;
  };
  static AxisOrder sort_axis(const Axis& axis, const Description& model, bool can_share);

  std::vector<AxisOrder> axis_orders_;
  Tiling tiling_;
  Index point_count_;
};

}  // namespace lexsweep
