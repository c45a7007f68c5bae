#include "engine/order.hpp"

#include <map>
#include <numeric>
#include <ranges>

namespace lexsweep {

Order::AxisOrder Order::sort_axis(const Axis& axis, const Description& model, bool can_share) {
  AxisOrder result;
  const bool has_shared_parameter =
      std::ranges::contains(model.parameters, Work::shared, &Parameter::work);
  std::vector<const Column*> separate_columns;
  for (const Parameter& parameter : model.parameters) {
    const Column* column = axis.find_column(parameter.name);
    if (column != nullptr && parameter.work == Work::separate) separate_columns.push_back(column);
  }
  result.sorted_rows.resize(axis.size());
  std::ranges::iota(result.sorted_rows, 0);
  if (has_shared_parameter && can_share) {
    // Group the rows that are equal in all `separate_columns`. A group's ID is its first row.
    std::map<std::vector<Value>, Index> first_rows;
    std::vector<Index> group_ids, group_sizes(axis.size());
    for (Index row = 0; row < axis.size(); ++row) {
      std::vector<Value> key;
      key.reserve(separate_columns.size());
      for (const Column* column : separate_columns) key.push_back(column->values[row]);
      group_ids.push_back(first_rows.emplace(std::move(key), row).first->second);
      ++group_sizes[group_ids.back()];
    }
    std::ranges::stable_sort(result.sorted_rows, {}, [&](Index row) { return group_ids[row]; });
    result.block_size =
        std::accumulate(group_sizes.begin(), group_sizes.end(), Index{0}, std::gcd<Index, Index>);
  }
  result.sorted_indices.resize(axis.size());
  for (Index sorted_index = 0; sorted_index < axis.size(); ++sorted_index)
    result.sorted_indices[result.sorted_rows[sorted_index]] = sorted_index;
  return result;
}

Order::Order(const Space& space, const Description& model, bool share_work)
    : point_count_(space.point_count()) {
  const bool can_search_share =
      std::ranges::all_of(space.searched, [&](const SearchParameter& parameter) {
        return find_by_name(model.parameters, parameter.name)->work == Work::shared;
      });
  for (const Axis& axis : space.axes) {
    axis_orders_.push_back(sort_axis(axis, model, can_search_share));
    tiling_.group_size *= axis_orders_.back().block_size;
  }
  const Index max_tile_size = share_work ? std::max(model.largest_group, 1) : 1;
  tiling_.tile_size = ceil_div(tiling_.group_size, ceil_div(tiling_.group_size, max_tile_size));
  Index cell_stride = 1, inner_stride = 1, outer_stride = tiling_.group_size;
  for (AxisOrder& axis : axis_orders_ | std::views::reverse) {
    const Index rows = axis.sorted_rows.size();
    axis.cell_stride = std::exchange(cell_stride, cell_stride * rows);
    axis.inner_stride = std::exchange(inner_stride, inner_stride * axis.block_size);
    axis.outer_stride = std::exchange(outer_stride, outer_stride * (rows / axis.block_size));
  }
}

Index Order::decode_position(Index position, std::span<Index> rows) const {
  Index outer_index = position / tiling_.group_size, inner_index = position % tiling_.group_size,
        point = 0;
  for (std::size_t index = axis_orders_.size(); index-- > 0;) {
    const AxisOrder& axis = axis_orders_[index];
    const Index block_count = axis.sorted_rows.size() / axis.block_size;
    rows[index] = axis.sorted_rows[outer_index % block_count * axis.block_size +
                                   inner_index % axis.block_size];
    point += rows[index] * axis.cell_stride;
    outer_index /= block_count;
    inner_index /= axis.block_size;
  }
  return outer_index * point_count_ + point;
}

Index Order::get_position(Index cell) const {
  Index position = 0;
  for (const auto& axis : axis_orders_ | std::views::reverse) {
    const Index sorted_index = axis.sorted_indices[cell % axis.sorted_rows.size()];
    cell /= axis.sorted_rows.size();
    position += sorted_index / axis.block_size * axis.outer_stride +
                sorted_index % axis.block_size * axis.inner_stride;
  }
  return cell * point_count_ + position;
}

}  // namespace lexsweep
