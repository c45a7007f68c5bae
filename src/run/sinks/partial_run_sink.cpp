#include "run/sinks/partial_run_sink.hpp"

#include <cmath>
#include <format>
#include <ranges>

namespace lexsweep {

PartialRunSink::PartialRunSink(SweepSink& next, const Path& path)
    : ForwardingSink(next), source_{ResultsFile(path), nullptr} {
  source_.study = source_.file.get_shared_study();
}

void PartialRunSink::set_schema(const std::shared_ptr<const Study>& schema) {
  reader_.emplace(source_, *schema);
  comparator_.emplace(*schema);
  widths_ = schema->get_array_widths();
  schema_ = schema;
  ForwardingSink::set_schema(schema);
}

void PartialRunSink::add_results(ResultBatch batch) {
  Index first_run = 0;
  for (const Range& range : batch.cells) {
    // With a precision target, `range` may extend beyond the last cell of `source_.file`.
    const Index end = std::clamp(source_.file.get_cells().end, range.begin, range.end);
    const std::vector cells(std::from_range, std::views::iota(range.begin, end));
    std::vector<Status> stored_status(cells.size());
    source_.file.read_status(range.begin, stored_status);
    const ArrayValues stored = reader_->read_runs(cells);
    for (Index index = 0; index < cells.size(); ++index) {
      if (stored_status[index] == Status::partial)
        merge_repeat({stored, index}, cells[index], first_run + index, batch);
    }
    first_run += range.size();
  }
  ForwardingSink::add_results(std::move(batch));
}

void PartialRunSink::merge_repeat(RunValues stored, Index cell, Index run, ResultBatch& batch) {
  if (batch.status[run] == Status::failed) {
    batch.status[run] = Status::partial;
    ++failed_repeat_count_;
  } else if (const StringList changed_measures =
                 comparator_->find_changed_measures(stored, {batch.values, run});
             !changed_measures.empty()) {
    throw RejectedResultError(std::format(
        "the model no longer repeats the runs in '{}': at {}, it now returns a different {}. The "
        "file keeps its old values. Undo that change and add --keep, name all the runs that "
        "it affects with --redo AXIS=VALUE, or start again with another file (-o) or with "
        "--overwrite",
        source_.file.get_path().string(), schema_->space.describe_cell(cell),
        changed_measures.front()));
  }
  for (const auto& [array, width] : std::views::enumerate(widths_)) {
    for (Index slot = 0; slot < width; ++slot) {
      const double old_value = stored.arrays[array][stored.index * width + slot];
      if (!comparator_->can_have_missing_values(array) || !std::isnan(old_value))
        batch.values[array][run * width + slot] = old_value;
    }
  }
}

}  // namespace lexsweep
