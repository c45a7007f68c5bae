#include "claims/claim_cases.hpp"

#include <cmath>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include "claims/brackets.hpp"
#include "lexsweep/random.hpp"
#include "lexsweep/text.hpp"
#include "study/selection.hpp"

namespace lexsweep {
namespace {

constexpr double max_case_count = 1e7, max_input_count = 1e9;

// Returns the point offset of each combination of the selected rows of `axes`, in row-major order.
std::vector<Index> list_offsets(const EffectScope& scope, std::span<const std::size_t> axes,
                                const std::vector<std::vector<Index>>& rows) {
  std::vector<Index> offsets = {0};
  for (const std::size_t axis : axes) {
    for (const Index offset : std::exchange(offsets, {})) {
      for (const Index row : rows[axis]) offsets.push_back(offset + row * scope.strides[axis]);
    }
  }
  return offsets;
}

// Returns true if each value that a case reads at `points` is read by two different inputs, and
// they cancel. That is tested with arbitrary values of both signs and several magnitudes.
bool is_self_comparison(Effect& effect, std::span<const Index> points) {
  const auto get_key = [&](std::size_t input) {
    return std::pair(effect.inputs[input].term, points[input]);
  };
  const auto inputs = std::views::iota(0UZ, points.size());
  if (effect.inputs.front().term && std::ranges::count(inputs, get_key(0), get_key) == 1)
    return false;
  std::map<std::pair<std::optional<std::size_t>, Index>, Index> counts;
  for (const std::size_t input : inputs) ++counts[get_key(input)];
  if (std::ranges::any_of(counts,
                          [](const auto& entry) { return entry.first.first && entry.second == 1; }))
    return false;
  std::set<double> results;
  for (const double scale : {1e-3, 1e9, -1e9}) {
    std::vector<double> values;
    for (const std::size_t input : inputs)
      values.push_back(
          scale *
          (1 + Random(points[input], "case", effect.inputs[input].term.value_or(input)).uniform()));
    if (const double result = effect.formula.evaluate(ScalarInputs(values)); !std::isnan(result))
      results.insert(result);
  }
  return results.size() == 1;
}

// Returns the conditions of `claim.for_all` by axis. An axis without a condition has an empty list.
std::map<std::size_t, StringList> parse_for_all(const EffectScope& scope, const Claim& claim,
                                                AxisSet free_axes) {
  std::map<std::size_t, StringList> conditions;
  StringList entries;
  for (const std::string& entry : claim.for_all)
    entries.append_range(entry.contains('=') ? StringList{entry} : split_condition_items(entry));
  for (const std::string& entry : entries) {
    const Condition condition = split_condition(entry);
    const std::string name(trim(condition.name));
    const auto axis = scope.find_axis(name);
    if (!axis) throw_unknown_dimension(scope, name);
    if (!free_axes[*axis])
      throw InputError(std::format(
          "for_all names {0}, but the effect already selects or averages its values. Remove those "
          "brackets, and write for_all: {0}=VALUES to test only some values",
          name));
    StringList& axis_conditions = conditions[*axis];
    if (condition.values) axis_conditions.push_back(name + '=' + *condition.values);
  }
  return conditions;
}

}  // namespace

void check_target(const Bounds& target) {
  if (target.low > target.high)
    throw InputError(std::format("the target's lower edge, {}, is above its upper edge, {}",
                                 to_text(target.low), to_text(target.high)));
  if (std::isinf(target.low) && std::isinf(target.high))
    throw InputError("the target needs a finite edge");
}

ClaimCases::ClaimCases(const EffectScope& scope, Claim stated_claim)
    : claim(std::move(stated_claim)) {
  if (!claim.target && (!claim.for_all.empty() || claim.effects.size() > 1))
    throw InputError("for_all and a list of effects join verdicts, so the claim needs a target");
  double input_count = 0;
  for (const std::string& text : claim.effects) {
    input_count +=
        static_cast<double>(effects.emplace_back(compile_effect(scope, text)).inputs.size());
    if (effects.back().free_axes != effects.front().free_axes)
      throw InputError("the effects of one claim must select along the same axes");
  }
  const AxisSet free_axes = effects.front().free_axes;
  auto conditions = parse_for_all(scope, claim, free_axes);
  std::vector<std::vector<Index>> rows(scope.rows.size());
  double point_count = 1;
  for (std::size_t axis = 0; axis < rows.size(); ++axis) {
    if (!free_axes[axis]) continue;
    (conditions.contains(axis) ? joined_axes : remaining_axes).push_back(axis);
    rows[axis] = scope.select_rows(axis, conditions[axis]);
    point_count *= static_cast<double>(rows[axis].size());
  }
  if (point_count * static_cast<double>(effects.size()) > max_case_count ||
      point_count * input_count > max_input_count)
    throw InputError(
        std::format("the claim has {:.0f} cases of {:.0f} values each; the limits are {:.0f} cases "
                    "and {:.0f} values",
                    point_count, input_count, max_case_count, max_input_count));

  std::vector<Index> points;
  const std::vector<Index> joined_offsets = list_offsets(scope, joined_axes, rows);
  for (const Index group_point : list_offsets(scope, remaining_axes, rows)) {
    const Index first_case = cases.size();
    for (std::size_t index = 0; index < effects.size(); ++index) {
      for (const Index offset : joined_offsets) {
        effects[index].get_input_points(scope, group_point + offset, points);
        if (!is_self_comparison(effects[index], points))
          cases.push_back({index, group_point + offset});
      }
    }
    if (cases.size() > first_case) groups.push_back({first_case, cases.size()});
  }
  if (cases.empty()) throw InputError("the effect only compares points with themselves");
}

std::vector<Index> ClaimCases::get_run_points(const EffectScope& scope,
                                              const Case& effect_case) const {
  const Effect& effect = effects[effect_case.effect];
  std::vector<Index> points;
  effect.get_input_points(scope, effect_case.point, points);
  std::size_t count = 0;
  for (std::size_t input = 0; input < points.size(); ++input) {
    if (effect.inputs[input].term) points[count++] = points[input];
  }
  points.resize(count);
  return points;
}

std::string ClaimCases::describe_case(const EffectScope& scope, Index case_index) const {
  std::vector<std::size_t> axes = remaining_axes;
  axes.append_range(joined_axes);
  return claim.name + (axes.empty() ? "" : " at") +
         scope.study.space.describe_point(cases[case_index].point, axes);
}

std::vector<Index> ClaimCases::get_used_points(const EffectScope& scope) const {
  std::vector<bool> is_used(scope.study.space.point_count());
  for (const Case& effect_case : cases) {
    for (const Index point : get_run_points(scope, effect_case)) is_used[point] = true;
  }
  return {std::from_range, std::views::iota(Index{0}, Index{is_used.size()}) |
                               std::views::filter([&](Index point) { return is_used[point]; })};
}

}  // namespace lexsweep
