// Parsing of delimited tables. The dialect is inferred: the separator is the first candidate that
// yields the expected header and rows with the same cell count.

#include <algorithm>
#include <cmath>
#include <exception>
#include <format>
#include <ranges>
#include <set>

#include "base/row_parser.hpp"
#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

using Lines = std::span<const std::string_view>;
using Rows = std::vector<Table::Row>;

// Candidate separators in priority order. Space is last, because cells in the other dialects may
// contain spaces.
constexpr std::string_view separators = ",;\t| ";

bool has_matching_cell(const Rows& rows, auto predicate) {
  return std::ranges::any_of(rows,
                             [&](auto& row) { return std::ranges::any_of(row.cells, predicate); });
}

// Parses `lines` with the first Quoting that succeeds, or throws LineError. Quotes are literal
// characters in an unquoted TSV file, and in any file where no cell starts with a quote.
Rows split_rows(std::string_view file, Lines lines, std::size_t first_line, char separator) {
  const auto starts_with_quote = [](const std::string& cell) { return cell.starts_with('"'); };
  // Two unescaped quotes would merge the rows between them into one cell.
  const auto has_embedded_rows = [](const std::string& cell) {
    return cell.contains('\n') && cell.contains('\t');
  };
  std::size_t reported_line = 0;
  for (const Quoting quoting : {Quoting::doubled, Quoting::backslash, Quoting::none}) {
    auto [rows, error_line] = parse_rows(lines, first_line, separator, quoting);
    if (quoting == Quoting::doubled) reported_line = error_line.value_or(0);
    if (error_line) continue;
    if (separator == '\t'
            ? !has_matching_cell(rows, has_embedded_rows)
            : quoting != Quoting::none || !has_matching_cell(rows, starts_with_quote)) {
      return std::move(rows);
    }
  }
  throw_line_error(
      file, reported_line,
      "a quote is misplaced or never closed; put the cell in quotes and double the quotes "
      "inside it");
}

void check_row_width(std::string_view file, Rows& rows, std::size_t width,
                     std::string_view width_description) {
  for (Table::Row& row : rows) {
    while (row.cells.size() > width && row.cells.back().empty()) row.cells.pop_back();
    if (row.cells.size() == width) continue;
    throw_line_error(
        file, row.line,
        std::format("this row has {} cell{}, but {} {}{}", row.cells.size(),
                    row.cells.size() == 1 ? "" : "s", width_description, width,
                    row.cells.size() > width ? "; quote cells that contain the separator, and "
                                               "name every column. In R, save it with write.csv"
                                             : ""));
  }
}

// Returns whether each row of `table` starts with a row name that has no header cell, as R's
// write.table produces. A row name is quoted, is the 1-based row number, or is the row's only
// non-numeric cell. With a comma separator it must be quoted, because 1,5 may be one number.
bool has_row_names(const Table& table, Lines lines) {
  const auto is_quoted = [&](const Table::Row& row) {
    return lines[row.line - 1].starts_with('"');
  };
  std::size_t row_number = 0;
  const auto has_row_name = [&](const Table::Row& row) {
    const bool is_row_number = row.cells.front() == std::to_string(++row_number);
    const bool is_only_text = !std::ranges::contains(table.header.cells, "name") &&
                              !is_numeric_text(row.cells.front()) &&
                              std::ranges::all_of(row.cells | std::views::drop(1), is_numeric_text);
    return row.cells.size() == table.header.cells.size() + 1 &&
           ((is_quoted(row) && is_quoted(table.header)) ||
            (table.separator != ',' && (is_row_number || is_only_text)));
  };
  // A trailing separator also adds one cell to each row, but that cell is empty.
  const auto has_nonempty_last_cell = [](const Table::Row& row) {
    return !row.cells.back().empty();
  };
  return std::ranges::all_of(table.rows, has_row_name) &&
         std::ranges::any_of(table.rows, has_nonempty_last_cell);
}

// Removes the # that NumPy's savetxt writes before the header. A # followed by a separator is a
// column name, and is retained.
std::string_view remove_comment_prefix(std::string_view line) {
  if (line.starts_with("# ")) return line.substr(2);
  return line.starts_with('#') && line.find_first_of(separators) > 1 ? line.substr(1) : line;
}

