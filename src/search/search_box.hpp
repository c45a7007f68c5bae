#pragma once

#include "search/method.hpp"

namespace lexsweep {

// A point of the unit cube: each parameter's position as a proportion of its range.
using UnitPoint = std::vector<double>;

// The parameter ranges that a fit searches.
class SearchBox {
 public:
  // A face of the box.
  struct Edge {
    std::size_t parameter;
    bool is_upper;
  };

  explicit SearchBox(std::vector<SearchParameter> parameters)
      : parameters_(std::move(parameters)) {}

  const std::vector<SearchParameter>& get_parameters() const { return parameters_; }
  ParameterValues to_values(const UnitPoint& point) const;
  UnitPoint to_unit_point(const ParameterValues& values) const;
  // Converts `point` from the unit coordinates of `inner`, which lies within this box, to this
  // box's.
  UnitPoint map_point(const SearchBox& inner, UnitPoint point) const;
  // Returns the width of each range of `inner`, as a proportion of this box's range.
  std::vector<double> get_relative_widths(const SearchBox& inner) const;
  // Returns the faces on which `values` lies. `tolerances` has each parameter's maximum distance,
  // as a proportion of its range. An integer parameter must equal the bound.
  std::vector<Edge> find_edges(const ParameterValues& values,
                               std::span<const double> tolerances) const;
  // Whether `edge` is at a limit that the job or the parameter's bounds set.
  bool is_at_limit(const Edge& edge) const;
  // Moves `edge` outwards. Returns false if it is at the parameter's limit, or the parameter has
  // reached the maximum number of extensions.
  bool extend_edge(const Edge& edge);

 private:
  std::vector<SearchParameter> parameters_;
  std::vector<int> widening_counts_ = std::vector<int>(parameters_.size());
};

}  // namespace lexsweep
