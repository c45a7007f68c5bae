#include "models/language_game/objects.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "lexsweep/text.hpp"

namespace lexsweep::language_game {
namespace {

constexpr std::size_t max_object_types = 100'000;

// Returns an Object with `features` and its search hints. PrototypeIndex treats the first three
// features as a colour, regardless of their column names.
Object make_object(const Features& features) {
  const auto compute_distance = [&](const Features& colour) {
    return compute_squared_colour_distance(features, colour);
  };
  const auto colour = std::ranges::min_element(palette, {}, compute_distance) - palette.begin();
  const int colour_distance =
      static_cast<int>(std::ceil(std::sqrt(compute_distance(palette[colour]))));
  return {features, static_cast<std::int16_t>(colour),
          static_cast<std::int16_t>(std::max(0, search_radii[colour] - colour_distance))};
}

// Returns the alias table for `weights`, or an empty vector if all weights are equal.
std::vector<ObjectTable::Alias> build_alias_table(std::vector<double> weights) {
  using Alias = ObjectTable::Alias;
  if (std::ranges::min(weights) == std::ranges::max(weights)) return {};
  const double mean =
      std::ranges::fold_left(weights, 0.0, std::plus()) / static_cast<double>(weights.size());
  std::vector<Alias> aliases;
  std::vector<std::uint32_t> small_rows, large_rows;
  for (std::uint32_t row = 0; row < weights.size(); ++row) {
    aliases.push_back({Alias::resolution, row});
    ((weights[row] /= mean) < 1 ? small_rows : large_rows).push_back(row);
  }
  while (!small_rows.empty() && !large_rows.empty()) {
    const std::uint32_t row = small_rows.back(), alias_row = large_rows.back();
    small_rows.pop_back();
    aliases[row] = {static_cast<std::uint32_t>(std::round(weights[row] * Alias::resolution)),
                    alias_row};
    if ((weights[alias_row] = std::max(0.0, weights[alias_row] - (1 - weights[row]))) >= 1)
      continue;
    large_rows.pop_back();
    small_rows.push_back(alias_row);
  }
  return aliases;
}

// Returns the index of the column `name`, or else of the only column that contains only text, such
// as row names or class labels. Throws InputError if several columns qualify.
std::optional<std::size_t> find_name_column(std::string_view file, const Table& table) {
  if (std::ranges::contains(table.header.cells, "name"))
    return table.get_column_index(file, "name");
  std::optional<std::size_t> match;
  for (std::size_t column = 0; column < table.header.cells.size(); ++column) {
    const auto is_text = [&](const Table::Row& row) {
      return !is_numeric_text(row.cells[column]) && !is_missing_value(row.cells[column]) &&
             !parse_boolean(row.cells[column]);
    };
    if (!std::ranges::all_of(table.rows, is_text)) continue;
    if (match)
      throw_line_error(
          file, table.header.line,
          "two columns contain text; rename the column of object names to 'name', and remove "
          "the other or encode it as numbers");
    match = column;
  }
  return match;
}

// Erases the non-numeric columns with headers such as "comment", and returns their names.
std::vector<std::string> erase_comment_columns(Table& table) {
  constexpr std::array names = {"comment", "comments", "note",       "notes",
                                "remark",  "remarks",  "description"};
  std::vector<std::string> erased_names;
  for (std::size_t column = table.header.cells.size(); column-- > 0;) {
    const auto is_number = [&](const Table::Row& row) {
      return is_numeric_text(row.cells[column]);
    };
    if (!std::ranges::contains(names, table.header.cells[column]) ||
        std::ranges::all_of(table.rows, is_number))
      continue;
    erased_names.insert(erased_names.begin(), table.header.cells[column]);
    table.erase_column(column);
  }
  return erased_names;
}

// Returns true if `column` contains row labels. A feature can also be named x, so such a column
// qualifies only if its last value equals the row count.
bool has_row_labels(const Table& table, std::size_t column) {
  const std::string& name = table.header.cells[column];
  if (name.empty() || name.starts_with("unnamed")) return true;
  const double last_value =
      table.rows.empty() ? 0 : parse_number(table.rows.back().cells[column]).value_or(0);
  return is_row_label_name(name) && last_value > 1 &&
         (!name.starts_with('x') || last_value == static_cast<double>(table.rows.size()));
}

}  // namespace

const ObjectTable& get_coloured_shapes() {
  static const ObjectTable table = [] {
    // The shape feature is the filled fraction of the bounding box, rescaled from
    // [0.5, 1] to [0, 1].
    constexpr std::array<std::pair<double, const char*>, 10> shapes = {{{0, "triangle"},
                                                                        {0, "triangle"},
                                                                        {1 / 9., "cross"},
                                                                        {0.5, "hexagon"},
                                                                        {0.571, "circle"},
                                                                        {2 / 3., "pentagon"},
                                                                        {7 / 9., "octagon"},
                                                                        {8 / 9., "notched square"},
                                                                        {1, "square"},
                                                                        {1, "square"}}};
    constexpr std::array colours = {"black",   "blue",      "cyan", "green",
                                    "magenta", "orange",    "pink", "red",
                                    "yellow",  "dark grey", "grey", "light grey"};
    ObjectTable shape_table = {{}, {}, {}, {"red", "green", "blue", "shape"}};
    for (const auto& [colour, colour_values] : std::views::zip(colours, palette)) {
      Features features = colour_values;
      for (const auto& [shape, name] : shapes) {
        features[colour_feature_count] = to_feature(shape);
        shape_table.objects.push_back(make_object(features));
        shape_table.names.push_back(std::format("{} {}", colour, name));
      }
    }
    return shape_table;
  }();
  return table;
}

ObjectTable read_objects(std::string_view file, std::string_view contents) {
  Table table =
      read_numeric_table(file, contents, "the features' names, above rows of numbers from 0 to 1");
  ObjectTable result;
  result.comment_columns = erase_comment_columns(table);
  const std::optional<std::size_t> name_column = find_name_column(file, table);
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.header.cells.size(); ++column) {
    const std::string& name = table.header.cells[column];
    if (column == name_column || name == "frequency") continue;
    if (has_row_labels(table, column)) {
      check_row_labels(file, table, column);
      continue;
    }
    columns.push_back(table.get_column_index(file, name));
    result.feature_names.push_back(name);
  }
  if (columns.empty() || columns.size() > feature_count) {
    throw_line_error(
        file, table.header.line,
        std::format("expected 1 to {} features (all columns except 'name' and 'frequency'), "
                    "but this table has {}",
                    feature_count, columns.size()));
  }
  if (table.rows.size() < 2 || table.rows.size() > max_object_types)
    throw_line_error(file, table.header.line,
                     std::format("the object table must have 2 to {} rows", max_object_types));
  const bool has_frequency = std::ranges::contains(table.header.cells, "frequency");
  std::vector<std::size_t> numeric_columns = columns;
  if (has_frequency) numeric_columns.push_back(table.get_column_index(file, "frequency"));
  normalize_numbers(file, table, numeric_columns);
  std::vector<double> frequencies;
  for (const auto& [line, cells] : table.rows) {
    const auto parse_cell = [&](std::size_t column, double max_value) {
      const double value =
          parse_number(cells[column])
              .value_or(std::optional<double>(parse_boolean(cells[column])).value_or(-1));
      if (value >= 0 && value <= max_value) return value;
      throw_line_error(
          file, line,
          std::format(
              "{} must be a number from 0 to {}, not '{:.100}'{}", table.header.cells[column],
              to_text(max_value), cells[column],
              value > max_value ? "; divide the column by its maximum possible value" : ""));
    };
    Features features{};
    for (std::size_t index = 0; index < columns.size(); ++index)
      features[index] = to_feature(parse_cell(columns[index], 1));
    result.objects.push_back(make_object(features));
    result.names.push_back(name_column ? cells[*name_column]
                                       : std::format("object {}", result.objects.size()));
    frequencies.push_back(has_frequency ? parse_cell(numeric_columns.back(), 1e15) : 1);
  }
  if (std::ranges::max(frequencies) == 0)
    throw_line_error(file, table.header.line,
                     "every frequency is 0; at least one must be positive");
  result.aliases = build_alias_table(std::move(frequencies));
  return result;
}

}  // namespace lexsweep::language_game
