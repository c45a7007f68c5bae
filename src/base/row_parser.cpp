#include "base/row_parser.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <utility>

namespace lexsweep {
namespace {

// A state machine over the characters of one row.
class RowParser {
 public:
  RowParser(char separator, bool has_quotes) : separator_(separator), has_quotes_(has_quotes) {}

  // Returns false at a misplaced quote.
  bool consume_character(char character) {
    const bool is_quote = has_quotes_ && character == '"';
    if (state_ == State::quoted) {
      is_quote ? void(state_ = State::after_quote) : cell_.push_back(character);
    } else if (character == separator_ || character == '\n') {
      if (separator_ != ' ' || state_ != State::before_cell) cells.emplace_back(trim(cell_));
      cell_.clear();
      state_ = State::before_cell;
    } else if (is_quote) {
      if (state_ == State::after_quote) cell_.push_back('"');
      if (state_ != State::before_cell && state_ != State::after_quote) return false;
      state_ = State::quoted;
    } else if (state_ == State::after_quote || state_ == State::after_cell) {
      state_ = State::after_cell;
      return character == ' ';
    } else if (state_ == State::unquoted || character != ' ') {
      cell_.push_back(character);
      state_ = State::unquoted;
    }
    return true;
  }

  bool is_inside_quotes() const { return state_ == State::quoted; }

  std::vector<std::string> cells;

 private:
  enum class State { before_cell, unquoted, quoted, after_quote, after_cell };

  const char separator_;
  const bool has_quotes_;
  State state_ = State::before_cell;
  std::string cell_;
};

}  // namespace

ParsedRows parse_rows(std::span<const std::string_view> lines, std::size_t first_line,
                      char separator, Quoting quoting) {
  ParsedRows result;
  RowParser parser(separator, quoting != Quoting::none);
  std::size_t row_line = first_line;
  std::string line;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    line.assign(lines[index]).push_back('\n');
    if (separator == ' ') std::ranges::replace(line, '\t', ' ');
    if (quoting == Quoting::backslash) boost::algorithm::replace_all(line, R"(\")", R"("")");
    if (!std::ranges::all_of(line,
                             [&](char character) { return parser.consume_character(character); }))
      return {std::move(result.rows), row_line};
    if (parser.is_inside_quotes()) continue;
    if (!std::ranges::all_of(parser.cells, &std::string::empty))
      result.rows.emplace_back(row_line, parser.cells);
    parser.cells.clear();
    row_line = first_line + index + 1;
  }
  if (parser.is_inside_quotes()) result.error_line = row_line;
  return result;
}

}  // namespace lexsweep
