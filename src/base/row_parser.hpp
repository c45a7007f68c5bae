#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lexsweep/text.hpp"

namespace lexsweep {

// The escaping of a quote inside a cell: "" as in RFC 4180, \" as in R's write.table, or none if
// quotes are literal characters.
enum class Quoting { doubled, backslash, none };

struct ParsedRows {
  // Omits rows whose cells are all empty. If `error_line` is set, contains only the preceding rows.
  std::vector<Table::Row> rows;
  // The first line of the row with a misplaced or unclosed quote, if there is one.
  std::optional<std::size_t> error_line;
};

// Splits `lines`, numbered from `first_line`, into trimmed cells by RFC 4180: a quoted cell may
// contain separators and newlines. If `separator` is a space, consecutive spaces and tabs are one
// separator.
ParsedRows parse_rows(std::span<const std::string_view> lines, std::size_t first_line,
                      char separator, Quoting quoting);

}  // namespace lexsweep
