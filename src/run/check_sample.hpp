#pragma once

#include "migration/plan.hpp"

namespace lexsweep {

// A finished run that the spot check repeats.
struct CheckedRun {
  // `source` indexes MigrationPlan::sources, and `source_cell` is a cell of that source.
  std::size_t source;
  Index source_cell;
  Index cell;  // in MigrationPlan::merged_study

  bool operator==(const CheckedRun&) const = default;
};

struct CheckSample {
  // A small set of runs that covers every value of every axis, and every source.
  std::vector<CheckedRun> covering;
  // Further random runs, to repeat if the time budget allows.
  std::vector<CheckedRun> additional;
  // The runs that finished last, latest first. They may overlap the other lists.
  std::vector<CheckedRun> latest;
};

// Samples the finished runs of `plan.sources`. The sample is deterministic. `recent_cells` are
// the runs that ended last; if none of them is finished, the highest cells are used instead.
CheckSample choose_runs_to_check(const MigrationPlan& plan,
                                 std::span<const Index> recent_cells = {});

}  // namespace lexsweep
