// Number formatting dominates the time, so blocks of runs are formatted on several threads. Each
// block waits for its predecessor before it writes, so the output is in cell order.
#include "query/export.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <future>

#include "query/csv.hpp"
#include "study/selection.hpp"
#include "transport/launch.hpp"

namespace lexsweep {
namespace {

using BlockFuture = std::shared_future<void>;

// Formats blocks of runs. One thread uses an instance at a time.
class Exporter {
 public:
  Exporter(const ResultsFile& file, const StringList& measures, const StringList& conditions,
           const PointColumns& columns, std::ostream& output)
      : output_(output),
        file_(file),
        study_(file_.get_study()),
        selection_(study_, measures, conditions),
        columns_(columns),
        labels_(study_, selection_.get_measure_indices()),
        rows_(study_.space.axes.size()),
        values_(study_.arrays.size()) {
    for (const std::size_t index : selection_.get_measure_indices()) add_to_group(index);
  }

  void write_header() {
    csv_.add_text("seed");
    csv_.add_cells(columns_.get_header());
    if (selection_.has_series()) csv_.add_text(study_.series.name);
    csv_.add_cells(labels_.get_header());
    for (const std::size_t measure : selection_.get_measure_indices())
      csv_.add_text(study_.arrays[measure].name);
    csv_.end_row();
    csv_.flush(output_);
  }

  // Writes the runs from `first_cell` that have `status`, once `previous_block` has been written.
  void write_block(Index first_cell, std::span<const Status> status, BlockFuture previous_block) {
    previous_block_ = std::move(previous_block);
    format_runs(first_cell, status);
    flush_rows();
  }

 private:
  // Measures with equal dimensions, which share CSV rows.
  struct Group {
    std::vector<std::size_t> measures;
    std::vector<Index> label_indices;
    StringList label_cells;  // parallel to `label_indices`
    bool has_scalar = false, has_fixed_series = false;
  };
  static constexpr Index no_slot = std::numeric_limits<Index>::max();
  static constexpr std::size_t max_buffered_bytes = 8 << 20;

  void add_to_group(std::size_t index) {
    const Measure& measure = study_.arrays[index];
    auto group = std::ranges::find_if(groups_, [&](const Group& candidate) {
      return study_.arrays[candidate.measures.front()].dimensions == measure.dimensions;
    });
    if (group == groups_.end()) {
      group = groups_.insert(group, {{}, selection_.get_label_indices(measure), {}});
      for (const Index label_index : group->label_indices)
        group->label_cells.push_back(labels_.format_cells(measure, label_index));
    }
    group->measures.push_back(index);
    group->has_scalar |= !measure.is_series();
    group->has_fixed_series |= measure.is_series() && !measure.ends_early;
    group_by_measure_[index] = group - groups_.begin();
  }

  void read_selected_arrays(Index first_cell, Index run_count) {
    const auto read_array = [&](std::size_t array) {
      values_[array].resize(run_count * file_.get_width(array));
      file_.read_values(array, first_cell, values_[array]);
    };
    for (const std::size_t index : selection_.get_measure_indices()) {
      read_array(index);
      if (!study_.arrays[index].ends_early) continue;
      read_array(study_.arrays[index].last_value_array);
      read_array(study_.arrays[index].last_step_array);
    }
  }

  void flush_rows() {
    if (previous_block_.valid()) std::exchange(previous_block_, {}).get();
    csv_.flush(output_);
  }

  void format_runs(Index first_cell, std::span<const Status> status) {
    const Index point_count = study_.space.point_count();
    bool is_read = false;
    for (Index index = 0; index < status.size(); ++index) {
      const Index seed = (first_cell + index) / point_count;
      if (!has_values(status[index]) || !selection_.has_seed(seed)) continue;
      study_.space.get_rows((first_cell + index) % point_count, rows_);
      if (!selection_.has_point(rows_)) continue;
      if (!std::exchange(is_read, true)) read_selected_arrays(first_cell, status.size());
      const std::string point = columns_.format_cells(rows_);
      for (std::size_t group = 0; group < groups_.size(); ++group)
        write_run(static_cast<std::int64_t>(study_.space.seeds[seed]), point, index, group);
    }
  }

  std::int64_t get_last_step(std::size_t series, Index run) const {
    const double last = values_[study_.arrays[series].last_step_array][run];
    return std::isnan(last) ? 0 : static_cast<std::int64_t>(last);
  }

