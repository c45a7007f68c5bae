#include "search/search_box.hpp"

#include <algorithm>
#include <ranges>

#include "study/values.hpp"

namespace lexsweep {

ParameterValues SearchBox::to_values(const UnitPoint& point) const {
  ParameterValues values;
  for (const auto& [parameter, proportion] : std::views::zip(parameters_, point))
    values.push_back(parameter.get_value(proportion));
  return values;
}

UnitPoint SearchBox::to_unit_point(const ParameterValues& values) const {
  UnitPoint point;
  for (const auto& [parameter, value] : std::views::zip(parameters_, values))
    point.push_back(parameter.get_proportion(value));
  return point;
}

UnitPoint SearchBox::map_point(const SearchBox& inner, UnitPoint point) const {
  for (const auto& [outer_range, inner_range, proportion] :
       std::views::zip(parameters_, inner.parameters_, point)) {
    if (outer_range.interval != inner_range.interval)
      proportion = outer_range.get_proportion(inner_range.get_value(proportion));
  }
  return point;
}

std::vector<double> SearchBox::get_relative_widths(const SearchBox& inner) const {
  std::vector<double> widths = map_point(inner, UnitPoint(parameters_.size(), 1));
  std::ranges::transform(widths, map_point(inner, UnitPoint(parameters_.size(), 0)), widths.begin(),
                         std::minus());
  return widths;
}

std::vector<SearchBox::Edge> SearchBox::find_edges(const ParameterValues& values,
                                                   std::span<const double> tolerances) const {
  std::vector<Edge> edges;
  for (std::size_t index = 0; index < parameters_.size(); ++index) {
    const SearchParameter& parameter = parameters_[index];
    for (const bool is_upper : {false, true}) {
      const double end = is_upper ? parameter.interval.to : parameter.interval.from;
      const double distance =
          std::abs(parameter.get_proportion(values[index]) - parameter.get_proportion(end));
      if (distance <= (parameter.is_integer ? 0 : tolerances[index]))
        edges.push_back({index, is_upper});
    }
  }
  return edges;
}

bool SearchBox::is_at_limit(const Edge& edge) const {
  const SearchParameter& parameter = parameters_[edge.parameter];
  return !parameter.limits || (edge.is_upper ? parameter.interval.to >= parameter.limits->high
                                             : parameter.interval.from <= parameter.limits->low);
}

bool SearchBox::extend_edge(const Edge& edge) {
  // An objective may improve indefinitely, so the number of extensions is limited too.
  constexpr int max_widening_count = 8;
  SearchParameter& parameter = parameters_[edge.parameter];
  if (!parameter.limits || widening_counts_[edge.parameter] == max_widening_count) return false;
  Interval& interval = parameter.interval;
  const double ratio = std::clamp(interval.to / interval.from, 10.0, 1000.0),
               extension = 3 * (interval.to - interval.from);
  double& end = edge.is_upper ? interval.to : interval.from;
  double new_end = interval.logarithmic ? (edge.is_upper ? end * ratio : end / ratio)
                                        : (edge.is_upper ? end + extension : end - extension);
  new_end = std::clamp(to_number(make_comparison_key(new_end)), parameter.limits->low,
                       parameter.limits->high);
  if (parameter.is_integer) {
    new_end = std::clamp(edge.is_upper ? std::floor(new_end) : std::ceil(new_end),
                         -max_exact_integer, max_exact_integer);
  }
  if (new_end == end || !std::isfinite(new_end)) return false;
  end = new_end;
  ++widening_counts_[edge.parameter];
  return true;
}

}  // namespace lexsweep
