#include "study/costs.hpp"

#include <algorithm>
#include <ranges>

namespace lexsweep {
namespace {

void add_cells(CostTable& table, Range cells, const RunCost& cost) {
  const auto make_entry = [&](Index run_count) {
    return PointCost{cost.duration.count() * static_cast<double>(run_count),
                     static_cast<std::uint32_t>(run_count),
                     static_cast<float>(cost.duration.count()),
                     static_cast<float>(cost.peak_bytes)};
  };
  if (const Index seed_count = cells.size() / table.point_count; seed_count > 0) {
    for (PointCost& entry : table.entries) entry.merge(make_entry(seed_count * table.stride));
  }
  const PointCost single_run = make_entry(1);
  Index point = cells.begin % table.point_count;
  for (Index count = cells.size() % table.point_count; count > 0; --count) {
    table.entries[table.stride == 1 ? point : point / table.stride].merge(single_run);
    if (++point == table.point_count) point = 0;
  }
}

}  // namespace

void PointCost::merge(const PointCost& other) {
  total_seconds += other.total_seconds;
  run_count += other.run_count;
  max_seconds = std::max(max_seconds, other.max_seconds);
  peak_bytes = std::max(peak_bytes, other.peak_bytes);
  cancelled_seconds = std::max(cancelled_seconds, other.cancelled_seconds);
}

Index count_cost_entries(const Space& space) {
  const Index count = space.point_count() / space.get_evaluation_count();
  return count > max_cost_points ? 0 : count;
}

CostTable::CostTable(const Space& space)
    : point_count(space.point_count()),
      stride(space.get_evaluation_count()),
      entries(count_cost_entries(space)) {}

void CostTable::add_batch(const ResultBatch& batch) {
  if (entries.empty()) return;
  auto cost = batch.costs.begin();
  Index run = 0;
  for (Range cells : batch.cells) {
    while (cells.size() > 0 && cost != batch.costs.end()) {
      const Index count = std::min(cells.size(), cost->end - run);
      add_cells(*this, {cells.begin, cells.begin + count}, *cost);
      cells.begin += count;
      if ((run += count) == cost->end) ++cost;
    }
  }
}

std::vector<std::size_t> list_cost_axes(const Space& space) {
  return {std::from_range,
          std::views::iota(0UZ, space.axes.size() - (space.searched.empty() ? 0 : 1))};
}

std::string describe_cost_point(const Space& space, Index cell) {
  const std::string text = space.describe_point(cell % space.point_count(), list_cost_axes(space));
  return text.empty() ? "the only point" : text.substr(1);
}

}  // namespace lexsweep