// Parses `lines[index]` as a header with case-folded cells. Returns a row without cells on failure.
Table::Row parse_header(Lines lines, std::size_t index, char separator) {
  const std::string_view line = remove_comment_prefix(lines[index]);
  const auto [rows, error_line] = parse_rows({&line, 1}, index + 1, separator, Quoting::doubled);
  if (error_line || rows.empty()) return {};
  Table::Row header = rows.front();
  for (std::string& cell : header.cells) {
    cell = fold_case(cell);
    if (separator == ' ' && lines[index].starts_with("# ") && cell.ends_with(',')) cell.pop_back();
  }
  while (header.cells.size() > 1 && header.cells.back().empty()) header.cells.pop_back();
  return header;
}

bool is_blank_or_comment(std::string_view line) {
  return line.find_first_not_of(" \t,;|\"") == std::string_view::npos ||
         trim(line).starts_with('#');
}

// Throws LineError if a line before the header could be a data row. A title line differs from the
// rows in cell count, or has text in an all-numeric column.
void check_no_row_before_header(std::string_view file, Lines lines, const Table& table) {
  const std::size_t header_index = table.header.line - 1, width = table.header.cells.size();
  for (std::size_t index = 0; index < header_index; ++index) {
    if (is_blank_or_comment(lines[index])) continue;
    const std::vector<std::string> cells = parse_header(lines, index, table.separator).cells;
    bool is_possible_data_row =
        cells.size() == width && (width > 1 || is_numeric_text(cells.front()));
    for (std::size_t column = 0; is_possible_data_row && column < width; ++column) {
      is_possible_data_row = is_numeric_text(cells[column]) ||
                             !std::ranges::all_of(table.rows, [&](const Table::Row& row) {
                               return is_numeric_text(row.cells[column]);
                             });
    }
    if (!is_possible_data_row) continue;
    throw_line_error(
        file, index + 1,
        std::format("this line looks like a row, but the header is below it, at line {}. Move "
                    "the header to the top, or start this line with # if it is a title",
                    table.header.line));
  }
}

bool is_comment(Lines lines, const Table::Row& row) {
  return lines[row.line - 1].starts_with("# ");
}

// Removes comment lines from `table.rows`. Throws LineError for a comment with the header's cell
// count, which could also be a data row.
void erase_comments(std::string_view file, Lines lines, Table& table) {
  std::erase_if(table.rows, [&](const Table::Row& row) {
    if (!is_comment(lines, row)) return false;
    if (row.cells.size() != table.header.cells.size() || table.separator == ' ' ||
        row.cells.size() == 1)
      return true;
    throw_line_error(file, row.line, "this line could be a comment or a row; remove it, or its #");
  });
}

Table parse_table_body(std::string_view file, Lines lines, const Table::Row& header,
                       char separator) {
  Table table = {header, split_rows(file, lines.subspan(header.line), header.line + 1, separator),
                 separator};
  table.header_line = lines[header.line - 1];
  // Concatenated files repeat the header.
  std::erase_if(table.rows, [&](const Table::Row& row) {
    return row.cells.size() >= header.cells.size() &&
           row.cells.front().size() == header.cells.front().size() &&
           std::ranges::equal(std::span(row.cells).first(header.cells.size()), header.cells, {},
                              fold_case);
  });
  erase_comments(file, lines, table);
  if (has_row_names(table, lines)) table.header.cells.emplace(table.header.cells.begin());
  check_row_width(file, table.rows, table.header.cells.size(), "the header has");
  check_no_row_before_header(file, lines, table);
  return table;
}

