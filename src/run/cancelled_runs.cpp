#include "run/cancelled_runs.hpp"

#include <algorithm>
#include <format>
#include <set>

#include "lexsweep/text.hpp"
#include "study/study.hpp"

namespace lexsweep {

CancelledRuns::CancelledRuns(std::vector<RunningTile> tiles, const Order& order,
                             Seconds attempt_duration, bool has_saved, CostTable& costs)
    : has_saved_(has_saved) {
  constexpr Seconds min_age = 50ms;  // a younger run may not have started
  std::ranges::sort(tiles, std::greater(), &RunningTile::age);
  std::vector<Index> rows(max_axes);
  for (const auto& [positions, age] : tiles) {
    for (Index position = positions.begin; position < positions.end && age > min_age; ++position) {
      const Index cell = ages_.emplace_back(order.decode_position(position, rows), age).first;
      if (costs.entries.empty() || age < attempt_duration / 10) continue;
      PointCost& cost = costs.entries[costs.get_index(cell)];
      cost.merge({.cancelled_seconds =
                      static_cast<float>(age.count() / static_cast<double>(positions.size()))});
      if (cost.is_overlong()) overlong_cells_.push_back(cell);
    }
  }
}

void CancelledRuns::add_to_log(Log& log) const {
  if (has_saved_) return;
  const std::set cells(std::from_range, overlong_cells_);
  std::erase_if(log.cancelled_cells, [&](Index cell) { return cells.contains(cell); });
  log.cancelled_cells.append_range(cells);
}

std::string CancelledRuns::describe(const Space& space) const {
  constexpr std::size_t max_point_count = 10;
  if (ages_.empty()) return {};
  std::set<std::string> points;
  StringList items;
  for (const auto& [cell, age] : ages_) {
    const auto [point, is_new] = points.insert(describe_cost_point(space, cell));
    if (is_new && points.size() <= max_point_count)
      items.push_back(std::format("{} (after {})", *point, format_duration(age)));
  }
  if (points.size() > items.size())
    items.push_back(std::format("and {} more points", points.size() - items.size()));
  const char* advice =
      has_saved_ ? " Runs with a checkpoint will resume from it."
      : has_overlong_runs()
          ? " The next attempt starts with the other points. A run must fit in the time limit, or "
            "save checkpoints."
          : "";
  return std::format("The time limit cancelled {} run{}, at {}.{}", ages_.size(),
                     ages_.size() == 1 ? "" : "s", join(items, "; "), advice);
}

}  // namespace lexsweep
