#include "query/case_columns.hpp"

#include <algorithm>
#include <format>

namespace lexsweep {

CaseColumns::CaseColumns(const EffectScope& scope, std::span<const ClaimCases> claims,
                         const std::string& name_column, const StringList& other_columns)
    : scope_(scope),
      columns_(scope.study.space, merge_names(other_columns, {name_column})),
      header_(name_column + ',') {
  for (const ClaimCases& cases : claims) axes_.insert_range(cases.remaining_axes);
  for (const std::size_t axis : axes_) header_ += columns_.get_axis_header(axis);
}

void CaseColumns::add_cells(const ClaimCases& cases, Index point, CsvWriter& csv) const {
  csv.add_text(cases.claim.name);
  for (const std::size_t axis : axes_) {
    csv.add_cells(std::ranges::contains(cases.remaining_axes, axis)
                      ? columns_.get_axis_cells(axis, scope_.get_row(point, axis))
                      : columns_.get_empty_cells(axis));
  }
}

bool is_case_selected(const EffectScope& scope, const Selection& selection, const ClaimCases& cases,
                      Index point) {
  return std::ranges::all_of(cases.remaining_axes, [&](std::size_t axis) {
    return selection.get_row_mask(axis)[scope.get_row(point, axis)];
  });
}

void check_selects_only_runs(const Selection& selection) {
  if (!selection.get_selected_steps().is_unfiltered() || selection.has_label_filter())
    throw InputError(
        "--at accepts only axes and seeds here; select others in the effect's brackets");
}

std::string find_combined_axis(const EffectScope& scope, const Selection& selection,
                               const ClaimCases& cases) {
  for (std::size_t axis = 0; axis < scope.rows.size(); ++axis) {
    if (std::ranges::contains(selection.get_row_mask(axis), false) &&
        !std::ranges::contains(cases.remaining_axes, axis))
      return scope.study.space.axes[axis].name;
  }
  return {};
}

std::optional<std::string> describe_ignored_selection(const EffectScope& scope,
                                                      const Selection& selection,
                                                      const ClaimCases& cases) {
  const std::string axis = find_combined_axis(scope, selection, cases);
  if (axis.empty()) return std::nullopt;
  return std::format("{} combines the values of {}, so selecting some of them does not change it.",
                     cases.claim.name, axis);
}

}  // namespace lexsweep
