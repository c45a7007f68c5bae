#include "migration/source.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "migration/search_merge.hpp"
#include "migration/study_merge.hpp"
#include "results/answers.hpp"
#include "study/derived.hpp"

namespace lexsweep {

SourceReader::SourceReader(const Source& source, const Study& target)
    : source_(source),
      target_(target),
      cell_map_(source.study->space, target.space),
      value_map_(*source.study, target),
      widths_(target.get_array_widths()),
      is_partial_(!source.is_extension && !find_missing_measures(*source.study, target).empty()) {
  if (has_larger_budget(target, *source.study)) dropped_points_ = find_check_points(source.file);
}

Index SourceReader::get_target_cell(Index source_cell) const {
  if (!dropped_points_.empty() &&
      dropped_points_.contains(source_cell % source_.study->space.point_count()))
    return absent_index;
  return source_.is_redone && source_.is_redone(source_cell) ? absent_index
                                                             : cell_map_(source_cell);
}

void SourceReader::for_each_finished_run(const std::function<void(Index, Index)>& visit,
                                         bool includes_partial) const {
  if (is_partial_ && !includes_partial) return;
  source_.file.scan_status([&](Index first_cell, std::span<const Status> status) {
    for (Index index = 0; index < status.size(); ++index) {
      if (includes_partial ? !has_values(status[index]) : status[index] != Status::done) continue;
      if (const Index cell = get_target_cell(first_cell + index); cell != absent_index)
        visit(first_cell + index, cell);
    }
  });
}

ArrayValues SourceReader::read_runs(std::span<const Index> source_cells) const {
  ArrayValues arrays(widths_.size());
  for (std::size_t array = 0; array < arrays.size() && !source_cells.empty(); ++array)
    arrays[array] = read_array(array, source_cells);
  return arrays;
}

std::vector<double> SourceReader::read_array(std::size_t array,
                                             std::span<const Index> source_cells) const {
  const std::optional<std::size_t> source_array = value_map_.get_source_array(array);
  if (!source_array) {
    if (const auto parent = target_.arrays[array].parent;
        parent && value_map_.get_source_array(*parent))
      return derive_series_ends(array, source_cells);
    return std::vector(source_cells.size() * widths_[array], std::nan(""));
  }
  const Index width = source_.file.get_width(*source_array), first_cell = source_cells.front();
  std::vector<double> stored((source_cells.back() + 1 - first_cell) * width);
  source_.file.read_values(*source_array, first_cell, stored);
  for (Index run = 0; run < source_cells.size(); ++run) {
    const Index source_offset = source_cells[run] - first_cell;
    if (source_offset != run)
      std::copy_n(stored.data() + source_offset * width, width, stored.data() + run * width);
  }
  stored.resize(source_cells.size() * width);
  return value_map_.convert_values(array, stored);
}

// Computes a last_value or last_step array that the source lacks. Its series could not end early,
// so each run ends at the series length of its point.
std::vector<double> SourceReader::derive_series_ends(std::size_t array,
                                                     std::span<const Index> source_cells) const {
  const Study& study = *source_.study;
  const std::size_t series = *target_.arrays[array].parent;
  const std::vector<std::int64_t> steps = target_.series.get_steps();
  const std::vector<double> series_values = read_array(series, source_cells);
  const Index size = target_.arrays[series].size(), width = widths_[array];
  std::vector<double> ends(source_cells.size() * width, std::nan(""));
  std::vector<Index> rows(study.space.axes.size());
  for (Index run = 0; run < source_cells.size(); ++run) {
    study.space.get_rows(source_cells[run] % study.space.point_count(), rows);
    const std::int64_t length = study.series.get_length(study.space, rows);
    if (!study.series.is_step_recorded(length, length)) continue;
    const Index slot = std::ranges::lower_bound(steps, length) - steps.begin();
    if (target_.arrays[array].role == ArrayRole::last_step) {
      ends[run] = static_cast<double>(length);
    } else {
      std::copy_n(&series_values[run * widths_[series] + slot * size], size, &ends[run * size]);
    }
  }
  return ends;
}

CostTable read_costs(std::span<const Source> sources, const Space& space) {
  CostTable costs(space);
  for (const Source& source : costs.entries.empty() ? std::span<const Source>() : sources) {
    const CostTable source_costs = source.file.read_costs();
    const Index last_seed_cell = source.study->space.run_count() - source_costs.point_count;
    Space source_space = source.study->space;
    source_space.seeds = space.seeds;  // a point matches even if no seed does
    const CellMap to_point(source_space, space);
    for (const auto& [index, cost] : std::views::enumerate(source_costs.entries)) {
      const Index source_point = index * source_costs.stride, point = to_point(source_point);
      const bool is_redone = source.is_redone && source.is_redone(source_point) &&
                             source.is_redone(last_seed_cell + source_point);
      if (point == absent_index || is_redone) continue;
      PointCost& merged = costs.entries[costs.get_index(point)];
      merged.merge(cost);
      // Sources may contain the same runs, which must not outweigh later runs.
      if (const Index max_count = space.seeds.size() * costs.stride; merged.run_count > max_count) {
        merged.total_seconds = merged.get_mean_seconds() * static_cast<double>(max_count);
        merged.run_count = max_count;
      }
    }
  }
  return costs;
}

std::vector<Mismatch> read_mismatches(const Source& source, const Study& study) {
  std::vector<Mismatch> mismatches;
  for (Mismatch mismatch : source.file.read_log().mismatches) {
    const auto array = find_measure(study, mismatch.measure);
    if (!source.file.get_cells().contains(mismatch.cell) ||
        (array && !study.arrays[*array].repeatable))
      continue;
    mismatch.cell = SourceReader(source, study).get_target_cell(mismatch.cell);
    if (mismatch.cell != absent_index) mismatches.push_back(std::move(mismatch));
  }
  return mismatches;
}

}  // namespace lexsweep
