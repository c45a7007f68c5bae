#include "study/precision.hpp"

#include <algorithm>

namespace lexsweep {

Index Precision::get_next_check(Index seed_count) const {
  const Index limit = seed_count < min_if_unbounded ? min_if_unbounded : max;
  return std::min(limit, seed_count + std::max<Index>(10, seed_count / 4));
}

Index Precision::count_checks(Index seed_count) const {
  if (seed_count < min) return 0;
  Index count = 1;
  for (Index check = min; check < max && (check = get_next_check(check)) <= seed_count;) ++count;
  return count;
}

Index Precision::round_down_to_check(Index seed_count) const {
  Index check = std::min(min, seed_count);
  while (check >= min && check < max && get_next_check(check) <= seed_count)
    check = get_next_check(check);
  return check;
}

Index Precision::get_min_value_count(const MeasureType& type, const Moments& moments) const {
  if (type.has_finite_bounds()) return min;
  // `min_if_constant` applies only once the sample has `min_if_unbounded` values.
  const bool is_constant = moments.min == moments.max && moments.count >= min_if_unbounded;
  return std::max(min, is_constant ? min_if_constant : min_if_unbounded);
}

}  // namespace lexsweep
