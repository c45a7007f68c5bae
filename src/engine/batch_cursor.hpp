#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "engine/order.hpp"

namespace lexsweep {

// Yields the positions of a batch, one tile at a time. A tile is claimed by atomically advancing
// `claimed_end` past it. Another thread revokes the unclaimed positions by overwriting
// `claimed_end`, which makes the next claim fail.
class BatchCursor {
 public:
  // The arguments must outlive this object, and `claimed_end` must be 0.
  BatchCursor(const Ranges& batch, const Tiling& tiling, std::atomic<Index>& claimed_end)
      : range_(batch.begin()),
        end_(batch.end()),
        run_count_(get_total_size(batch)),
        tiling_(tiling),
        claimed_end_(claimed_end) {}

  Index get_run_count() const { return run_count_; }

  // Appends the next tile to `positions`. Returns false if the batch is exhausted or revoked.
  bool claim_tile(std::vector<Index>& positions) {
    if (range_ == end_) return false;
    Index position = std::max(last_end_, range_->begin);
    const Index tile_end = tiling_.get_tile_end(position);
    if (Index expected = last_end_; !claimed_end_.compare_exchange_strong(expected, tile_end))
      return false;
    last_end_ = tile_end;
    while (position < tile_end) {
      positions.push_back(position++);
      if (position < range_->end) continue;
      if (++range_ == end_) break;
      position = range_->begin;
    }
    return true;
  }

 private:
  Ranges::const_iterator range_, end_;
  Index run_count_;
  const Tiling& tiling_;
  std::atomic<Index>& claimed_end_;
  Index last_end_ = 0;
};

}  // namespace lexsweep
