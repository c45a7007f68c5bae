#include "query/cost_report.hpp"

#include <format>
#include <ranges>

#include "migration/plan.hpp"
#include "query/csv.hpp"
#include "slurm/shard_directory.hpp"

namespace lexsweep {

void write_cost_table(const Path& path, std::ostream& output) {
  std::vector<Source> sources;
  const auto add_source = [&](const Path& source_path) {
    Source& source = sources.emplace_back(ResultsFile(source_path));
    source.study = source.file.get_shared_study();
  };
  for (const auto& directory : slurm::ShardDirectory::find_directories(path))
    std::ranges::for_each(directory.list_shards(), add_source);
  if (sources.empty() || exists(path)) add_source(path);
  // Report the largest study that contains the results file's, without any shard of another study.
  std::shared_ptr<const Study> largest_study = sources.back().study;
  for (const Source& source : sources) {
    if (contains_space(source.study->space, largest_study->space)) largest_study = source.study;
  }
  const Study& study = *largest_study;
  std::erase_if(sources, [&](const Source& source) {
    return !contains_space(study.space, source.study->space);
  });
  const CostTable costs = read_costs(sources, study.space);
  if (costs.entries.empty())
    throw InputError(std::format("costs are recorded for at most {} points, and '{}' has {}",
                                 max_cost_points, path.string(), costs.point_count / costs.stride));
  std::vector<Index> run_counts(costs.entries.size());
  std::vector<bool> is_counted(study.space.run_count());
  for (const Source& source : sources) {
    const CellMap to_cell(source.study->space, study.space);
    source.file.scan_status([&](Index source_cell, std::span<const Status> block) {
      for (const Status status : block) {
        const Index cell = has_executed(status) ? to_cell(source_cell) : absent_index;
        ++source_cell;
        if (cell == absent_index || is_counted[cell]) continue;
        is_counted[cell] = true;
        ++run_counts[costs.get_index(cell)];
      }
    });
  }

  const StringList names = {"runs", "mean_seconds", "max_seconds", "peak_memory_mb"};
  const PointColumns columns(study.space, names);
  const std::vector<std::size_t> axes = list_cost_axes(study.space);
  CsvWriter csv;
  for (const std::size_t axis : axes) csv.add_cells(columns.get_axis_header(axis));
  for (const std::string& name : names) csv.add_text(name);
  csv.end_row();
  std::vector<Index> rows(study.space.axes.size());
  for (const auto& [index, cost] : std::views::enumerate(costs.entries)) {
    if (run_counts[index] == 0) continue;
    study.space.get_rows(index * costs.stride, rows);
    for (const std::size_t axis : axes) csv.add_cells(columns.get_axis_cells(axis, rows[axis]));
    csv.add_integer(static_cast<std::int64_t>(run_counts[index]));
    for (const double value :
         {cost.get_mean_seconds(), double{cost.max_seconds}, cost.peak_bytes / 1e6})
      csv.add_cells(cost.run_count == 0 ? "," : std::format("{:.4g},", value));
    csv.end_row();
    csv.flush_if_large(output);
  }
  csv.flush(output);
}

}  // namespace lexsweep
