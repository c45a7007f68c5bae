#pragma once

#include "migration/cell_map.hpp"
#include "migration/value_map.hpp"
#include "results/results_file.hpp"
#include "study/measures.hpp"

namespace lexsweep {

// A results file whose finished runs a migration copies: the existing output file, the --reuse
// file, or an input of a merge.
struct Source {
  ResultsFile file;
  // The file's study, with parameters that were later added to the model set to their defaults.
  std::shared_ptr<const Study> study;
  // Returns whether --redo selects a cell of `file`. Empty if --redo does not apply.
  std::function<bool(Index)> is_redone{};
  // True for plan_extension. No run has recorded the added measures, so runs do not become partial.
  bool is_extension = false;
};

// Reads a source's runs in the layout of the study `target`, which must have all its measures.
class SourceReader {
 public:
  // `source` and `target` must outlive this.
  SourceReader(const Source& source, const Study& target);

  // Maps `source_cell` to a cell of `target`. Returns absent_index if `target` lacks the run, or
  // the run is to be recomputed.
  Index get_target_cell(Index source_cell) const;
  // Returns whether the source's finished runs lack a measure of `target`.
  bool is_partial() const { return is_partial_; }
  // Calls `visit` for each run that has values and a target cell. Skips partial runs unless
  // `includes_partial`.
  void for_each_finished_run(const std::function<void(Index source_cell, Index cell)>& visit,
                             bool includes_partial = true) const;
  // Returns the values of `source_cells` in the layout of `target`. The cells must be ascending,
  // and should be close together, since the entire range between them is read.
  ArrayValues read_runs(std::span<const Index> source_cells) const;

 private:
  std::vector<double> read_array(std::size_t array, std::span<const Index> source_cells) const;
  std::vector<double> derive_series_ends(std::size_t array,
                                         std::span<const Index> source_cells) const;

  const Source& source_;
  const Study& target_;
  CellMap cell_map_;
  ValueMap value_map_;
  std::vector<Index> widths_;
  bool is_partial_;
  // The points that evaluated the source's answers on fresh seeds, if `target` has a larger budget.
  // The search reuses their rows.
  std::set<Index> dropped_points_;
};

// Returns the merged costs of `sources` at the points of `space`. Omits a point if --redo selects
// its first and last seeds, since the model has then changed there.
CostTable read_costs(std::span<const Source> sources, const Space& space);

// Returns the logged mismatches of `source`, with cells mapped into `study`. Omits a mismatch if
// its run is to be recomputed, or its measure is now declared unrepeatable.
std::vector<Mismatch> read_mismatches(const Source& source, const Study& study);

}  // namespace lexsweep
