#include "query/summary.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "base/log.hpp"
#include "query/csv.hpp"
#include "stats/quantiles.hpp"
#include "study/measure_types.hpp"
#include "study/selection.hpp"

namespace lexsweep {
namespace {

// Reads one array's values across seeds. The file is in seed-major order, so it is read in blocks
// of columns, where a column is one point, step and label.
class SeedColumnReader {
 public:
  SeedColumnReader(const ResultsFile& file, const Selection& selection, std::size_t measure)
      : file_(file),
        selection_(selection),
        measure_(measure),
        seed_count_(file.get_study().space.seeds.size()),
        point_count_(file.get_study().space.point_count()),
        width_(file.get_width(measure)) {}

  // Returns the non-NaN values of the finished, selected runs at `point` and `slot`. The caller may
  // reorder them, so request each column only once.
  std::span<double> get_column(Index point, Index slot) {
    const Index column = point * width_ + slot;
    if (!columns_.contains(column)) load_block(column);
    return {&values_[(column - columns_.begin) * seed_count_], counts_[column - columns_.begin]};
  }

 private:
  void load_block(Index first_column) {
    // The block width trades read efficiency against cache and memory use.
    constexpr Index max_value_count = 1 << 24, max_column_count = 512, max_short_row_size = 1024;
    const Index row_size = point_count_ * width_;
    const Index column_count =
        std::clamp<Index>(max_value_count / selection_.get_measure_indices().size() / seed_count_,
                          1, max_column_count);
    columns_ = {first_column, std::min(row_size, first_column + column_count)};
    values_.resize(columns_.size() * seed_count_);
    counts_.assign(columns_.size(), 0);

    // If a seed's row is short, read complete rows of many seeds in one call.
    const Range read_range = row_size <= max_short_row_size ? Range{0, row_size} : columns_;
    const Index seeds_per_read = row_size <= max_short_row_size ? (1 << 16) / row_size : 1;
    const Range points = {read_range.begin / width_, ceil_div(read_range.end, width_)};
    std::vector<Index> point_offsets;
    for (Index column = first_column; column < columns_.end; ++column) {
      point_offsets.push_back(column / width_ - points.begin);
    }
    std::vector<Status> status;
    std::vector<double> values;
    for (Index seed = 0; seed < seed_count_; seed += seeds_per_read) {
      const Index count = std::min(seeds_per_read, seed_count_ - seed);
      status.resize(count * points.size());
      values.resize(count * read_range.size());
      file_.read_status(seed * point_count_ + points.begin, status);
      if (std::ranges::none_of(status, has_values)) continue;
      file_.read_values(measure_, seed * point_count_, values, read_range.begin);
      for (Index index = 0; index < count; ++index) {
        if (!selection_.has_seed(seed + index)) continue;
        const double* source = &values[index * read_range.size() + first_column - read_range.begin];
        for (Index column = 0; column < counts_.size(); ++column) {
          if (has_values(status[index * points.size() + point_offsets[column]]) &&
              !std::isnan(source[column])) {
            values_[column * seed_count_ + counts_[column]++] = source[column];
          }
        }
      }
    }
  }

  const ResultsFile& file_;
  const Selection& selection_;
  std::size_t measure_;
  Index seed_count_, point_count_, width_;
  Range columns_;
  std::vector<double> values_;
  std::vector<Index> counts_;
};

// The run counts of one point, over the selected seeds.
struct RunCounts {
  std::uint32_t finished = 0, failed = 0;
  bool is_requested = false;  // at any seed, selected or not
};

std::vector<RunCounts> count_runs_by_point(const ResultsFile& file, const Selection& selection) {
  std::vector<RunCounts> counts(file.get_study().space.point_count());
  Index point = 0, seed = 0;
  bool is_seed_selected = selection.has_seed(0);
  file.scan_status([&](Index /*first_cell*/, std::span<const Status> block) {
    for (const Status status : block) {
      if (point == counts.size()) {
        point = 0;
        is_seed_selected = selection.has_seed(++seed);
      }
      RunCounts& point_counts = counts[point++];
      point_counts.is_requested |= status != Status::unrequested;
      point_counts.finished += is_seed_selected && has_values(status) ? 1 : 0;
      point_counts.failed += is_seed_selected && status == Status::failed ? 1 : 0;
    }
  });
  return counts;
}

// Returns whether every stored value of `measure` in `file` is 0 or 1.
bool has_only_binary_values(const ResultsFile& file, std::size_t measure) {
  constexpr Index block_size = 1 << 16;
  const Index value_count = file.get_cells().size() * file.get_width(measure);
  std::vector<double> block;
  for (Index first = 0; first < value_count; first += block_size) {
    block.resize(std::min(block_size, value_count - first));
    file.read_values(measure, 0, block, first);
    if (!compute_moments(block).is_binary) return false;
  }
  return true;
}

class SummaryTable {
 public:
  SummaryTable(const ResultsFile& file, const SummaryOptions& options, std::ostream& output)
      : output_(output),
        file_(file),
        study_(file_.get_study()),
        skip_failed_(options.skip_failed),
        selection_(study_, options.measures, options.conditions),
        columns_(study_.space, fixed_columns_),
        labels_(study_, selection_.get_measure_indices(), fixed_columns_),
        label_rows_(study_.arrays.size()),
        rows_(study_.space.axes.size()) {
    for (std::size_t index = 0; index < study_.arrays.size(); ++index) {
      readers_.emplace_back(file_, selection_, index);
    }
    types_.resize(study_.arrays.size());
    for (const std::size_t index : selection_.get_measure_indices()) {
      types_[index] = get_measure_type(study_, study_.arrays[index].name);
      for (const Index label_index : selection_.get_label_indices(study_.arrays[index]))
        label_rows_[index].emplace_back(label_index,
                                        labels_.format_cells(study_.arrays[index], label_index));
    }
  }