// Returns the first table that `parse_table` returns for one of `candidate_separators`. If there is
// none, rethrows the first InputError, or returns nullopt if no call threw.
std::optional<Table> try_separators(std::string_view candidate_separators, auto parse_table) {
  std::exception_ptr first_error;
  for (const char separator : candidate_separators) {
    try {
      if (std::optional<Table> table = parse_table(separator)) return table;
    } catch (const InputError&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  if (first_error) std::rethrow_exception(first_error);
  return std::nullopt;
}

// Parses a table with its header at `lines[index]`. Returns nullopt unless that line has no numeric
// or Boolean cell and the next row has one.
std::optional<Table> parse_numeric_table_at(std::string_view file, Lines lines, std::size_t index) {
  constexpr std::size_t max_row_line_count = 20;
  const auto has_value = [](const Table::Row& row) {
    return std::ranges::any_of(row.cells, [](const std::string& cell) {
      return is_numeric_text(cell) || parse_boolean(cell);
    });
  };
  const bool is_one_column = split_words(lines[index]).size() == 1 &&
                             lines[index].find_first_of(",;|") == std::string_view::npos;
  return try_separators(
      is_one_column ? " " : separators, [&](char separator) -> std::optional<Table> {
        Table::Row header = parse_header(lines, index, separator);
        ParsedRows following_rows = parse_rows(
            lines.subspan(index + 1).first(std::min(max_row_line_count, lines.size() - index - 1)),
            index + 2, separator, Quoting::doubled);
        std::erase_if(following_rows.rows,
                      [&](const Table::Row& row) { return is_comment(lines, row); });
        if (header.cells.empty() || (header.cells.size() == 1 && !is_one_column) ||
            has_value(header) || following_rows.rows.empty() ||
            !has_value(following_rows.rows.front()))
          return std::nullopt;
        // A non-numeric row is a data row if the preceding line also qualifies as the header.
        while (separator != ' ' && header.line > 1 &&
               !std::ranges::contains(header.cells, "name") &&
               !is_blank_or_comment(lines[header.line - 2])) {
          Table::Row previous_row = parse_header(lines, header.line - 2, separator);
          if (previous_row.cells.size() != header.cells.size() || has_value(previous_row)) break;
          if (!std::ranges::contains(previous_row.cells, "name") &&
              std::ranges::none_of(header.cells, is_missing_value))
            throw_line_error(
                file, header.line,
                std::format("this line has no number, so it could be the header or a row. If "
                            "line {} is a title, start it with #",
                            previous_row.line));
          header = std::move(previous_row);
        }
        return parse_table_body(file, lines, header, separator);
      });
}

}  // namespace

std::size_t Table::get_column_index(std::string_view file, std::string_view name) const {
  const std::string folded_name = fold_case(name);
  if (std::ranges::count(header.cells, folded_name) != 1) {
    throw_line_error(file, header.line,
                     std::format("the header must have one column named '{}'", name));
  }
  return std::ranges::find(header.cells, folded_name) - header.cells.begin();
}

std::string Table::list_other_columns(std::initializer_list<std::string_view> names) const {
  std::vector<std::string> other_names;
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    const std::string& name = header.cells[column];
    if (std::ranges::contains(names, name, fold_case)) continue;
    if (!name.empty()) {
      other_names.push_back(name);
    } else if (column > 0 && !is_empty_column(column)) {
      other_names.push_back(std::format("column {}", column + 1));
    }
  }
  return join(other_names, ", ");
}

bool Table::is_empty_column(std::size_t column) const {
  return std::ranges::all_of(rows, [&](const Row& row) {
    return column >= row.cells.size() || row.cells[column].empty();
  });
}

void Table::erase_column(std::size_t column) {
  const auto erase_cell = [&](Row& row) {
    if (column < row.cells.size())
      row.cells.erase(row.cells.begin() + static_cast<std::ptrdiff_t>(column));
  };
  erase_cell(header);
  std::ranges::for_each(rows, erase_cell);
}

bool is_row_label_name(std::string name) {
  name.erase(name.find_last_not_of("0123456789._ ") + 1);
  constexpr std::array names = {"",    "unnamed:", "x",  "id", "index", "level",
                                "row", "no",       "nr", "#",  "point", "run"};
  return std::ranges::contains(names, name);
}

void check_row_labels(std::string_view file, const Table& table, std::size_t column) {
  if (table.is_empty_column(column)) return;
  const auto parse_cell = [&](const Table::Row& row) {
    std::string cell = row.cells[column];
    std::ranges::replace(cell, ',', '.');
    return parse_number(cell);
  };
  const std::string& name = table.header.cells[column];
  std::set<std::string> seen_labels;
  for (const Table::Row& row : table.rows) {
    const double number = parse_cell(row).value_or(0);
    // pandas repeats index values in concatenated data frames.
    const bool can_repeat = table.rows.front().cells[column] == "0" && parse_cell(row);
    if ((column == 0 || !name.empty()) && number >= 0 && number == std::floor(number) &&
        (seen_labels.insert(row.cells[column]).second || can_repeat))
      continue;
    throw_line_error(
        file, row.line,
        std::format("column {} {}, and its value '{:.100}' is not a row number; correct the "
                    "column name, or remove the column",
                    column + 1, name.empty() ? "has no name" : "is named '" + name + "'",
                    row.cells[column]));
  }
}

