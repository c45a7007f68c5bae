#pragma once

#include <optional>

#include "migration/source.hpp"
#include "run/sinks/sweep_sink.hpp"
#include "study/value_comparator.hpp"

namespace lexsweep {

// Handles partial runs, which are repeated to compute added measures. It compares each repeat with
// the stored values and copies those into the batch, so that stored values never change. Throws
// RejectedResultError if they differ.
class PartialRunSink final : public ForwardingSink {
 public:
  // Opens the file at `path`, and continues to read that version after any rewrite.
  // That version occupies disk space until the attempt ends.
  PartialRunSink(SweepSink& next, const Path& path);

  void set_schema(const std::shared_ptr<const Study>& schema) override;
  void add_results(ResultBatch batch) override;

  // Returns the number of partial runs whose repeat failed. Their status stays partial.
  Index get_failed_repeat_count() const { return failed_repeat_count_; }

 private:
  // Compares the run at index `run` of `batch` with `stored`, the file's values at `cell`, and
  // copies `stored` into `batch`.
  void merge_repeat(RunValues stored, Index cell, Index run, ResultBatch& batch);

  Source source_;
  std::shared_ptr<const Study> schema_;
  std::vector<Index> widths_;
  std::optional<SourceReader> reader_;
  std::optional<ValueComparator> comparator_;
  Index failed_repeat_count_ = 0;
};

}  // namespace lexsweep
