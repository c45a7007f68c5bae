#include "study/space.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "lexsweep/math.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {

Seeds::Seeds(Ranges ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  for (const Range& range : ranges) {
    if (ranges_.empty() || range.begin > ranges_.back().end) ranges_.push_back(range);
    ranges_.back().end = std::max(ranges_.back().end, range.end);
  }
  for (const Range& range : ranges_) {
    range_offsets_.push_back(size_);
    size_ += range.size();
  }
}

std::uint64_t Seeds::operator[](Index index) const {
  const auto range = std::ranges::upper_bound(range_offsets_, index) - range_offsets_.begin() - 1;
  return ranges_[range].begin + index - range_offsets_[range];
}

std::optional<Index> Seeds::find_index(std::uint64_t seed) const {
  const auto range = std::ranges::upper_bound(ranges_, seed, {}, &Range::end);
  if (range == ranges_.end() || !range->contains(seed)) return std::nullopt;
  return range_offsets_[range - ranges_.begin()] + seed - range->begin;
}

std::string format_value_list(const std::vector<Value>& values) {
  constexpr std::size_t max_shown_count = 12;
  StringList texts;
  for (const Value& value : std::span(values).first(std::min(values.size(), max_shown_count))) {
    texts.push_back(to_text(value));
  }
  if (values.size() > max_shown_count) texts.back() = "..., " + to_text(values.back());
  return join(texts, ", ");
}

const Column* Axis::find_column(std::string_view parameter) const {
  return find_by_name(columns, parameter);
}

std::vector<Column> Axis::get_coordinates() const {
  if (is_values()) return columns;
  std::vector<Column> result = {{name, {}}};
  for (Index row = 0; row < size(); ++row) {
    result[0].values.push_back(is_cases() ? Value(labels[row]) : static_cast<std::int64_t>(row));
  }
  for (const Column& column : columns) {
    if (std::ranges::contains(searched, column.name)) continue;
    result.push_back({column.name == name ? name + "_value" : column.name, column.values});
  }
  return result;
}

double SearchParameter::get_value(double proportion) const {
  if (!is_integer) return interval.interpolate(proportion);
  const Interval padded_interval = {interval.from - 0.5, interval.to + 0.5, interval.logarithmic};
  return std::clamp(std::round(padded_interval.interpolate(proportion)), interval.from,
                    interval.to) +
         0.0;
}

double SearchParameter::get_proportion(double value) const {
  const auto apply_scale = [&](double x) { return interval.logarithmic ? portable::log(x) : x; };
  const double margin = is_integer ? 0.5 : 0, start = apply_scale(interval.from - margin);
  return (apply_scale(value) - start) / (apply_scale(interval.to + margin) - start);
}

Index Space::point_count() const {
  Index product = 1;
  for (const Axis& axis : axes) product *= axis.size();
  return product;
}

void Space::get_rows(Index point, std::span<Index> rows) const {
  for (std::size_t index = axes.size(); index-- > 0;) {
    const Index size = axes[index].size();
    rows[index] = point % size;
    point /= size;
  }
}

bool Space::advance_rows(std::span<Index> rows, std::span<const std::size_t> varied_axes) const {
  for (const auto& index : varied_axes | std::views::reverse) {
    if (++rows[index] < axes[index].size()) return true;
    rows[index] = 0;
  }
  return false;
}

const Axis* Space::find_axis(std::string_view name) const { return find_by_name(axes, name); }

bool Space::is_varied(std::string_view parameter) const {
  return find_by_name(derived, parameter) != nullptr ||
         find_by_name(searched, parameter) != nullptr ||
         std::ranges::any_of(
             axes, [&](const Axis& axis) { return axis.find_column(parameter) != nullptr; });
}

const Value* Space::find_value(std::string_view parameter, std::span<const Index> rows) const {
  for (std::size_t index = 0; index < axes.size(); ++index) {
    if (const Column* column = axes[index].find_column(parameter))
      return &column->values[rows[index]];
  }
  return find_fixed_value(parameter);
}

bool Space::is_searched_at(const SearchParameter& parameter, std::span<const Index> rows) const {
  for (const auto& [name, cases] : parameter.fixed_cases) {
    const Axis* case_axis = find_axis(name);
    if (case_axis != nullptr &&
        std::ranges::contains(cases, case_axis->labels[rows[case_axis - axes.data()]]))
      return false;
  }
  const Value* choice_value = find_value(parameter.scope.choice, rows);
  return choice_value == nullptr ||
         std::ranges::contains(parameter.scope.values, to_text(*choice_value));
}

const Value* Space::find_fixed_value(std::string_view parameter) const {
  const Setting* setting = find_by_name(fixed, parameter);
  return setting == nullptr ? nullptr : &setting->value;
}

std::string Space::describe_cell(Index cell) const {
  return std::format("seed={}", seeds[cell / point_count()]) +
         describe_point(cell % point_count(),
                        std::vector(std::from_range, std::views::iota(0UZ, axes.size())));
}

std::string Space::describe_point(Index point, std::span<const std::size_t> selected_axes) const {
  std::string text;
  std::vector<Index> rows(axes.size());
  get_rows(point, rows);
  for (const std::size_t index : selected_axes) {
    const Axis& axis = axes[index];
    const Index row = rows[index];
    if (!axis.is_values()) {
      text += std::format(" {}={}", axis.name,
                          axis.is_cases() ? axis.labels[row] : std::to_string(row));
    }
    // A case name identifies its row, unless the case expands to several rows.
    if (axis.is_cases() && std::ranges::count(axis.labels, axis.labels[row]) == 1) continue;
    for (const Column& column : axis.columns) {
      text += std::format(" {}={}", column.name, to_text(column.values[row]));
    }
  }
  return text;
}

}  // namespace lexsweep
