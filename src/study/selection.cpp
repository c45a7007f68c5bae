#include "study/selection.hpp"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cmath>
#include <format>
#include <map>

#include "lexsweep/text.hpp"
#include "study/derived.hpp"
#include "study/measures.hpp"
#include "study/values.hpp"

namespace lexsweep {
namespace {

[[noreturn]] void throw_value_not_found(std::string_view name, std::string_view value,
                                        std::string_view hint = "") {
  throw InputError(std::format("the file has no {}={}{}", name, value, hint));
}

// Returns true if `value` matches `item`, whose numeric range is `bounds`. Unless `is_exact`, names
// are compared case-insensitively and reals to nine digits.
bool is_item_match(const Value& value, const std::string& item, const std::optional<Bounds>& bounds,
                   bool is_exact) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return is_exact ? *text == item : fold_case(*text) == fold_case(item);
  }
  if (const auto* flag = std::get_if<bool>(&value)) return parse_flag(item) == *flag;
  if (!bounds) return false;
  const auto* real = std::get_if<double>(&value);
  const double number =
      real != nullptr ? *real : static_cast<double>(std::get<std::int64_t>(value));
  const bool has_tolerance =
      real != nullptr && std::isfinite(number) && (!is_exact || bounds->low != bounds->high);
  const double tolerance = has_tolerance ? 1e-9 * std::abs(number) : 0;
  return number >= bounds->low - tolerance && number <= bounds->high + tolerance;
}

// Sets `mask` for each of `values` that matches `item`, and tries inexact matching only if there is
// no exact match. Returns false if nothing matches.
bool mark_matches(const std::vector<Value>& values, const std::string& item,
                  std::vector<bool>& mask) {
  const std::optional<Bounds> bounds = parse_item_bounds(item);
  bool has_match = false;
  for (const bool is_exact : {true, false}) {
    for (Index row = 0; row < values.size(); ++row) {
      if (is_item_match(values[row], item, bounds, is_exact)) mask[row] = has_match = true;
    }
    if (has_match) return true;
  }
  if (fold_case(item) == "all") mask.assign(mask.size(), has_match = true);
  return has_match;
}

// Clears `mask` for each row of `column` that matches none of `values`.
void select_rows(const Column& column, const StringList& values, std::vector<bool>& mask) {
  std::vector<bool> matched(column.values.size());
  for (const std::string& list : values) {
    if (mark_matches(column.values, list, matched)) continue;  // a label may contain a comma
    for (const std::string& item : split_condition_items(list)) {
      if (mark_matches(column.values, item, matched)) continue;
      throw_value_not_found(column.name, item, "; it has " + format_value_list(column.values));
    }
  }
  for (Index row = 0; row < matched.size(); ++row) mask[row] = mask[row] && matched[row];
}

}  // namespace

Condition split_condition(const std::string& condition) {
  const std::size_t separator_index = condition.find('=');
  if (separator_index == std::string::npos) return {condition, std::nullopt};
  return {condition.substr(0, separator_index), condition.substr(separator_index + 1)};
}

StringList split_condition_items(const std::string& list) {
  StringList items;
  boost::algorithm::split(items, list, boost::algorithm::is_any_of(","));
  for (std::string& item : items) item = std::string(trim(item));
  return items;
}

std::optional<Bounds> parse_item_bounds(std::string_view item) {
  if (fold_case(item) == "all") return Bounds{-HUGE_VAL, HUGE_VAL};
  if (const auto number = parse_number(item)) return Bounds{*number, *number};
  for (std::size_t dash = 0; (dash = item.find('-', dash + 1)) != std::string_view::npos;) {
    const auto low = parse_number(item.substr(0, dash)), high = parse_number(item.substr(dash + 1));
    if (low && high) return Bounds{*low, *high};
  }
  return std::nullopt;
}

Selection::Selection(const Study& study, const StringList& measures, const StringList& conditions)
    : study_(study), seeds_(study.space.seeds), stored_steps_(study.series.get_steps()) {
  const StringList valid_names = get_names(get_top_level_measures(study));
  const std::vector<std::size_t> indices = get_top_level_indices(study);
  for (const std::string& name : measures.empty() ? valid_names : measures) {
    const std::size_t index = indices[get_name_index(name, valid_names, "measure")];
    if (!std::ranges::contains(measure_indices_, index)) measure_indices_.push_back(index);
    has_series_ |= study.arrays[index].is_series();
  }

  StringList names = {"seed"};
  std::vector<std::pair<std::size_t, Column>> coordinates;
  for (const Axis& axis : study.space.axes) {
    for (Column& column : axis.get_coordinates()) {
      names.push_back(column.name);
      coordinates.emplace_back(row_masks_.size(), std::move(column));
    }
    row_masks_.emplace_back(axis.size(), true);
  }
  const std::vector<Dimension> dimensions = collect_dimensions(study);
  for (const Dimension& dimension : dimensions) names.push_back(dimension.name);
  if (!study.series.name.empty()) names.push_back(study.series.name);
  selected_steps_.name = study.series.name;

  std::map<std::size_t, StringList> values_by_name;
  for (const std::string& condition : conditions) {
    const auto [name, values] = split_condition(condition);
    if (!values) throw InputError(std::format("expected AXIS=VALUE, not '{}'", condition));
    values_by_name[get_name_index(name, names, "axis")].push_back(*values);
  }
  for (const auto& [name, values] : values_by_name) {
    if (name == 0) {
      select_seeds(values);
    } else if (name <= coordinates.size()) {
      select_rows(coordinates[name - 1].second, values, row_masks_[coordinates[name - 1].first]);
    } else if (const std::size_t index = name - 1 - coordinates.size(); index < dimensions.size()) {
      const std::vector<Value>& labels = dimensions[index].labels;
      select_rows({names[name], labels}, values,
                  label_masks_[names[name]] = std::vector(labels.size(), true));
    } else {
      select_steps(values);
    }
  }
  const std::vector<std::int64_t>& selected = selected_steps_.requested_steps;
  const bool is_common_end_selected = selected == study.series.lengths && selected.size() == 1 &&
                                      std::ranges::none_of(study.arrays, &Measure::ends_early);
  const bool is_every_step_selected = selected == stored_steps_ && selected.size() > 1;
  if (!selected.empty() && !is_common_end_selected && !is_every_step_selected)
    exclude_series_formulas(!measures.empty());
}

