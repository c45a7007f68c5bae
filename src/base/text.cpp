#include "lexsweep/text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <memory>

#include "lexsweep/error.hpp"

namespace lexsweep {
namespace {

constexpr std::string_view whitespace_characters = " \t\r\n\f\v";

const utf8proc_uint8_t* to_utf8_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

bool is_utf8_text(std::string_view line) {
  return !line.contains('\0') && utf8proc_decompose(to_utf8_bytes(line), std::ssize(line), nullptr,
                                                    0, UTF8PROC_STABLE) >= 0;
}

// Throws LineError if `contents` starts with the signature of a common binary format or of UTF-16.
void check_is_not_binary(std::string_view file, std::string_view contents) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> formats = {
      {{"PK\x03\x04",
        "a zip archive, such as an Excel workbook (.xlsx); unpack it, or save its sheet as CSV"},
       {"\xD0\xCF\x11\xE0", "an Excel workbook (.xls); save its sheet as CSV"},
       {"\x1F\x8B",
        "compressed with gzip; unpack it with gunzip. If it is R data, save it with write.csv"},
       {"BZh91AY&SY", "compressed with bzip2; unpack it with bunzip2"},
       {"\xFD"
        "7zXZ",
        "compressed with xz; unpack it with unxz"},
       {"PAR1\x15", "a Parquet file; save it as CSV with pandas"},
       {"\x93NUMPY", "a NumPy array; save it with numpy.savetxt"},
       {"\x89HDF", "an HDF5 file; export it as CSV"},
       {"\xFF\xFE", "UTF-16 text; save the file as UTF-8"},
       {"\xFE\xFF", "UTF-16 text; save the file as UTF-8"}}};
  for (const auto& [signature, description] : formats) {
    if (contents.starts_with(signature))
      throw_line_error(file, 1, std::format("this is {}", description));
  }
}

std::string map_code_points(std::string_view text, int options,
                            utf8proc_custom_func transform = nullptr) {
  if (text.empty()) return {};
  utf8proc_uint8_t* result = nullptr;
  const auto size =
      utf8proc_map_custom(to_utf8_bytes(text), std::ssize(text), &result,
                          static_cast<utf8proc_option_t>(options), transform, nullptr);
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  if (size < 0) throw InputError("this is not UTF-8 text");
  return {reinterpret_cast<const char*>(result), static_cast<std::size_t>(size)};
}

// Maps Unicode spaces and U+FEFF to an ASCII space. Concatenated files can contain a byte-order
// mark at any offset.
utf8proc_int32_t normalize_space(utf8proc_int32_t code_point, void* /*unused*/) {
  return code_point == 0xFEFF || utf8proc_category(code_point) == UTF8PROC_CATEGORY_ZS ? ' '
                                                                                       : code_point;
}

// Applies normalize_space and converts to lower case. Unicode case folding is unsuitable, because
// it maps German Maße and Masse to the same string.
utf8proc_int32_t normalize_space_and_case(utf8proc_int32_t code_point, void* /*unused*/) {
  return utf8proc_tolower(normalize_space(code_point, nullptr));
}

// Replaces a word-final σ in `token` with ς, because per-character lower-casing always maps Σ to σ.
void lower_final_sigma(std::string& token) {
  if (token.size() > 2 && token.ends_with("σ")) token.replace(token.size() - 2, 2, "ς");
}

}  // namespace

void throw_line_error(std::string_view file, std::size_t line, std::string_view cause) {
  throw LineError(std::string(file), line, std::string(cause));
}

std::vector<std::string_view> read_lines(std::string_view file, std::string_view contents) {
  check_is_not_binary(file, contents);
  if (contents.starts_with("\xEF\xBB\xBF")) contents.remove_prefix(3);
  std::vector<std::string_view> lines;
  while (!contents.empty()) {
    const std::size_t end = std::min(contents.find_first_of("\r\n"), contents.size());
    lines.push_back(contents.substr(0, end));
    if (!is_utf8_text(lines.back())) {
      throw_line_error(file, lines.size(), "this is not UTF-8 text; save the file as UTF-8");
    }
    contents.remove_prefix(end);
    if (!contents.empty()) contents.remove_prefix(contents.starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(whitespace_characters);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(whitespace_characters) - first + 1);
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(whitespace_characters)));
  }
  return words;
}

std::string fold_case(std::string_view text) {
  return map_code_points(text,
                         UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE);
}

std::vector<std::string> split_tokens(std::string_view text, bool keep_case) {
  const std::string normalized_text = map_code_points(
      text, UTF8PROC_COMPOSE, keep_case ? normalize_space : normalize_space_and_case);
  const std::vector<std::string_view> words = split_words(normalized_text);
  std::vector<std::string> tokens(words.begin(), words.end());
  if (!keep_case) std::ranges::for_each(tokens, lower_final_sigma);
  return tokens;
}

}  // namespace lexsweep
