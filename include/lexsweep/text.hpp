#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Parsers for user-supplied text files. The parameter `file` is the file name, and is used only in
// error messages.
namespace lexsweep {

// Throws LineError with the message "file:line: cause".
[[noreturn]] void throw_line_error(std::string_view file, std::size_t line, std::string_view cause);

// Splits UTF-8 `contents` at LF, CRLF or CR, and removes a leading byte-order mark. Returns views
// into `contents`. Throws LineError for any other encoding or format, and names it if its signature
// is recognised.
std::vector<std::string_view> read_lines(std::string_view file, std::string_view contents);

// Returns `text` without leading and trailing ASCII whitespace.
std::string_view trim(std::string_view text);
// Returns the non-empty substrings of `text` that ASCII whitespace separates.
std::vector<std::string_view> split_words(std::string_view text);

// Concatenates `items`, which are strings or integers, with `separator` between them.
template <std::ranges::input_range Items>
std::string join(Items&& items, std::string_view separator) {
  std::string text;
  for (std::string_view prefix; const auto& item : items) {
    text.append(std::exchange(prefix, separator));
    if constexpr (std::integral<std::remove_cvref_t<decltype(item)>>) {
      text.append(std::to_string(item));
    } else {
      text.append(item);
    }
  }
  return text;
}

// Appends to `text` the shortest representation that parses back to `number`. Uses scientific
// notation only for nonzero magnitudes below 1e-4 or of at least 1e16. Exports and stored
// attributes depend on this format.
void append_number(std::string& text, double number);

// Returns `text` case-folded and NFKC-normalised, for case-insensitive comparison of names in a
// job.
std::string fold_case(std::string_view text);

// Splits corpus `text` into tokens at Unicode spaces, normalises them to NFC, and converts them to
// lower case unless `keep_case`. Applies no compatibility mapping, so pʰa and pha stay distinct.
std::vector<std::string> split_tokens(std::string_view text, bool keep_case);

// Parses a number in job syntax: the decimal mark is a point, and infinity may be written .inf.
// Returns nullopt if `text` is NaN or not a number.
std::optional<double> parse_number(std::string_view text);
// Returns whether `cell` is a number, allowing any decimal mark, digit grouping and a percent sign.
bool is_numeric_text(std::string_view cell);
// Parses true, false, yes or no, case-insensitively. Returns nullopt for any other `cell`.
std::optional<bool> parse_boolean(std::string_view cell);
// Returns whether `cell` is empty or a missing-value marker such as NA, case-insensitively.
bool is_missing_value(std::string_view cell);
// Returns whether `cell` is empty or a missing-value marker in a column of names. The comparison is
// case-sensitive, because a word such as "na" is a valid name.
bool is_missing_name(std::string_view cell);
// Returns the canonical form of an integer `name`: 1, 01 and 1.0 all give "1", because spreadsheets
// and pandas convert between them. Returns a non-numeric `name` unchanged.
std::string normalize_integer_name(std::string_view name);

// The maximum number of leading lines that are searched for a header.
constexpr std::size_t max_title_lines = 100;

struct Table {
  struct Row {
    std::size_t line = 0;
    std::vector<std::string> cells;
  };
  // The column names, trimmed and case-folded. A column of R row names has an empty name.
  Row header;
  std::vector<Row> rows;  // one cell per header cell; empty rows are omitted
  char separator = ',';
  std::string header_line{};  // the unparsed text of the header

  // Returns the index of the column `name`. Throws LineError if it is missing or duplicated.
  std::size_t get_column_index(std::string_view file, std::string_view name) const;
  // Returns the names of the columns that are not in `names`, formatted as "a, b".
  std::string list_other_columns(std::initializer_list<std::string_view> names) const;
  bool is_empty_column(std::size_t column) const;
  void erase_column(std::size_t column);
};

// Returns whether `name` is a conventional header for a column of row numbers, as in R or pandas.
bool is_row_label_name(std::string name);
// Throws LineError unless `column` is empty or contains distinct row labels (names or non-negative
// integers). Numbers may repeat if the first cell is 0, as in concatenated pandas data frames. Only
// column 0 may be unnamed.
void check_row_labels(std::string_view file, const Table& table, std::size_t column);

// Converts the numeric cells of `columns` to the syntax of parse_number, and leaves other cells
// unchanged. Infers each column's decimal mark from its cells, or else from the other `columns`.
// Throws LineError for a cell that remains ambiguous.
void normalize_numbers(std::string_view file, Table& table, std::span<const std::size_t> columns);

using HeaderPredicate = std::function<bool(std::span<const std::string>)>;

// Parses a table delimited by commas, semicolons, tabs, vertical bars or spaces, as written by
// spreadsheets, R, NumPy and pandas. The header is the first row that satisfies `is_header`, so
// title lines may precede it. Rows that repeat the header are omitted. Returns nullopt if there is
// no header. Throws LineError if a row is malformed, or if a line before the header could be a data
// row.
std::optional<Table> find_table(std::string_view file, std::string_view contents,
                                const HeaderPredicate& is_header);

// Parses a table with find_table, and throws LineError if there is no header. `expected` describes
// the required header in that error message.
Table read_table(std::string_view file, std::string_view contents, std::string_view expected,
                 const HeaderPredicate& is_header);

// Parses a table whose header contains all of `columns`. Throws LineError if there is no such
// header.
Table read_table(std::string_view file, std::string_view contents,
                 std::initializer_list<std::string_view> columns);

// Parses a table whose header is a non-numeric row followed by rows with numeric or Boolean cells.
// Throws LineError with the description `expected` if there is no such header.
Table read_numeric_table(std::string_view file, std::string_view contents,
                         std::string_view expected);

// Parses a table without a header, skipping lines that start with #. Throws LineError unless every
// row has `width` cells; a `width` of 0 disables that check.
Table read_headerless_table(std::string_view file, std::string_view contents, std::size_t width);

}  // namespace lexsweep
