#include "migration/cell_map.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace lexsweep {

CellMap::CellMap(const Space& from, const Space& to)
    : from_(from),
      to_(to),
      is_identity_(from.seeds == to.seeds && from.axes == to.axes),
      from_point_count_(from.point_count()),
      to_point_count_(to.point_count()) {
  if (is_identity_) return;
  std::map<std::string, Index> strides;
  Index stride = to_point_count_;
  for (const Axis& axis : to.axes) strides[axis.name] = stride /= axis.size();
  const auto get_row_offsets = [&](const std::string& name) {
    std::vector<Index> offsets = AxisPair(name, from, to).match_rows();
    for (Index& offset : offsets)
      offset = offset == absent_index ? absent_index : offset * strides[name];
    return offsets;
  };
  for (const Axis& axis : from.axes) offsets_.push_back(get_row_offsets(axis.name));
  for (const Axis& axis : to.axes) {
    if (from.find_axis(axis.name) != nullptr || base_offset_ == absent_index) continue;
    const Index offset = get_row_offsets(axis.name).front();
    base_offset_ = offset == absent_index ? absent_index : base_offset_ + offset;
  }
}

Index CellMap::operator()(Index cell) const {
  if (is_identity_) return cell;
  const auto seed = to_.seeds.find_index(from_.seeds[cell / from_point_count_]);
  if (!seed || base_offset_ == absent_index) return absent_index;
  Index target_cell = *seed * to_point_count_ + base_offset_;
  Index point = cell % from_point_count_;
  for (const auto& offsets : offsets_ | std::views::reverse) {
    const Index offset = offsets[point % offsets.size()];
    if (offset == absent_index) return absent_index;
    target_cell += offset;
    point /= offsets.size();
  }
  return target_cell;
}

bool contains_space(const Space& space, const Space& subspace) try {
  const CellMap map(subspace, space);
  const Index point_count = subspace.point_count();
  return map.is_identity() ||
         (std::ranges::all_of(std::views::iota(Index{0}, point_count),
                              [&](Index point) { return map(point) != absent_index; }) &&
          std::ranges::all_of(std::views::iota(Index{0}, subspace.seeds.size()),
                              [&](Index seed) { return map(seed * point_count) != absent_index; }));
} catch (const InputError&) {
  return false;  // their axes are incompatible
}

std::function<bool(Index)> make_subspace_filter(const Space& subspace, const Space& space) {
  const CellMap map(subspace, space);
  std::vector<bool> has_point(space.point_count());
  for (Index point = 0, end = subspace.point_count(); point < end; ++point)
    has_point[map(point) % has_point.size()] = true;
  return [has_point = std::move(has_point)](Index point) { return has_point[point]; };
}

}  // namespace lexsweep
