#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "base/range.hpp"

namespace lexsweep {

// The queue of positions that have not been dispatched. It allocates one bit per run if any
// position is skipped, a second if any is deferred, and otherwise none.
class WorkQueue {
 public:
  explicit WorkQueue(Range positions)
      : range_(positions), unvisited_(positions), size_(positions.size()) {}
  // Returns a queue of only `positions`, which must ascend. Use it for a sparse selection.
  static WorkQueue from_ranges(const Ranges& positions);

  // Removes `position`. Call it before take_positions(), and at most once for each position.
  void skip_position(Index position);
  // Moves `position` after all non-deferred positions, unless it was skipped. Call it before
  // take_positions().
  void defer_position(Index position);
  // Moves `position` after all others, if it is queued. Call it before take_positions().
  void postpone_position(Index position);
  // Returns dispatched `positions` to the front of the queue.
  void requeue_range(Range positions);
  // Enqueues a run that an adaptive study requests. `round` starts at 1, and lower rounds are
  // dequeued first.
  void add_position(Index position, Index round);

  Index size() const { return size_; }
  // Returns the end of the first range from requeue_range(), or nullopt if there is none.
  std::optional<Index> get_requeued_end() const {
    if (requeued_.empty() || requeued_.begin()->first.first > 0) return std::nullopt;
    return requeued_.begin()->second;
  }
  // Returns the next position. The queue must not be empty.
  Index peek_position();
  // Moves up to `max_count` positions from the front to `batch`. Stops at a position that is not
  // below `limit`, or that would break the ascending order of `batch`.
  void take_positions(Index max_count, Index limit, Ranges& batch);

  // Moves up to `max_count` of the positions in `range` to `batch`, out of order. Ignores
  // deferred and postponed positions.
  void take_range(Range range, Index max_count, Ranges& batch);
  // Calls `visit` for disjoint ranges that cover the queue, in any order. `is_deferred` is true for
  // the positions that take_range() ignores.
  void for_each_range(const std::function<void(Range, bool is_deferred)>& visit) const;

 private:
  using Bits = std::vector<std::uint64_t>;  // one for each position in `range_`; empty if all are 0

  // Returns the first position in [`start`, `limit`) whose bit equals `value`, or `limit` if there
  // is none.
  Index find_position(const Bits& bits, bool value, Index start, Index limit) const;
  bool test_bit(const Bits& bits, Index position) const {
    return find_position(bits, true, position, position + 1) == position;
  }
  bool is_unvisited(Index position) const {
    return unvisited_.contains(position) && !test_bit(skipped_, position);
  }
  // Removes `position` from `requeued_`, and returns true if it was there.
  bool erase_requeued(Index position);

  Range range_, unvisited_;
  Bits skipped_, deferred_;
  std::vector<Index> postponed_;
  // Maps (round, begin) to the end of a range. Ranges from requeue_range() have round 0.
  std::map<std::pair<Index, Index>, Index> requeued_;
  Index size_;
};

}  // namespace lexsweep
