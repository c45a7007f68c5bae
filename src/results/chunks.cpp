// Chooses chunk shapes greedily. Chunks start as single cells, and each iteration enlarges them
// along the dimension that gives the smallest total size, while that size stays within
// `budget_bytes`. Small chunks need more index entries and more reads; large chunks allocate more
// unrequested cells.
//
// If the series length differs between points, the step dimension is split into ranges too. A chunk
// then never spans points of different lengths, so all its cells need the same step ranges.
#include "results/chunks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

namespace lexsweep {
namespace {

// The overhead per chunk in HDF5's index and in lexsweep's address table.
constexpr double chunk_index_entry_bytes = 100;
constexpr double max_chunk_bytes = 1 << 18;
// An array's size budget is max_size_ratio times the size of its required values, plus its
// proportion of file_slack_bytes.
constexpr double max_size_ratio = 1.7, file_slack_bytes = 400'000;

Index compute_product(std::span<const Index> factors) {
  return std::ranges::fold_left(factors, Index{1}, std::multiplies());
}

// A partition of the cell grid into boxes, with a flag for each box that contains a required cell.
struct ChunkGrid {
  std::vector<Index> sizes, extents;
  CellSet is_required;
  double required_count = 0;

  // Returns the grid in which every `factor` adjacent boxes along `dimension` are merged.
  ChunkGrid coarsen_dimension(std::size_t dimension, Index factor) const {
    const Index inner_size = compute_product(std::span(sizes).subspan(dimension + 1)),
                row_count = sizes[dimension];
    ChunkGrid result = {sizes, extents, {}};
    result.sizes[dimension] = ceil_div(row_count, factor);
    result.extents[dimension] *= factor;
    result.is_required.resize(compute_product(result.sizes));
    const char* source = is_required.data();
    for (Index outer = 0; source != is_required.data() + is_required.size(); ++outer) {
      for (Index row = 0; row < row_count; ++row, source += inner_size) {
        char* target =
            &result.is_required[(outer * result.sizes[dimension] + row / factor) * inner_size];
        for (Index index = 0; index < inner_size; ++index) target[index] |= source[index];
      }
    }
    result.required_count = static_cast<double>(std::ranges::count(result.is_required, 1));
    return result;
  }
};

class ChunkPlanner {
 public:
  ChunkPlanner(const Study& study, const CellSet& required_cells)
      : study_(study), steps_(study.series.get_steps()), required_cells_(required_cells) {
    const Space& space = study.space;
    sizes_ = {space.seeds.size()};
    for (const Axis& axis : space.axes) sizes_.push_back(axis.size());
    cell_count_ = static_cast<double>(
        required_cells.empty() ? space.run_count() : std::ranges::count(required_cells, 1));
    if (study.series.axes.empty()) return;
    std::vector<Index> rows(space.axes.size());
    for (Index point = 0, point_count = space.point_count(); point < point_count; ++point) {
      space.get_rows(point, rows);
      Index count = required_cells.empty() ? sizes_.front() : 0;
      for (Index cell = point; cell < required_cells.size(); cell += point_count)
        count += required_cells[cell];
      if (count > 0)
        cell_counts_by_length_[study.series.get_length(space, rows)] += static_cast<double>(count);
    }
  }

  // Returns the layout for `measure`, or null if contiguous storage is within the budget.
  // `slack_bytes` is this array's proportion of file_slack_bytes.
  std::shared_ptr<const ChunkLayout> plan_array(const Measure& measure, double slack_bytes) const {
    ChunkLayout chunks;
    chunks.sizes = sizes_;
    chunks.label_count = measure.size();
    chunks.step_count = chunks.step_extent = measure.is_series() ? steps_.size() : 1;
    const bool is_ragged = measure.is_series() && !cell_counts_by_length_.empty();
    const double step_bytes = 8 * static_cast<double>(chunks.label_count),
                 total_step_count = static_cast<double>(chunks.step_count);
    const double budget_bytes = max_size_ratio * cell_count_ * step_bytes *
                                    (is_ragged ? get_mean_range_count(1) : total_step_count) +
                                slack_bytes;
    if (static_cast<double>(study_.space.run_count()) * total_step_count * step_bytes <=
        budget_bytes)
      return nullptr;

    if (is_ragged) chunks.step_extent = choose_step_extent(step_bytes);
    const bool splits_steps = chunks.step_extent < chunks.step_count;
    const ChunkGrid grid =
        coarsen_grid(step_bytes * static_cast<double>(chunks.step_extent), splits_steps,
                     budget_bytes / (splits_steps ? get_mean_range_count(chunks.step_extent) : 1));
    for (std::size_t dimension = 0; dimension < sizes_.size(); ++dimension)
      chunks.extents.push_back(std::min(grid.extents[dimension], sizes_[dimension]));
    for (Index box = 0; box < grid.is_required.size(); ++box) {
      if (grid.is_required[box] == 0) continue;
      const Index first_chunk_id = box * chunks.get_step_range_count();
      const std::vector<Index> origin = chunks.get_origin(first_chunk_id);
      for (const Index range :
           splits_steps ? get_recorded_ranges(
                              study_.series.get_length(study_.space, std::span(origin).subspan(1)),
                              chunks.step_extent)
                        : std::vector<Index>{0})
        chunks.chunk_ids.push_back(first_chunk_id + range);
    }
    return std::make_shared<const ChunkLayout>(std::move(chunks));
  }

