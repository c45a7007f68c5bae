#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "base/range.hpp"
#include "lexsweep/parameters.hpp"

namespace lexsweep {

// A sorted set of seeds, stored as disjoint ranges, so that memory is independent of the seed
// count.
class Seeds {
 public:
  Seeds() = default;
  // `ranges` may overlap, and need not be sorted.
  explicit Seeds(Ranges ranges);

  const Ranges& get_ranges() const { return ranges_; }
  Index size() const { return size_; }
  // Returns the last seed minus the first seed plus 1. The set must not be empty.
  Index get_span() const { return ranges_.back().end - ranges_.front().begin; }
  std::uint64_t operator[](Index index) const;
  // Returns the index of `seed` in the set, or nullopt if it is absent.
  std::optional<Index> find_index(std::uint64_t seed) const;
  bool operator==(const Seeds&) const = default;

 private:
  Ranges ranges_;
  // The index of the first seed of each range.
  std::vector<Index> range_offsets_;
  Index size_ = 0;
};

struct Setting {
  std::string name;
  Value value;
  bool operator==(const Setting&) const = default;
};

// One parameter's value in each row of an axis.
struct Column {
  std::string name;
  std::vector<Value> values;
  bool operator==(const Column&) const = default;
};

// Formats `values` for an error message. A list of over 12 is abbreviated to the first 11 and the
// last.
std::string format_value_list(const std::vector<Value>& values);

// A table in which each row sets one or more parameters.
struct Axis {
  std::string name;
  // "values", "cases", "points", or the name of a sampled design.
  std::string kind;
  std::vector<Column> columns;
  // For a `cases` axis: the case name of each row.
  StringList labels{};
  // The names of the columns that a search sets in some rows. They are not coordinates, since their
  // values differ between runs.
  StringList searched{};

  bool is_values() const { return kind == "values"; }
  bool is_cases() const { return kind == "cases"; }
  // The rows of a design are identified by index, so their indices must never change.
  bool is_design() const { return !is_values() && !is_cases(); }
  Index size() const { return is_cases() ? labels.size() : columns.front().values.size(); }
  // Returns the column that sets `parameter`, or null.
  const Column* find_column(std::string_view parameter) const;
  // Returns the user-visible coordinates: the axis's coordinate, then one for each parameter that
  // its rows set.
  std::vector<Column> get_coordinates() const;
  bool operator==(const Axis&) const = default;
};

// A parameter or measure that a formula computes.
struct DerivedVariable {
  std::string name, formula;
  bool operator==(const DerivedVariable&) const = default;
};

// A parameter that a search sets. It may be searched at only some points, such as those that select
// the learner that it belongs to.
struct SearchParameter {
  std::string name;
  Interval interval;  // ascending
  bool is_integer = false;
  Value default_value{};  // used at points where it is not searched
  Parameter::Scope scope{};
  // By axis name: the cases that set this parameter explicitly.
  std::map<std::string, StringList> fixed_cases{};
  // Its value during job validation, as a proportion of `interval`.
  double nominal_proportion = 0.5;
  // The bounds up to which a fit may widen `interval`. If absent, `interval` is fixed.
  std::optional<Bounds> limits{};

  // Maps `proportion` in [0, 1] to a value in `interval`. For an integer parameter, the interval is
  // extended by 0.5 at each end before rounding, so that the endpoints are not underweighted.
  double get_value(double proportion) const;
  // Maps `value` to its proportion of the interval. This is the inverse of get_value.
  double get_proportion(double value) const;
  bool operator==(const SearchParameter&) const = default;
};

// The seed offset and parameter values of one evaluation in a search.
struct Trial {
  Index seed_offset = 0;       // added to each of the job's seeds
  std::vector<double> values;  // one per element of Space::searched; NaN if not searched
  bool operator==(const Trial&) const = default;
};
using Trials = std::map<Index, Trial>;  // by point index

// The name of the last axis of a search. It has one row per trial, plus one for the answer.
constexpr const char* evaluation_axis = "evaluation";

// The Cartesian product of the seeds and the rows of all axes. A run's cell is its row-major index
// in the results file's arrays: the seed varies slowest and the last axis fastest. A point index is
// the corresponding index without the seed.
struct Space {
  Seeds seeds;
  std::vector<Axis> axes;
  std::vector<Setting> fixed;
  std::vector<DerivedVariable> derived{};  // in dependency order
  std::vector<SearchParameter> searched{};

  Index point_count() const;
  Index run_count() const { return seeds.size() * point_count(); }
  // Returns the size of the evaluation axis, or 1 without a search.
  Index get_evaluation_count() const { return searched.empty() ? 1 : axes.back().size(); }
  // Writes the row index of `point` on each axis to `rows`. `point` may also be a cell index.
  void get_rows(Index point, std::span<Index> rows) const;
  // Advances `rows` to the next combination of `varied_axes`. Returns false after the last one.
  bool advance_rows(std::span<Index> rows, std::span<const std::size_t> varied_axes) const;
  // Returns the axis called `name`, or null.
  const Axis* find_axis(std::string_view name) const;
  // Returns true if an axis, a formula or a search sets `parameter`.
  bool is_varied(std::string_view parameter) const;
  // Returns the value of `parameter` at `rows`, from an axis or from `fixed`, or null if neither
  // sets it.
  const Value* find_value(std::string_view parameter, std::span<const Index> rows) const;
  // Returns false if, at `rows`, a case sets `parameter` or it is outside its scope.
  bool is_searched_at(const SearchParameter& parameter, std::span<const Index> rows) const;
  // Returns the value of `parameter` in `fixed`, or null.
  const Value* find_fixed_value(std::string_view parameter) const;
  // Formats the coordinates of `point` on `selected_axes`, with a space before each.
  std::string describe_point(Index point, std::span<const std::size_t> selected_axes) const;
  // Formats the coordinates of `cell`, as in "seed=3 omega_a=0.5 reading=printed".
  std::string describe_cell(Index cell) const;
  bool operator==(const Space&) const = default;
};

// Returns the element of `items` called `name` (case-sensitive), or null.
template <class Item>
const Item* find_by_name(const std::vector<Item>& items, std::string_view name) {
  const auto match = std::ranges::find(items, name, &Item::name);
  return match == items.end() ? nullptr : &*match;
}

}  // namespace lexsweep
