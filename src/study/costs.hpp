#pragma once

#include <vector>

#include "study/result_batch.hpp"
#include "study/space.hpp"

namespace lexsweep {

// Costs are not recorded for a study with more points.
constexpr Index max_cost_points = 1'000'000;

// The resources that the runs of one point have used. They never affect results.
struct PointCost {
  double total_seconds = 0;
  std::uint32_t run_count = 0;  // of the timed runs
  float max_seconds = 0, peak_bytes = 0;
  // The longest time after which a time limit has cancelled one of the runs.
  float cancelled_seconds = 0;

  double get_mean_seconds() const { return run_count == 0 ? 0 : total_seconds / run_count; }
  // Whether a cancelled run took far longer than any finished run.
  bool is_overlong() const { return cancelled_seconds > 2 * max_seconds; }
  void merge(const PointCost& other);
};

// Returns the number of points of `space` that have a cost, or 0 above max_cost_points.
Index count_cost_entries(const Space& space);

// The cost of each point of a space. The evaluations of a search share one entry, so an entry's
// index is its point's index divided by `stride`.
struct CostTable {
  CostTable() = default;
  explicit CostTable(const Space& space);

  // Returns the index in `entries` of `cell`, which may also be a point.
  Index get_index(Index cell) const { return cell % point_count / stride; }
  // Returns the entry of `cell`, or one without runs if `entries` is empty.
  PointCost get_cost(Index cell) const {
    return entries.empty() ? PointCost() : entries[get_index(cell)];
  }
  void add_batch(const ResultBatch& batch);

  Index point_count = 1, stride = 1;
  std::vector<PointCost> entries;
};

// Returns the indices of the axes of `space`, except for the evaluation axis of a search.
std::vector<std::size_t> list_cost_axes(const Space& space);
// Formats the coordinates of the point of `cell` on those axes, as in "steps=100 rate=0.5".
std::string describe_cost_point(const Space& space, Index cell);

}  // namespace lexsweep
