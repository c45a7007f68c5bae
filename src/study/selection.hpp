#pragma once

#include <map>
#include <span>
#include <vector>

#include "study/study.hpp"

namespace lexsweep {

// The parts of a condition NAME=VALUES. Without an equals sign, `values` is nullopt.
struct Condition {
  std::string name;
  std::optional<std::string> values;
};
Condition split_condition(const std::string& condition);

// Splits the VALUES of a condition at its commas.
StringList split_condition_items(const std::string& list);
// Parses a number, LOW-HIGH or `all`; LOW and HIGH may be negative. Returns nullopt for other text.
std::optional<Bounds> parse_item_bounds(std::string_view item);

// The subset of a study that --measure and --at select. Each condition is NAME=VALUES, where VALUES
// is one value or a comma-separated list of values, ranges such as 1-10, `all`, and, for steps,
// `last`. Conditions on the same name are combined with OR. analysis/lexsweep/io/selection.py
// parses the same grammar.
class Selection {
 public:
  // An empty `measures` selects all measures. `study` must outlive the selection. Throws InputError
  // for an unknown name, or for a value that matches nothing.
  Selection(const Study& study, const StringList& measures, const StringList& conditions);

  // A step number, and its index along the file's step dimension.
  struct Step {
    std::int64_t number;
    Index index;
  };

  // Returns the indices in Study::arrays of the selected measures.
  const std::vector<std::size_t>& get_measure_indices() const { return measure_indices_; }
  bool has_series() const { return has_series_; }
  // `index` is an index in Space::seeds, not a seed value.
  bool has_seed(Index index) const;
  bool has_point(std::span<const Index> rows) const;
  bool has_cell(Index cell) const;
  // Returns whether each row of the axis at index `axis` is selected.
  const std::vector<bool>& get_row_mask(std::size_t axis) const { return row_masks_[axis]; }
  // Returns the flat indices, ascending, of the selected values of `measure` at one step. The
  // result is {0} if `measure` has no dimensions.
  std::vector<Index> get_label_indices(const Measure& measure) const;
  bool has_label_filter() const { return !label_masks_.empty(); }
  // Returns the steps that the conditions name. The result is unfiltered if they name none.
  const Series& get_selected_steps() const { return selected_steps_; }
  // Returns the selected steps that the point at `rows` records. The result is valid until the next
  // call. If `ends_early`, `last` selects none of them, since the last step differs between runs.
  const std::vector<Step>& get_point_steps(std::span<const Index> rows, bool ends_early = false);
  // Returns true if each run's last step is selected, by `last` in a condition or, if no condition
  // names a step, in the job's `record`.
  bool is_last_step_selected() const {
    return selected_steps_.is_last_requested ||
           (selected_steps_.is_unfiltered() && study_.series.is_last_requested);
  }

 private:
  void select_seeds(const StringList& values);
  void select_steps(const StringList& values);
  void exclude_series_formulas(bool are_measures_named);

  const Study& study_;
  std::vector<std::size_t> measure_indices_;
  bool has_series_ = false, has_all_seeds_ = true;
  Seeds seeds_;
  std::vector<std::vector<bool>> row_masks_;
  Series selected_steps_;
  std::vector<std::int64_t> stored_steps_;
  std::map<std::string, std::vector<bool>> label_masks_;  // by the dimension names in conditions
  // The series length and `ends_early` for which cached_steps_ was computed.
  std::pair<std::int64_t, bool> cache_key_ = {-1, false};
  std::vector<Step> cached_steps_;
};

}  // namespace lexsweep