 private:
  // Returns the indices of the step ranges, of `extent` steps each, in which a series of `length`
  // has values. The result is never empty.
  std::vector<Index> get_recorded_ranges(std::int64_t length, Index extent) const {
    const Series& series = study_.series;
    std::vector<Index> ranges;
    const auto add_step = [&](std::int64_t step) {
      const Index range = (std::ranges::lower_bound(steps_, step) - steps_.begin()) / extent;
      if (series.is_step_recorded(step, length) && (ranges.empty() || ranges.back() != range))
        ranges.push_back(range);
    };
    for (std::int64_t step = 1; series.is_unfiltered() && step <= length;
         step += static_cast<std::int64_t>(extent))
      add_step(step);
    std::ranges::for_each(series.requested_steps, add_step);
    add_step(length);
    if (ranges.empty()) ranges.push_back(0);
    return ranges;
  }

  double get_mean_range_count(Index extent) const {
    double total = 0;
    for (const auto& [length, cell_count] : cell_counts_by_length_) {
      total += cell_count * static_cast<double>(study_.series.is_unfiltered()
                                                    ? ceil_div(length, extent)
                                                    : get_recorded_ranges(length, extent).size());
    }
    return total / cell_count_;
  }

  // Returns the largest step extent whose cost is within 20% of the minimum.
  Index choose_step_extent(double step_bytes) const {
    const double cells_per_chunk =
        std::min(cell_count_ / static_cast<double>(cell_counts_by_length_.size()), 64.0);
    std::map<Index, double> costs;
    double min_cost = HUGE_VAL;
    for (Index power = 1; power < 2 * steps_.size(); power *= 2) {
      const Index extent = std::min<Index>(power, steps_.size());
      costs[extent] = get_mean_range_count(extent) * (static_cast<double>(extent) * step_bytes +
                                                      chunk_index_entry_bytes / cells_per_chunk);
      min_cost = std::min(min_cost, costs[extent]);
    }
    std::erase_if(costs, [&](const auto& entry) { return entry.second > 1.2 * min_cost; });
    return costs.rbegin()->first;
  }

  ChunkGrid coarsen_grid(double cell_bytes, bool splits_steps, double budget_bytes) const {
    ChunkGrid grid = {
        sizes_, std::vector<Index>(sizes_.size(), 1),
        required_cells_.empty() ? CellSet(study_.space.run_count(), 1) : required_cells_,
        cell_count_};
    const auto get_chunk_bytes = [&](const ChunkGrid& candidate) {
      double bytes = cell_bytes;
      for (std::size_t dimension = 0; dimension < sizes_.size(); ++dimension)
        bytes *= static_cast<double>(std::min(candidate.extents[dimension], sizes_[dimension]));
      return bytes;
    };
    const auto get_cost = [&](const ChunkGrid& candidate) {
      return candidate.required_count * (get_chunk_bytes(candidate) + chunk_index_entry_bytes);
    };
    while (true) {
      std::optional<ChunkGrid> best;
      // Ties go to later dimensions, whose cells are adjacent in the array.
      for (std::size_t dimension = sizes_.size(); dimension-- > 0;) {
        const Index row_count = grid.sizes[dimension];
        if (row_count == 1 ||
            (splits_steps && std::ranges::contains(study_.series.axes, dimension - 1)))
          continue;
        for (const Index factor : {row_count, Index{2}}) {
          if (factor > 2 && get_chunk_bytes(grid) * static_cast<double>(factor) > max_chunk_bytes)
            continue;
          ChunkGrid coarser_grid = grid.coarsen_dimension(dimension, factor);
          if (get_chunk_bytes(coarser_grid) <= max_chunk_bytes &&
              (!best || get_cost(coarser_grid) < get_cost(*best)))
            best = std::move(coarser_grid);
        }
      }
      if (!best || get_cost(*best) > std::max(get_cost(grid), budget_bytes)) return grid;
      grid = std::move(*best);
    }
  }

