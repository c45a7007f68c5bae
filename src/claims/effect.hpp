#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "study/formula/formula.hpp"
#include "study/study.hpp"

namespace lexsweep {

using AxisSet = std::bitset<max_axes>;
// For each axis, whether each row is selected.
using RowMasks = std::vector<std::vector<bool>>;

// The study, and the rows of it, that an effect refers to.
struct EffectScope {
  // Selects the rows of ClaimSet::rows. `scope_study` must outlive the scope.
  explicit EffectScope(const Study& scope_study);

  void select_all_rows() {
    for (std::vector<bool>& mask : rows) mask.assign(mask.size(), true);
  }
  Index get_row(Index point, std::size_t axis) const {
    return point / strides[axis] % rows[axis].size();
  }
  // Returns the index of the axis that has the coordinate `name`, or nullopt.
  std::optional<std::size_t> find_axis(std::string_view name) const;
  // Returns the rows of `axis` that match every one of `conditions`, in the grammar of --at. Throws
  // InputError if there are none.
  std::vector<Index> select_rows(std::size_t axis, const StringList& conditions = {}) const;

  const Study& study;
  std::string step_name;
  RowMasks rows;
  // The axes that an effect ranges over. A search's last axis is excluded: it stands for the
  // answer.
  AxisSet axes;
  std::vector<Index> strides;  // the difference in point index between adjacent rows of each axis
  // True if runs may still add measures and labels, so that unknown names are accepted.
  bool is_schema_open = false;
  StringList coordinate_names;
  std::vector<std::size_t> coordinate_axes;  // parallel to `coordinate_names`
};

// A part of an effect that one run determines.
struct Term {
  // A measure or parameter. `label_conditions` select along a measure's dimensions.
  struct Variable {
    std::string name;
    StringList label_conditions{};
    bool is_parameter = false;

    bool operator==(const Variable&) const = default;
  };

  std::vector<Variable> variables;
  // A reduction over the steps of `variables`. If absent, the term is its only variable.
  std::optional<Formula> reduction{};
  // The step at which that variable is read. If absent, the term is its entire series.
  std::optional<std::int64_t> step = final_step;
};

// An effect's formula, in which every selection of points has been expanded. It is a formula of
// inputs, and each input is a term or a parameter at a point. The effect has a case for each
// combination of rows of its free axes. A case is identified by the point with those rows, and with
// row 0 on every other axis.
struct Effect {
  struct Input {
    std::optional<std::size_t> term;  // in `terms`; absent for a parameter
    std::string parameter;
    Index base_point;
    AxisSet free_axes;

    bool operator==(const Input&) const = default;
  };

  // Sets `points` to the point of each input in the case `case_point`.
  void get_input_points(const EffectScope& scope, Index case_point,
                        std::vector<Index>& points) const;

  std::vector<Term> terms;
  std::vector<Input> inputs;
  Formula formula;  // its variables are `inputs`
  AxisSet free_axes;
};

// Throws InputError if `text` is malformed, names anything that `scope` lacks, or expands to more
// than a million operations.
Effect compile_effect(const EffectScope& scope, std::string_view text);

}  // namespace lexsweep
