#pragma once

#include "migration/source.hpp"

// A file's grid is the merge of all its jobs' grids, so it can have cells that no job requests.
namespace lexsweep {

// Returns the cells of `study` that are requested in any of `sources`, or initially by `job`, which
// may be null. The result is empty if all cells are requested.
CellSet get_requested_cells(const Study& study, std::span<const Source> sources, const Study* job);

// Returns whether `job` initially requests a cell whose status in `source` is unrequested.
bool requests_new_cells(const Study& job, const Source& source);

}  // namespace lexsweep
