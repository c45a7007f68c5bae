#include "corpus/tokens.hpp"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cctype>
#include <cmath>
#include <format>
#include <optional>

#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep::word_learning {
namespace {

// Returns the text inside [...], (...), {...} or R's c(...), or nullopt if `text` is not enclosed.
std::optional<std::string_view> strip_brackets(std::string_view text) {
  if (text.starts_with("c(")) text.remove_prefix(1);
  for (const std::string_view brackets : {"[]", "()", "{}"}) {
    if (text.starts_with(brackets[0]) && text.ends_with(brackets[1]))
      return text.substr(1, text.size() - 2);
  }
  return std::nullopt;
}

// Appends to `items` a number in NumPy or R notation, or each integer of an R range such as 1:3.
// Returns false if `text` is neither.
bool append_numbers(std::string_view text, Tokens& items) {
  const std::size_t colon_offset = text.find(':');
  if (text.ends_with('L') || text.ends_with('.')) text.remove_suffix(1);
  const auto first = parse_number(text.substr(0, colon_offset));
  if (!first || std::isinf(*first)) return false;
  if (colon_offset == std::string_view::npos) {
    items.emplace_back(text);
    return true;
  }
  const double range_size = parse_number(text.substr(colon_offset + 1)).value_or(-1) - *first + 1;
  if (text.contains('.') || text.starts_with('0') || range_size < 2 ||
      range_size > max_utterance_size)
    return false;
  for (int offset = 0; offset < range_size; ++offset)
    items.push_back(std::format("{:.0f}", *first + offset));
  return true;
}

// Parses a list literal such as ['goat', 'hay'], ['goat' 'hay'] or [1, 2]. Returns nullopt for
// other text, such as [laughs].
std::optional<Tokens> parse_list_literal(std::string_view text) {
  Tokens items;
  if (text == "set()" || (text.contains(':') && append_numbers(text, items))) return items;
  std::optional<std::string_view> body = strip_brackets(text);
  if (!body) return std::nullopt;
  constexpr std::string_view delimiters = ", \n)";
  for (std::size_t offset = 0;
       (offset = body->find_first_not_of(delimiters, offset)) != std::string_view::npos;) {
    // NumPy 2 prints an item as np.int64(1).
    if (body->substr(offset).starts_with("np.") && body->substr(offset, 16).contains('('))
      offset = body->find('(', offset) + 1;
    if (offset == body->size()) return std::nullopt;
    if (const char quote = (*body)[offset]; quote == '\'' || quote == '"') {
      const std::size_t end = body->find(quote, ++offset);
      if (end == std::string_view::npos) return std::nullopt;
      items.emplace_back(body->substr(offset, end - offset));
      offset = end + 1;
      continue;
    }
    const std::string_view unquoted_item =
        body->substr(offset, body->find_first_of(delimiters, offset) - offset);
    if (!is_missing_name(unquoted_item) && !append_numbers(unquoted_item, items))
      return std::nullopt;
    offset += unquoted_item.size();
  }
  return items;
}

// Normalizes each of `items` to at most one token. Throws InputError, quoting `text`, if an item
// contains several tokens.
Tokens tokenize_items(const Tokens& items, std::string_view text, bool keep_case) {
  Tokens tokens;
  for (const std::string& item : items) {
    const Tokens parts = split_tokens(item, keep_case);
    if (parts.size() > 1) {
      throw InputError(
          std::format("in '{:.100}', '{:.100}' could be one name or several; join the parts of a "
                      "name with _, and "
                      "separate all names in the same way",
                      text, trim(item)));
    }
    tokens.insert(tokens.end(), parts.begin(), parts.end());
  }
  return tokens;
}

bool is_padding(std::string_view token) {
  return is_missing_name(token) && token.contains('N') && token != "None";
}

Tokens parse_tokens(std::string_view text, bool keep_case, bool splits_at_commas) {
  text = trim(text);
  if (text == "--" || text == "NA" || text == "character(0)") return {};  // the last two: R syntax
  if (const auto items = parse_list_literal(text)) return tokenize_items(*items, text, keep_case);
  const bool is_list = splits_at_commas && text.find_first_of(",;|") != std::string_view::npos;
  if (!is_list && count_padding(text) == 0) return split_tokens(text, keep_case);
  Tokens items;
  boost::algorithm::split(items, is_list ? strip_brackets(text).value_or(text) : text,
                          boost::algorithm::is_any_of(is_list ? ",;|" : " \t\n"));
  std::erase_if(items, [](const std::string& item) { return is_padding(trim(item)); });
  return tokenize_items(items, text, keep_case);
}

Tokens check_token_limit(Tokens tokens, std::size_t max_token_count,
                         std::string_view container_name, std::string_view element_name) {
  if (tokens.size() <= max_token_count) return tokens;
  throw InputError(std::format("this {} has {} {}; the maximum is {}", container_name,
                               tokens.size(), element_name, max_token_count));
}

}  // namespace

Tokens parse_utterance(std::string_view text, bool keep_case) {
  return check_token_limit(parse_tokens(text, keep_case, false), max_utterance_size, "utterance",
                           "words");
}

Tokens parse_scene(std::string_view text, bool keep_case) {
  return check_token_limit(parse_tokens(text, keep_case, true), max_scene_size, "scene", "objects");
}

std::size_t count_padding(std::string_view text) {
  if (trim(text) == "NA" ||
      (!text.contains("NA") && !text.contains("NaN") && !text.contains("N/A")))
    return 0;
  Tokens items;
  boost::algorithm::split(items, text, boost::algorithm::is_any_of(" \t\n,;|"));
  return std::ranges::count_if(items, is_padding);
}

std::string format_padding_warning(std::size_t padding_count) {
  return std::format(
      "NA or NaN was skipped as padding {} times. If it is a name, write it in lower case",
      padding_count);
}

std::string normalize_exponent(const std::string& cell) {
  return cell.contains("e+") ? normalize_integer_name(cell) : cell;
}

std::string_view strip_comment(std::string_view line) {
  for (std::size_t offset = 0; (offset = line.find('#', offset)) != std::string_view::npos;
       ++offset) {
    const bool starts_token = offset == 0 || line[offset - 1] == ' ' || line[offset - 1] == '\t';
    const bool is_number =
        offset + 1 < line.size() && std::isdigit(static_cast<unsigned char>(line[offset + 1])) != 0;
    if (starts_token && !is_number) return trim(line.substr(0, offset));
  }
  return trim(line);
}

}  // namespace lexsweep::word_learning
