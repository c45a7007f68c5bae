#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lexsweep {

using StringList = std::vector<std::string>;

// Returns the `name` member of each element of `items`.
template <class Items>
StringList get_names(const Items& items) {
  StringList names;
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

// Returns the index of `name` in `valid_names`, or nullopt. Prefers an exact match to a
// case-insensitive one.
std::optional<std::size_t> find_name_index(std::string_view name, const StringList& valid_names);

// Returns the index of `name` in `valid_names`, ignoring case. Throws InputError with the closest
// match if there is none. `kind` is the noun for that message, such as "parameter".
std::size_t get_name_index(std::string_view name, const StringList& valid_names,
                           std::string_view kind);

// Returns the element of `items` whose `name` member matches `name`. Matches and throws like
// get_name_index.
template <class Items>
const auto& get_by_name(const Items& items, std::string_view name, std::string_view kind) {
  for (const auto& item : items) {
    if (item.name == name) return item;
  }
  return items[get_name_index(name, get_names(items), kind)];
}

// Returns `names` followed by the elements of `additional_names` that it does not contain.
StringList merge_names(StringList names, const StringList& additional_names);

// Formats up to 10 `names` in quotes, followed by the number omitted: 'a', 'b' and 3 more.
std::string format_quoted_list(const StringList& names);

// Throws InputError unless `name` is a valid netCDF variable name. `kind` describes the named
// object in the message, such as "an axis".
void check_variable_name(std::string_view name, std::string_view kind);

}  // namespace lexsweep
