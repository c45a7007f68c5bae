#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "study/study.hpp"

// Sparse storage. If a study requests only some cells of its grid, only the HDF5 chunks that
// contain those cells are allocated. All other cells read as NaN.
namespace lexsweep {

// One flag for each cell of a study. An empty set represents all cells.
using CellSet = std::vector<char>;

// The chunk layout of one array. A chunk covers a box (hyperslab) of cells, one range of steps and
// all labels.
struct ChunkLayout {
  // The array's size and a chunk's extent along the seed dimension and each axis.
  std::vector<Index> sizes, extents;
  Index step_count = 1, step_extent = 1, label_count = 1;
  // The ids of the allocated chunks, ascending. Ids are row-major, with the step range varying
  // fastest.
  std::vector<Index> chunk_ids;

  Index get_values_per_chunk() const;
  Index get_step_range_count() const { return ceil_div(step_count, step_extent); }
  // Returns the start index of chunk `chunk_id` along the seeds, each axis and the steps.
  std::vector<Index> get_origin(Index chunk_id) const;
  // Returns whether at least one chunk is allocated for `cell`.
  bool has_cell(Index cell) const;

  // A range of values that is contiguous both in the array and in one allocated chunk.
  struct Block {
    std::size_t chunk_index;  // index into `chunk_ids`
    Index chunk_offset, array_offset, size;
  };
  // Calls `visit` for each allocated block within `values`, a range of flat array indices, in
  // ascending order.
  void for_each_block(Range values, const std::function<void(const Block&)>& visit) const;

 private:
  struct CellLocation {
    // `following_cell_count` is the number of consecutive later cells in the same box.
    Index box = 0, cell_offset = 0, following_cell_count = 0;
  };
  CellLocation locate_cell(Index cell) const;
};

// Returns a chunk layout for each array of `study` that covers `required_cells` with little unused
// space. An entry is null if the array is to be contiguous. Arrays of equal shape share one layout.
std::vector<std::shared_ptr<const ChunkLayout>> plan_chunks(const Study& study,
                                                            const CellSet& required_cells);

}  // namespace lexsweep