// Removes derived measures that depend on a series, or throws InputError if `are_measures_named`.
// In output for selected steps, they would be misread as the formula's value at those steps.
void Selection::exclude_series_formulas(bool are_measures_named) {
  std::erase_if(measure_indices_, [&](std::size_t index) {
    const std::string& name = study_.arrays[index].name;
    if (!depends_on_series(study_, name)) return false;
    if (!are_measures_named) return true;
    throw InputError(std::format(
        "{0} has one value for the whole run, which its formula takes from a series, so no {1} can "
        "be chosen for it. Add a formula that selects one, as in SERIES[{1}={2}], and run the job "
        "again; no run is repeated",
        name, study_.series.name, selected_steps_.requested_steps.front()));
  });
}

void Selection::select_seeds(const StringList& values) {
  Ranges selected;
  for (const std::string& list : values) {
    for (const std::string& item : split_condition_items(list)) {
      const Bounds bounds = parse_item_bounds(item).value_or(Bounds{1, 0});
      const std::size_t previous_size = selected.size();
      for (const Range& range : seeds_.get_ranges()) {
        const double first = std::max(std::ceil(bounds.low), static_cast<double>(range.begin));
        const double last = std::min(std::floor(bounds.high), static_cast<double>(range.end - 1));
        if (first <= last)
          selected.push_back({static_cast<Index>(first), static_cast<Index>(last) + 1});
      }
      if (selected.size() == previous_size) throw_value_not_found("seed", item);
    }
  }
  seeds_ = Seeds(selected);
  has_all_seeds_ = false;
}

void Selection::select_steps(const StringList& values) {
  const Series& stored_series = study_.series;
  std::vector<std::int64_t>& selected = selected_steps_.requested_steps;
  for (const std::string& list : values) {
    for (const std::string& item : split_condition_items(list)) {
      if (fold_case(item) == "last") {
        // A point's last step is not stored if `record` excludes it.
        const auto is_last_step_recorded = [&](std::int64_t length) {
          return stored_series.is_step_recorded(length, length);
        };
        if (std::ranges::none_of(stored_series.lengths, is_last_step_recorded) &&
            std::ranges::none_of(study_.arrays, &Measure::ends_early))
          throw_value_not_found(stored_series.name, item);
        selected_steps_.is_last_requested = true;
        continue;
      }
      const Bounds bounds = parse_item_bounds(item).value_or(Bounds{1, 0});
      const std::size_t previous_size = selected.size();
      std::ranges::copy_if(stored_steps_, std::back_inserter(selected), [&](std::int64_t step) {
        return static_cast<double>(step) >= bounds.low && static_cast<double>(step) <= bounds.high;
      });
      if (selected.size() == previous_size) throw_value_not_found(stored_series.name, item);
    }
  }
  std::ranges::sort(selected);
}

std::vector<Index> Selection::get_label_indices(const Measure& measure) const {
  std::vector<Index> selected = {0};
  for (const auto& [name, labels, from_inputs] : measure.dimensions) {
    const auto mask = label_masks_.find(name);
    std::vector<Index> expanded_indices;
    for (const Index flat_index : selected) {
      for (Index row = 0; row < labels.size(); ++row) {
        if (mask == label_masks_.end() || mask->second[row])
          expanded_indices.push_back(flat_index * labels.size() + row);
      }
    }
    selected = std::move(expanded_indices);
  }
  return selected;
}

bool Selection::has_cell(Index cell) const {
  for (auto mask = row_masks_.rbegin(); mask != row_masks_.rend(); cell /= mask++->size()) {
    if (!(*mask)[cell % mask->size()]) return false;
  }
  return has_seed(cell);
}

bool Selection::has_seed(Index index) const {
  return has_all_seeds_ || seeds_.find_index(study_.space.seeds[index]);
}

bool Selection::has_point(std::span<const Index> rows) const {
  for (std::size_t axis = 0; axis < rows.size(); ++axis) {
    if (!row_masks_[axis][rows[axis]]) return false;
  }
  return true;
}

const std::vector<Selection::Step>& Selection::get_point_steps(std::span<const Index> rows,
                                                               bool ends_early) {
  const std::int64_t length = study_.series.get_length(study_.space, rows);
  const std::pair key(length, ends_early);
  if (std::exchange(cache_key_, key) == key) return cached_steps_;
  const std::int64_t last_step = length + (ends_early ? 1 : 0);
  cached_steps_.clear();
  for (Index step_index = 0; step_index < stored_steps_.size(); ++step_index) {
    const std::int64_t step = stored_steps_[step_index];
    // A step that is stored only because it is the point's last can still be selected by number.
    const bool is_stored =
        study_.series.is_step_recorded(step, selected_steps_.is_unfiltered() ? last_step : length);
    if (step <= length && is_stored && selected_steps_.is_step_recorded(step, last_step)) {
      cached_steps_.push_back({step, step_index});
    }
  }
  return cached_steps_;
}

}  // namespace lexsweep
