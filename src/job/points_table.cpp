#include "job/points_table.hpp"

#include <algorithm>
#include <ranges>

#include "study/values.hpp"

namespace lexsweep {
namespace {

// Throws InputError if a column "X" contains the row numbers and `parameters` contains x. R's
// read.csv names its row-number column X, and column names are case-insensitive.
void check_ambiguous_x_column(const std::string& file, const Table& table,
                              const StringList& parameters) {
  const StringList& header = table.header.cells;
  if (!std::ranges::contains(parameters, "x") || std::ranges::count(header, "x") != 1 ||
      !table.header_line.contains("\"X\"")) {
    return;
  }
  const std::size_t column = table.get_column_index(file, "x");
  std::size_t row_number = 0;
  if (std::ranges::all_of(table.rows, [&](const Table::Row& row) {
        return row.cells[column] == std::to_string(++row_number);
      })) {
    throw_line_error(
        file, table.header.line,
        "the column X could be R's row numbers or the parameter x; remove it, or name it x");
  }
}

void drop_row_labels(const std::string& file, Table& table, const StringList& parameters) {
  StringList& header = table.header.cells;
  for (std::size_t column = header.size(); column-- > 0;) {
    // R names its row-label column X, which may precede the column of a parameter x.
    const bool is_parameter =
        find_name_index(header[column], parameters) &&
        std::count(header.begin() + column, header.end(), header[column]) == 1;
    if (is_parameter || !is_row_label_name(header[column])) continue;
    check_row_labels(file, table, column);
    table.erase_column(column);
  }
}

}  // namespace

Table read_points_table(const std::string& file, std::string_view contents,
                        const StringList& columns, const std::vector<Parameter>& parameters) {
  const StringList parameter_names = get_names(parameters);
  Table table;
  if (columns.empty()) {
    const auto is_parameter = [&](const std::string& cell) {
      return find_name_index(cell, parameter_names).has_value();
    };
    const auto has_parameter = [&](auto cells) { return std::ranges::any_of(cells, is_parameter); };
    // A title line may contain a parameter name, so prefer a line with only parameter names and
    // row-label names.
    std::optional<Table> exact_match = find_table(file, contents, [&](auto cells) {
      return has_parameter(cells) && std::ranges::all_of(cells, [&](const std::string& cell) {
               return is_parameter(cell) || is_row_label_name(cell);
             });
    });
    table = exact_match
                ? std::move(*exact_match)
                : read_table(
                      file, contents,
                      "the names of parameters. Add one, or list them in the job under 'columns', "
                      "beside 'points'",
                      has_parameter);
  } else {
    table = read_headerless_table(file, contents, columns.size());
    table.header.line = 1;
    if (table.separator != ' ' && !table.rows.empty() &&
        std::ranges::equal(table.rows.front().cells, std::views::iota(0UZ, columns.size()), {}, {},
                           [](std::size_t column) { return std::to_string(column); }))
      throw_line_error(
          file, table.rows.front().line,
          "this could be a point, or the column numbers that pandas writes. Give the file a "
          "header with the parameters' names, and remove 'columns'");
    for (const std::string& name : columns) table.header.cells.push_back(fold_case(name));
    std::erase_if(table.rows, [&](const Table::Row& row) {
      return std::ranges::equal(row.cells, table.header.cells, {}, fold_case);
    });
  }
  if (table.rows.empty()) throw_line_error(file, table.header.line, "the table has no rows");
  check_ambiguous_x_column(file, table, parameter_names);
  drop_row_labels(file, table, parameter_names);
  std::vector<std::size_t> numeric_columns;
  for (std::size_t column = 0; column < table.header.cells.size(); ++column) {
    const auto index = find_name_index(table.header.cells[column], parameter_names);
    if (index && parameters[*index].type <= Parameter::Type::real)
      numeric_columns.push_back(column);
  }
  normalize_numbers(file, table, numeric_columns);
  return table;
}

}  // namespace lexsweep