std::optional<Table> find_table(std::string_view file, std::string_view contents,
                                const HeaderPredicate& is_header) {
  const std::vector<std::string_view> lines = read_lines(file, contents);
  const std::size_t search_line_count = std::min(lines.size(), max_title_lines);
  const auto parse_table_at = [&](std::size_t index, std::string_view candidate_separators) {
    return try_separators(candidate_separators, [&](char separator) -> std::optional<Table> {
      const Table::Row header = parse_header(lines, index, separator);
      if (header.cells.empty() || !is_header(header.cells)) return std::nullopt;
      return parse_table_body(file, lines, header, separator);
    });
  };
  const auto is_header_line = [&](std::size_t index, char separator) {
    const Table::Row header = parse_header(lines, index, separator);
    return !header.cells.empty() && is_header(header.cells);
  };
  for (std::size_t index = 0; index < search_line_count; ++index) {
    if (std::ranges::any_of(separators.substr(0, 4),
                            [&](char separator) { return is_header_line(index, separator); })) {
      // For a single column, R's write.table writes a header without a separator, and
      // space-separated rows.
      const bool is_from_r = lines[index].starts_with('"') && index + 1 < lines.size() &&
                             lines[index + 1].starts_with('"') &&
                             lines[index + 1].contains("\" ") &&
                             std::ranges::count(lines[index], '"') == 2;
      return parse_table_at(index, is_from_r ? " " : separators);
    }
  }
  // With a space separator, a title can also satisfy `is_header`, so use the last of consecutive
  // matching lines.
  for (std::size_t index = 0; index < search_line_count; ++index) {
    if (!is_header_line(index, ' ')) continue;
    std::size_t next_index = index + 1;
    while (next_index < search_line_count && trim(lines[next_index]).empty()) ++next_index;
    if (next_index == search_line_count || !is_header_line(next_index, ' '))
      return parse_table_at(index, " ");
  }
  return std::nullopt;
}

Table read_table(std::string_view file, std::string_view contents, std::string_view expected,
                 const HeaderPredicate& is_header) {
  if (std::optional<Table> table = find_table(file, contents, is_header)) return std::move(*table);
  const std::vector<std::string_view> lines = read_lines(file, contents);
  const auto first_nonblank_line =
      std::ranges::find_if(lines, [](auto line) { return !trim(line).empty(); });
  if (first_nonblank_line == lines.end()) throw_line_error(file, 1, "the file is empty");
  throw_line_error(file, first_nonblank_line - lines.begin() + 1,
                   std::format("the file starts with '{:.80}', and has no header with {}",
                               *first_nonblank_line, expected));
}

Table read_table(std::string_view file, std::string_view contents,
                 std::initializer_list<std::string_view> columns) {
  const std::string expected = std::format("the columns '{}'", join(columns, "' and '"));
  return read_table(file, contents, expected, [&](std::span<const std::string> cells) {
    return std::ranges::all_of(columns, [&](std::string_view name) {
      return std::ranges::contains(cells, fold_case(name));
    });
  });
}

Table read_numeric_table(std::string_view file, std::string_view contents,
                         std::string_view expected) {
  const std::vector<std::string_view> lines = read_lines(file, contents);
  std::exception_ptr first_error;
  // NumPy writes the header as a comment. Try comment lines only if no other line is a header.
  for (const bool is_commented : {false, true}) {
    for (std::size_t index = 0; index < std::min(lines.size(), max_title_lines); ++index) try {
        if (is_commented ? remove_comment_prefix(lines[index]) == lines[index]
                         : is_blank_or_comment(lines[index]))
          continue;
        if (auto table = parse_numeric_table_at(file, lines, index)) return std::move(*table);
      } catch (const InputError&) {
        if (!first_error) first_error = std::current_exception();
      }
  }
  if (first_error) std::rethrow_exception(first_error);
  return read_table(file, contents, expected,
                    [](std::span<const std::string> /*cells*/) { return false; });
}

Table read_headerless_table(std::string_view file, std::string_view contents, std::size_t width) {
  std::vector<std::string_view> lines = read_lines(file, contents);
  for (std::string_view& line : lines) {
    if (trim(line).starts_with('#')) line = {};
  }
  // Cells often contain commas, so try the other separators first. A candidate must occur in more
  // than half of the non-blank lines.
  const auto nonblank_line_count =
      std::ranges::count_if(lines, [](auto line) { return !trim(line).empty(); });
  std::string candidate_separators;
  for (const char separator : std::string_view(width == 1 ? "" : "\t;|,")) {
    const auto has_separator = [&](auto line) { return trim(line).contains(separator); };
    if (2 * std::ranges::count_if(lines, has_separator) > nonblank_line_count)
      candidate_separators += separator;
  }
  return *try_separators(candidate_separators + ' ', [&](char separator) {
    Table table = {{}, split_rows(file, lines, 1, separator), separator};
    while (!table.rows.empty() && table.is_empty_column(0)) table.erase_column(0);
    if (width > 0) check_row_width(file, table.rows, width, "each row must have");
    return std::optional(table);
  });
}

}  // namespace lexsweep
