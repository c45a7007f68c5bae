#include "base/names.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <numeric>

#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

constexpr std::size_t max_name_length = 100;

std::size_t compute_edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  for (const char character : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t substitution_cost = diagonal + (character == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substitution_cost, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::size_t> find_name_index(std::string_view name, const StringList& valid_names) {
  if (const auto exact_match = std::ranges::find(valid_names, name);
      exact_match != valid_names.end())
    return exact_match - valid_names.begin();
  const std::string folded_name = fold_case(name);
  for (std::size_t index = 0; index < valid_names.size(); ++index) {
    if (fold_case(valid_names[index]) == folded_name) return index;
  }
  return std::nullopt;
}

std::size_t get_name_index(std::string_view name, const StringList& valid_names,
                           std::string_view kind) {
  if (const auto index = find_name_index(name, valid_names)) return *index;

  const std::string folded_name = fold_case(name).substr(0, max_name_length);
  std::string hint = valid_names.empty()
                         ? std::string("there are none")
                         : std::format("expected one of: {}", join(valid_names, ", "));
  std::size_t min_distance = std::max<std::size_t>(2, folded_name.size() / 3) + 1;
  for (const std::string& candidate : valid_names) {
    const std::size_t distance = compute_edit_distance(folded_name, fold_case(candidate));
    if (distance >= min_distance) continue;
    min_distance = distance;
    hint = std::format("did you mean '{}'?", candidate);
  }
  throw InputError(std::format("unknown {} '{:.100}'; {}", kind, name, hint));
}

StringList merge_names(StringList names, const StringList& additional_names) {
  for (const std::string& name : additional_names) {
    if (!std::ranges::contains(names, name)) names.push_back(name);
  }
  return names;
}

std::string format_quoted_list(const StringList& names) {
  constexpr std::size_t max_listed_count = 10;
  const std::size_t listed_count = std::min(names.size(), max_listed_count);
  std::string text = std::format("'{}'", join(std::span(names).first(listed_count), "', '"));
  return listed_count == names.size()
             ? text
             : std::format("{} and {} more", text, names.size() - listed_count);
}

void check_variable_name(std::string_view name, std::string_view kind) {
  const auto is_alphabetic = [](unsigned char c) { return c >= 0x80 || std::isalpha(c) != 0; };
  const auto is_allowed = [&](unsigned char c) {
    return is_alphabetic(c) || std::isdigit(c) != 0 || c == '_' || c == '-' || c == ' ' || c == '.';
  };
  if (name.empty() || name.size() > max_name_length || !is_alphabetic(name.front()) ||
      name.back() == ' ' || !std::ranges::all_of(name, is_allowed)) {
    throw InputError(std::format(
        "'{:.100}' cannot name {}: start with a letter, and use at most {} letters, digits, "
        "spaces and _ - .",
        name, kind, max_name_length));
  }
}

}  // namespace lexsweep