  const Study& study_;
  const std::vector<std::int64_t> steps_;
  const CellSet& required_cells_;
  std::vector<Index> sizes_;
  double cell_count_ = 0;
  std::map<std::int64_t, double> cell_counts_by_length_;  // empty if the length is constant
};

}  // namespace

Index ChunkLayout::get_values_per_chunk() const {
  return compute_product(extents) * step_extent * label_count;
}

std::vector<Index> ChunkLayout::get_origin(Index chunk_id) const {
  std::vector<Index> origin(sizes.size() + 1);
  origin.back() = chunk_id % get_step_range_count() * step_extent;
  chunk_id /= get_step_range_count();
  for (std::size_t dimension = sizes.size(); dimension-- > 0;) {
    const Index box_count = ceil_div(sizes[dimension], extents[dimension]);
    origin[dimension] = chunk_id % box_count * extents[dimension];
    chunk_id /= box_count;
  }
  return origin;
}

ChunkLayout::CellLocation ChunkLayout::locate_cell(Index cell) const {
  CellLocation location;
  Index box_stride = 1, cell_stride = 1;
  bool spans_later_dimensions = true;
  for (std::size_t dimension = sizes.size(); dimension-- > 0;) {
    const Index size = sizes[dimension], extent = extents[dimension], row = cell % size;
    cell /= size;
    location.box += row / extent * box_stride;
    location.cell_offset += row % extent * cell_stride;
    if (spans_later_dimensions)
      location.following_cell_count +=
          (std::min(extent - row % extent, size - row) - 1) * cell_stride;
    spans_later_dimensions &= extent == size;
    box_stride *= ceil_div(size, extent);
    cell_stride *= extent;
  }
  return location;
}

bool ChunkLayout::has_cell(Index cell) const {
  const Index first_chunk_id = locate_cell(cell).box * get_step_range_count();
  const auto match = std::ranges::lower_bound(chunk_ids, first_chunk_id);
  return match != chunk_ids.end() && *match < first_chunk_id + get_step_range_count();
}

void ChunkLayout::for_each_block(Range values,
                                 const std::function<void(const Block&)>& visit) const {
  const Index width = step_count * label_count, chunk_width = step_extent * label_count,
              range_count = get_step_range_count();
  for (Index cell = values.begin / width; cell * width < values.end;) {
    const CellLocation location = locate_cell(cell);
    const Index first_chunk_id = location.box * range_count;
    auto match = std::ranges::lower_bound(chunk_ids, first_chunk_id);
    const bool is_stored = match != chunk_ids.end() && *match < first_chunk_id + range_count;
    const Index cell_count = range_count == 1 || !is_stored ? location.following_cell_count + 1 : 1;
    for (; match != chunk_ids.end() && *match < first_chunk_id + range_count; ++match) {
      const Index start = cell * width + (*match - first_chunk_id) * chunk_width;
      const Index begin = std::max(start, values.begin),
                  end = std::min(
                      {start + cell_count * chunk_width, (cell + cell_count) * width, values.end});
      if (begin < end)
        visit({static_cast<std::size_t>(match - chunk_ids.begin()),
               location.cell_offset * chunk_width + begin - start, begin, end - begin});
    }
    cell += cell_count;
  }
}

std::vector<std::shared_ptr<const ChunkLayout>> plan_chunks(const Study& study,
                                                            const CellSet& required_cells) {
  std::vector<std::shared_ptr<const ChunkLayout>> layouts(study.arrays.size());
  if (required_cells.empty() && study.series.axes.empty()) return layouts;
  const ChunkPlanner planner(study, required_cells);
  const std::vector<Index> widths = study.get_array_widths();
  const auto total_width =
      static_cast<double>(std::ranges::fold_left(widths, Index{0}, std::plus()));
  std::map<std::pair<bool, Index>, std::shared_ptr<const ChunkLayout>> layouts_by_shape;
  for (std::size_t index = 0; index < layouts.size(); ++index) {
    const Measure& measure = study.arrays[index];
    const auto [entry, is_new] =
        layouts_by_shape.try_emplace({measure.is_series(), measure.size()});
    if (is_new && widths[index] > 0)
      entry->second = planner.plan_array(
          measure, file_slack_bytes * static_cast<double>(widths[index]) / total_width);
    layouts[index] = entry->second;
  }
  return layouts;
}

}  // namespace lexsweep
