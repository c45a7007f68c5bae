#include "claims/effect.hpp"

#include <format>
#include <ranges>

#include "lexsweep/text.hpp"
#include "study/selection.hpp"

namespace lexsweep {

EffectScope::EffectScope(const Study& scope_study)
    : study(scope_study),
      step_name(study.series.name.empty() ? study.claim_set.step_name : study.series.name) {
  Index stride = study.space.point_count();
  for (const auto& [index, axis] : std::views::enumerate(study.space.axes)) {
    strides.push_back(stride /= axis.size());
    const auto restriction = study.claim_set.rows.find(axis.name);
    const bool is_restricted = restriction != study.claim_set.rows.end();
    std::vector<bool>& mask = rows.emplace_back(axis.size(), !is_restricted);
    for (const Index row : is_restricted ? restriction->second : std::vector<Index>())
      mask.at(row) = true;
    if (study.search && &axis == &study.space.axes.back()) break;
    axes.set(index);
    coordinate_names.append_range(get_names(axis.get_coordinates()));
    coordinate_axes.resize(coordinate_names.size(), index);
  }
}

std::optional<std::size_t> EffectScope::find_axis(std::string_view name) const {
  return find_name_index(name, coordinate_names).transform([&](std::size_t index) {
    return coordinate_axes[index];
  });
}

std::vector<Index> EffectScope::select_rows(std::size_t axis, const StringList& conditions) const {
  std::vector<Index> selected_rows;
  for (Index row = 0; row < rows[axis].size(); ++row) {
    if (rows[axis][row]) selected_rows.push_back(row);
  }
  for (const std::string& condition : conditions) {
    const Selection selection(study, {}, {condition});
    std::erase_if(selected_rows, [&](Index row) { return !selection.get_row_mask(axis)[row]; });
  }
  if (selected_rows.empty())
    throw InputError(std::format("no point has {}", join(conditions, " and ")));
  return selected_rows;
}

void Effect::get_input_points(const EffectScope& scope, Index case_point,
                              std::vector<Index>& points) const {
  points.clear();
  for (const Input& input : inputs) {
    Index& point = points.emplace_back(input.base_point + case_point);
    const AxisSet bound_axes = free_axes & ~input.free_axes;
    for (std::size_t axis = 0; bound_axes.any() && axis < scope.strides.size(); ++axis)
      point -= bound_axes[axis] ? scope.get_row(case_point, axis) * scope.strides[axis] : 0;
  }
}

}  // namespace lexsweep
