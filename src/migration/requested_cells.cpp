#include "migration/requested_cells.hpp"

#include <algorithm>
#include <set>

#include "search/sampler.hpp"

namespace lexsweep {
CellSet get_requested_cells(const Study& study, std::span<const Source> sources, const Study* job) {
  const auto covers_study = [&](const Study& substudy) {
    return !make_sampler(substudy)->is_adaptive() &&
           substudy.space.run_count() == study.space.run_count();
  };
  if (job != nullptr && covers_study(*job)) return {};
  CellSet requested_cells(study.space.run_count());
  const auto add_job = [&](const Study& substudy) {
    const CellMap map(substudy.space, study.space);
    const InitialCells initial_cells = make_sampler(substudy)->get_initial_cells();
    for (Index cell = 0; cell < initial_cells.end; cell += initial_cells.stride)
      requested_cells[map(cell)] = 1;
  };
  if (job != nullptr) add_job(*job);
  std::set<const Study*> sharded_studies;
  for (const Source& source : sources) {
    // A shard implies a request for the cells of its entire job array.
    if (!source.file.get_shard().is_unsharded()) {
      if (sharded_studies.insert(source.study.get()).second) add_job(*source.study);
      continue;
    }
    const SourceReader reader(source, study);
    source.file.scan_status([&](Index first_cell, std::span<const Status> status) {
      for (Index index = 0; index < status.size(); ++index) {
        const Index cell = status[index] == Status::unrequested
                               ? absent_index
                               : reader.get_target_cell(first_cell + index);
        if (cell != absent_index) requested_cells[cell] = 1;
      }
    });
  }
  if (!std::ranges::contains(requested_cells, 0)) return {};
  return requested_cells;
}

bool requests_new_cells(const Study& job, const Source& source) {
  const CellMap to_job_cell(source.study->space, job.space);
  const InitialCells initial_cells = make_sampler(job)->get_initial_cells();
  bool has_new_cell = false;
  source.file.scan_status([&](Index first_cell, std::span<const Status> status) {
    for (auto match = status.begin();
         !has_new_cell &&
         (match = std::find(match, status.end(), Status::unrequested)) != status.end();
         ++match) {
      const Index cell = to_job_cell(first_cell + (match - status.begin()));
      has_new_cell = initial_cells.contains(cell);
    }
  });
  return has_new_cell;
}

}  // namespace lexsweep
