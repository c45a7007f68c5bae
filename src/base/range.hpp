#pragma once

#include <cstdint>
#include <vector>

namespace lexsweep {

using Index = std::uint64_t;

// The half-open interval [begin, end).
struct Range {
  Index begin = 0, end = 0;

  Index size() const { return end - begin; }
  bool contains(Index index) const { return begin <= index && index < end; }
  bool operator==(const Range&) const = default;
};

using Ranges = std::vector<Range>;

// Appends `range` to `ranges`, coalescing it with the last element if they are adjacent.
inline void append_range(Ranges& ranges, Range range) {
  if (!ranges.empty() && ranges.back().end == range.begin) {
    ranges.back().end = range.end;
  } else {
    ranges.push_back(range);
  }
}

template <class Visit>
void for_each_index(const Ranges& ranges, Visit visit) {
  for (const Range& range : ranges) {
    for (Index index = range.begin; index < range.end; ++index) visit(index);
  }
}

inline Index get_total_size(const Ranges& ranges) {
  Index total = 0;
  for (const Range& range : ranges) total += range.size();
  return total;
}

inline Index ceil_div(Index dividend, Index divisor) { return (dividend + divisor - 1) / divisor; }

}  // namespace lexsweep