  // Returns the steps for which `run` has rows in `group`. They end at the last step of its longest
  // series.
  const std::vector<Selection::Step>& get_row_steps(const Group& group, Index run) {
    std::vector<std::int64_t> ends;
    for (const std::size_t measure : group.measures) {
      if (study_.arrays[measure].ends_early) ends.push_back(get_last_step(measure, run));
    }
    steps_.clear();
    if (ends.empty()) return group.has_fixed_series ? selection_.get_point_steps(rows_) : steps_;
    steps_ = selection_.get_point_steps(rows_, !group.has_fixed_series);
    const std::int64_t max_end = std::ranges::max(ends);
    if (!group.has_fixed_series && max_end > 0)
      std::erase_if(steps_, [&](const Selection::Step& step) { return step.number > max_end; });
    for (const std::int64_t end : selection_.is_last_step_selected() ? ends : decltype(ends)()) {
      const auto position = std::ranges::lower_bound(steps_, end, {}, &Selection::Step::number);
      if (end > 0 && (position == steps_.end() || position->number != end))
        steps_.insert(position, {end, no_slot});
    }
    return steps_;
  }

  double get_value(std::size_t index, Index run, const Selection::Step& step,
                   Index label_index) const {
    const StoredArray& measure = study_.arrays[index];
    const auto get_slot_value = [&](std::size_t array, Index slot) {
      return values_[array][run * file_.get_width(array) + slot * measure.size() + label_index];
    };
    if (!measure.is_series()) return get_slot_value(index, 0);
    if (step.index != no_slot) return get_slot_value(index, step.index);
    const bool is_last = measure.ends_early && step.number == get_last_step(index, run);
    return is_last ? get_slot_value(measure.last_value_array, 0) : std::nan("");
  }

  // Writes the rows of `run` for one group. A scalar measure is repeated on every row, and gets a
  // separate row if the run has no recorded step.
  void write_run(std::int64_t seed, const std::string& point, Index run, std::size_t group_index) {
    const Group& group = groups_[group_index];
    const std::vector<Selection::Step>& steps = get_row_steps(group, run);
    if (steps.empty() && !group.has_scalar) return;
    for (const Selection::Step& step : steps.empty() ? placeholder_steps_ : steps) {
      for (std::size_t label = 0; label < group.label_indices.size(); ++label) {
        csv_.add_integer(seed);
        csv_.add_cells(point);
        if (selection_.has_series())
          steps.empty() ? csv_.add_cells(",") : csv_.add_integer(step.number);
        csv_.add_cells(group.label_cells[label]);
        for (const std::size_t measure : selection_.get_measure_indices()) {
          csv_.add_number(group_by_measure_[measure] == group_index
                              ? get_value(measure, run, step, group.label_indices[label])
                              : std::nan(""));
        }
        csv_.end_row();
        if (csv_.size() > max_buffered_bytes) flush_rows();
      }
    }
  }

  std::ostream& output_;
  const ResultsFile& file_;
  const Study& study_;
  Selection selection_;
  const PointColumns& columns_;
  const LabelColumns labels_;
  const std::vector<Selection::Step> placeholder_steps_ = {{0, no_slot}};
  std::vector<Group> groups_;
  std::vector<std::size_t> group_by_measure_ = std::vector<std::size_t>(study_.arrays.size());
  std::vector<Selection::Step> steps_;
  std::vector<Index> rows_;
  std::vector<std::vector<double>> values_;
  CsvWriter csv_;
  BlockFuture previous_block_;
};

}  // namespace

void write_export_table(const ResultsFile& file, const StringList& measures,
                        const StringList& conditions, std::ostream& output) {
  constexpr Index block_bytes = 1 << 18, max_thread_count = 8;
  const Index block_size = ceil_div(block_bytes, file.get_study().get_bytes_per_run());
  // A run that exceeds a block can be very large, so only one is held in memory.
  const Index thread_count =
      block_size == 1 ? 1 : std::min(get_default_thread_count(), max_thread_count);
  const PointColumns columns(file.get_study().space);
  std::deque<Exporter> exporters;
  while (exporters.size() < thread_count)
    exporters.emplace_back(file, measures, conditions, columns, output);
  exporters.front().write_header();
  std::deque<BlockFuture> blocks;
  const auto start_block = [&](Index first_cell, std::span<const Status> status) {
    const BlockFuture previous_block = blocks.empty() ? BlockFuture() : blocks.back();
    if (blocks.size() == thread_count) {
      blocks.front().get();
      blocks.pop_front();
    }
    blocks.emplace_back(std::async(std::launch::async, &Exporter::write_block,
                                   &exporters[first_cell / block_size % thread_count], first_cell,
                                   std::vector(std::from_range, status), previous_block));
  };
  file.scan_status(start_block, block_size);
  for (const BlockFuture& block : blocks) block.get();
}

}  // namespace lexsweep
