#include "migration/axis_pair.hpp"

#include <algorithm>
#include <format>
#include <map>

#include "study/values.hpp"

namespace lexsweep {
namespace {

AxisPair::Row make_key(AxisPair::Row row) {
  for (Value& value : row) value = make_comparison_key(value);
  return row;
}

}  // namespace

AxisPair::AxisPair(const std::string& name, const Space& first_space, const Space& second_space) {
  for (const Axis* axis : {first_space.find_axis(name), second_space.find_axis(name)}) {
    if (axis != nullptr) parameters = merge_names(parameters, get_names(axis->columns));
  }
  first = make_side(first_space, name);
  second = make_side(second_space, name);
}

std::vector<Index> AxisPair::match_rows() const {
  const bool matches_by_label = !first.labels.empty() && !second.labels.empty();
  std::multimap<std::pair<std::string, Row>, Index> unmatched;
  for (Index row = 0; row < second.rows.size(); ++row)
    unmatched.insert(
        {{matches_by_label ? second.labels[row] : "", make_key(second.rows[row])}, row});
  std::vector<Index> matches(first.rows.size(), absent_index);
  for (Index row = 0; row < first.rows.size(); ++row) {
    const auto [match, end] = unmatched.equal_range(
        {matches_by_label ? first.labels[row] : "", make_key(first.rows[row])});
    if (match == end) continue;
    matches[row] = match->second;
    unmatched.erase(match);
  }
  return matches;
}

AxisPair::Side AxisPair::make_side(const Space& space, const std::string& name) const {
  const Axis* axis = space.find_axis(name);
  Side side = {axis, std::vector<Row>(axis != nullptr ? axis->size() : 1),
               axis != nullptr ? axis->labels : StringList{}};
  for (const std::string& parameter : parameters) {
    const Column* column = axis != nullptr ? axis->find_column(parameter) : nullptr;
    const Value* fixed = space.find_fixed_value(parameter);
    if (const SearchParameter* search_parameter = find_by_name(space.searched, parameter))
      fixed = &search_parameter->default_value;
    if (column == nullptr && fixed == nullptr)
      throw InputError(
          std::format("{} is on the axis '{}' in only one of the two studies", parameter, name));
    for (Index row = 0; row < side.rows.size(); ++row)
      side.rows[row].push_back(column != nullptr ? column->values[row] : *fixed);
  }
  return side;
}

}  // namespace lexsweep
