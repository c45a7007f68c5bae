// Number parsing for jobs and tables. A table cell may have a decimal comma and digit grouping. The
// decimal mark is inferred per column, from the cells that are unambiguous.

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>
#include <format>

#include "lexsweep/parameters.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

// Returns whether `separator` splits the integer part of `cell` into groups of three digits, as in
// 1,234,567.
bool has_thousands_grouping(std::string_view cell, char separator) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  cell = cell.substr(0, cell.find_first_not_of(std::string("0123456789") + separator));
  const std::size_t first_separator_index = cell.find(separator);
  if (first_separator_index == 0 || first_separator_index > 3 || cell[0] == '0' ||
      (cell.size() - first_separator_index) % 4 != 0)
    return false;
  for (std::size_t index = first_separator_index; index < cell.size(); ++index) {
    if ((cell[index] == separator) != ((index - first_separator_index) % 4 == 0)) return false;
  }
  return true;
}

// Returns `cell` without a percent sign or digit-grouping spaces, and with U+2212 replaced by an
// ASCII minus sign.
std::string simplify_number(std::string cell) {
  // Group separators: no-break space, narrow no-break space, and the two Swiss apostrophes.
  for (const char* group_separator : {"\u00A0", "\u202F", "\u2019", "'"})
    boost::algorithm::replace_all(cell, group_separator, " ");
  boost::algorithm::replace_all(cell, "\u2212", "-");
  if (cell.ends_with('%')) cell = trim(std::string_view(cell).substr(0, cell.size() - 1));
  if (has_thousands_grouping(cell, ' ')) std::erase(cell, ' ');
  return cell;
}

// Returns the decimal mark that `text` implies, or 0 if `text` is not a number or is ambiguous,
// like 12 and 1,234.
char find_decimal_mark(const std::string& text) {
  if (text.find_first_of(".,") == std::string::npos || !is_numeric_text(text)) return 0;
  const std::string cell = simplify_number(text);
  const char decimal_mark = cell[cell.find_last_of(".,")],
             other_mark = decimal_mark == '.' ? ',' : '.';
  if (std::ranges::count(cell, decimal_mark) > 1) return other_mark;
  const bool has_exponent = cell.find_first_of("eE") != std::string::npos;
  return cell.contains(other_mark) || has_exponent || !has_thousands_grouping(cell, decimal_mark)
             ? decimal_mark
             : 0;
}

char find_decimal_mark(const Table& table, std::span<const std::size_t> columns) {
  for (const Table::Row& row : table.rows) {
    for (const std::size_t column : columns) {
      if (const char decimal_mark = find_decimal_mark(row.cells[column])) return decimal_mark;
    }
  }
  return 0;
}

// Converts `text` to the syntax of parse_number. `decimal_mark` is 0 if it is undetermined. Returns
// `text` unchanged if it is not a number with that decimal mark.
std::string normalize_number(const std::string& text, char decimal_mark) {
  const bool has_decimal_mark = decimal_mark != 0;
  if (!has_decimal_mark) decimal_mark = '.';
  std::string cell = simplify_number(text);
  const char group_separator = decimal_mark == '.' ? ',' : '.';
  if (has_thousands_grouping(cell, group_separator)) std::erase(cell, group_separator);
  if (!cell.contains(group_separator)) std::ranges::replace(cell, decimal_mark, '.');
  // The integer parser rejects 1.000 as ambiguous, so remove the zeros if they are known to be
  // decimals.
  if (has_decimal_mark && cell.ends_with(".000")) cell.resize(cell.size() - 4);
  if (text.ends_with('%')) cell += "e-2";
  return parse_number(cell) ? cell : text;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  // YAML writes infinity as .inf.
  const std::size_t point_index = text.starts_with('-') ? 1 : 0;
  if (text.size() == point_index + 4 && text[point_index] == '.' &&
      (text[point_index + 1] | ' ') == 'i') {
    return parse_number(std::string(text).erase(point_index, 1));
  }
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || std::isnan(number)) {
    return std::nullopt;
  }
  return number + 0.0;  // normalises -0 to +0
}

bool is_numeric_text(std::string_view cell) {
  if (cell.find_first_of("0123456789") == std::string_view::npos) return false;
  if (parse_number(cell)) return true;
  std::string digits = simplify_number(std::string(cell));
  std::erase_if(digits, [](char c) { return c == '.' || c == ','; });
  return parse_number(digits).has_value();
}

std::optional<bool> parse_boolean(std::string_view cell) {
  const std::string text = cell.size() <= 5 ? fold_case(cell) : "";
  if (text == "true" || text == "yes") return true;
  return text == "false" || text == "no" ? std::optional(false) : std::nullopt;
}

bool is_missing_name(std::string_view cell) {
  constexpr std::array spellings = {"", "NA", "NaN", "nan", "None", "N/A", "#N/A", "<NA>", "--"};
  return std::ranges::contains(spellings, cell);
}

bool is_missing_value(std::string_view cell) {
  constexpr std::array spellings = {"", "na", "nan", "n/a", "#n/a", "<na>"};
  return cell.size() <= 4 && std::ranges::contains(spellings, fold_case(cell));
}

std::string normalize_integer_name(std::string_view name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  if (name.empty() || !is_digit(name.front())) return std::string(name);
  // NumPy's savetxt writes 3 as 3.000000000000000000e+00, and R writes 100000 as 1e+05.
  if (const auto number = name.contains("e+") ? parse_number(name) : std::nullopt)
    return *number == std::floor(*number) ? std::format("{:.0f}", *number) : to_text(*number);
  if (has_thousands_grouping(name, '.')) return std::string(name);
  std::string_view digits = name.substr(0, name.find('.'));
  if (!std::ranges::all_of(digits, is_digit) || name.ends_with('.') ||
      name.find_first_not_of('0', digits.size() + 1) != std::string_view::npos)
    return std::string(name);
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  return std::string(digits);
}

void normalize_numbers(std::string_view file, Table& table, std::span<const std::size_t> columns) {
  const char table_decimal_mark = find_decimal_mark(table, columns);
  for (const std::size_t& column : columns) {
    char decimal_mark = find_decimal_mark(table, {&column, 1});
    if (decimal_mark == 0) decimal_mark = table_decimal_mark;
    for (Table::Row& row : table.rows) {
      std::string& cell = row.cells[column];
      if (!is_numeric_text(cell)) continue;
      // Spreadsheets use a semicolon separator in locales where the point groups thousands.
      if (decimal_mark == 0 &&
          (cell.contains(',') || (table.separator == ';' && cell.contains('.')))) {
        throw_line_error(
            file, row.line,
            std::format("'{}' could be a decimal or a number of thousands, and no other cell "
                        "determines the decimal mark; write decimals with a point and more or "
                        "fewer than 3 decimal digits, and integers without a thousands separator",
                        cell));
      }
      cell = normalize_number(cell, decimal_mark);
    }
  }
}

}  // namespace lexsweep
