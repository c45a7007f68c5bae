#pragma once

#include "migration/cell_map.hpp"
#include "results/status_counts.hpp"

namespace lexsweep {

// Counts the statuses of the requested cells of `file` that lie in `job_space`. Calls visit(cell,
// status, is_requested) for every cell of `file`.
template <class Visit>
StatusCounts count_job_statuses(const ResultsFile& file, const Space& job_space, Visit visit) {
  const CellMap to_job_cell(file.get_study().space, job_space);
  StatusCounts counts;
  file.scan_status([&](Index cell, std::span<const Status> block) {
    for (const Status status : block) {
      const bool is_requested = status != Status::unrequested && to_job_cell(cell) != absent_index;
      if (is_requested) {
        ++(status == Status::done     ? counts.done
           : status == Status::failed ? counts.failed
                                      : counts.pending);
        counts.partial += status == Status::partial ? 1 : 0;
      }
      visit(cell++, status, is_requested);
    }
  });
  return counts;
}

inline StatusCounts count_job_statuses(const ResultsFile& file, const Space& job_space) {
  if (CellMap(file.get_study().space, job_space).is_identity()) return count_statuses(file);
  return count_job_statuses(file, job_space,
                            [](Index /*cell*/, Status /*status*/, bool /*is_requested*/) {});
}

}  // namespace lexsweep