  void write_table() {
    csv_.add_cells(columns_.get_header() + "measure,");
    if (selection_.has_series()) csv_.add_text(study_.series.name);
    csv_.add_cells(labels_.get_header());
    for (const std::string& name : std::span(fixed_columns_).subspan(1)) csv_.add_text(name);
    csv_.end_row();
    Index failed_point_count = 0;
    for (Index point = 0; point < run_counts_.size(); ++point) {
      study_.space.get_rows(point, rows_);
      if (!run_counts_[point].is_requested || !selection_.has_point(rows_)) continue;
      failed_point_count += run_counts_[point].failed > 0 ? 1 : 0;
      point_cells_ = columns_.format_cells(rows_);
      for (const std::size_t measure : selection_.get_measure_indices())
        write_measure(point, measure);
    }
    csv_.flush(output_);
    if (failed_point_count == 0 || skip_failed_) return;
    log_warning(std::format(
        "Runs failed at {} of these points, so those have no statistics: the runs that fail are "
        "seldom a random sample. --skip-failed summarises the other runs.",
        failed_point_count));
  }

 private:
  void write_measure(Index point, std::size_t index) {
    const StoredArray& measure = study_.arrays[index];
    if (!measure.is_series()) return write_rows(point, index, index, 0, "");
    const std::span<double> ends = measure.ends_early
                                       ? readers_[measure.last_step_array].get_column(point, 0)
                                       : std::span<double>();
    const auto max_end =
        ends.empty() ? max_int64 : static_cast<std::int64_t>(std::ranges::max(ends));
    std::int64_t last_written_step = 0;
    for (const Selection::Step& step : selection_.get_point_steps(rows_, measure.ends_early)) {
      if (step.number > max_end) break;
      write_rows(point, index, index, step.index, std::to_string(last_written_step = step.number));
    }
    if (!measure.ends_early || !selection_.is_last_step_selected()) return;
    // The step is printed as a number only if all runs end at that step. With a dynamic schema,
    // each label's series can end at a different step.
    const bool has_common_end = !ends.empty() &&
                                std::ranges::min(ends) == static_cast<double>(max_end) &&
                                (measure.dimensions.empty() || !study_.has_dynamic_schema);
    if (has_common_end && last_written_step == max_end) return;
    write_rows(point, index, measure.last_value_array, 0,
               has_common_end ? std::to_string(max_end) : "last");
  }

  void write_rows(Index point, std::size_t index, std::size_t array, Index slot,
                  std::string_view step) {
    const Measure& measure = study_.arrays[index];
    for (const auto& [label_index, label_cells] : label_rows_[index]) {
      csv_.add_cells(point_cells_);
      csv_.add_text(measure.name);
      if (selection_.has_series()) {
        csv_.add_cells(step);
        csv_.add_cells(",");
      }
      csv_.add_cells(label_cells);
      write_statistics(readers_[array].get_column(point, slot * measure.size() + label_index),
                       index, run_counts_[point]);
      csv_.end_row();
      csv_.flush_if_large(output_);
    }
  }

  void write_statistics(std::span<double> values, std::size_t measure, const RunCounts& counts) {
    const MeasureType& type = types_[measure];
    csv_.add_integer(std::ssize(values));
    if (values.empty() || (counts.failed > 0 && !skip_failed_)) {
      csv_.add_cells(",,,,,,,");
    } else {
      Moments moments = compute_moments(values);
      // Sequential sampling classifies each point's values separately, and the interval must match.
      // Only fixed sampling classifies the measure over the entire file.
      if (moments.is_binary && type == MeasureType() && study_.sampling == Sampling::fixed)
        moments.is_binary = is_binary_measure(measure);
      const auto [low, high] = compute_interval(moments, type, study_.sampling);
      for (const double number : {moments.mean, std::sqrt(moments.get_variance()), low, high})
        csv_.add_number(number);
      for (const double quartile : compute_quartiles(values)) csv_.add_number(quartile);
    }
    // Clamp at 0, since a concurrent writer may have finished runs after they were counted.
    csv_.add_integer(std::max<std::int64_t>(0, counts.finished - std::ssize(values)));
    csv_.add_integer(counts.failed);
  }

  bool is_binary_measure(std::size_t measure) {
    const auto [entry, is_new] = binary_measures_.try_emplace(measure);
    if (is_new) entry->second = has_only_binary_values(file_, measure);
    return entry->second;
  }

  static constexpr std::int64_t max_int64 = std::numeric_limits<std::int64_t>::max();
  const StringList fixed_columns_ = {"measure", "n",      "mean", "sd",      "ci_low", "ci_high",
                                     "q1",      "median", "q3",   "missing", "failed"};
  std::ostream& output_;
  const ResultsFile& file_;
  const Study& study_;
  const bool skip_failed_;
  Selection selection_;
  const PointColumns columns_;
  const LabelColumns labels_;
  std::vector<SeedColumnReader> readers_;
  const std::vector<RunCounts> run_counts_ = count_runs_by_point(file_, selection_);
  std::vector<MeasureType> types_;  // by measure
  std::map<std::size_t, bool> binary_measures_;
  std::vector<std::vector<std::pair<Index, std::string>>>
      label_rows_;  // label index and CSV cells, by measure
  std::vector<Index> rows_;
  std::string point_cells_;
  CsvWriter csv_;
};

}  // namespace

void write_summary_table(const ResultsFile& file, const SummaryOptions& options,
                         std::ostream& output) {
  SummaryTable(file, options, output).write_table();
}

}  // namespace lexsweep
