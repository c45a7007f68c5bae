#pragma once

#include <string>

#include "engine/batch_tracker.hpp"
#include "results/log.hpp"
#include "study/costs.hpp"

namespace lexsweep {

// The runs that were in progress when an attempt reached its time limit.
class CancelledRuns {
 public:
  CancelledRuns() = default;
  // Records in `costs` each run of `tiles` that took over a tenth of `attempt_duration`.
  // `has_saved` is true if the attempt has saved a checkpoint.
  CancelledRuns(std::vector<RunningTile> tiles, const Order& order, Seconds attempt_duration,
                bool has_saved, CostTable& costs);

  // Appends the runs at overlong points to `log.cancelled_cells`, unless they can resume.
  void add_to_log(Log& log) const;
  bool has_overlong_runs() const { return !overlong_cells_.empty(); }
  // Returns a message that names the runs' points in `space`, or an empty string if there are none.
  std::string describe(const Space& space) const;

 private:
  std::vector<std::pair<Index, Seconds>> ages_;  // each run's cell and age, oldest first
  std::vector<Index> overlong_cells_;
  bool has_saved_ = false;
};

}  // namespace lexsweep
