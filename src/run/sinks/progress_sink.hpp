#pragma once

#include <algorithm>
#include <deque>

#include "run/progress.hpp"
#include "run/run_selector.hpp"
#include "run/sinks/sweep_sink.hpp"

namespace lexsweep {

// Counts done and failed runs, and reports the counts to `observer`.
class ProgressSink final : public ForwardingSink {
 public:
  // The arguments must outlive this.
  ProgressSink(SweepSink& next, const RunSelector& selector, ProgressObserver& observer)
      : ForwardingSink(next), selector_(selector), observer_(observer) {}

  void add_results(ResultBatch batch) override {
    const Index failed_count = std::ranges::count(batch.status, Status::failed);
    counts_.done += batch.run_count() - failed_count;
    counts_.failed += failed_count;
    for (const Range& cells : batch.cells) {
      for (Index cell = cells.end - std::min(cells.size(), max_recent_count); cell < cells.end;
           ++cell)
        recent_cells_.push_front(cell);
    }
    recent_cells_.resize(std::min(recent_cells_.size(), max_recent_count));
    ForwardingSink::add_results(std::move(batch));
  }

  bool has_capacity() override {
    observer_.on_progress({counts_.done, counts_.failed,
                           selector_.estimate_attempt_size(counts_.done + counts_.failed)});
    return ForwardingSink::has_capacity();
  }

  const StatusCounts& get_counts() const { return counts_; }
  // Returns the cells of the runs that ended last, latest first.
  const std::deque<Index>& get_recent_cells() const { return recent_cells_; }

 private:
  static constexpr Index max_recent_count = 32;

  const RunSelector& selector_;
  ProgressObserver& observer_;
  StatusCounts counts_;
  std::deque<Index> recent_cells_;
};

}  // namespace lexsweep
