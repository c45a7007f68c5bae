#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "corpus/situations.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep::word_learning {

// A bidirectional map between word or object names and IDs. Equal integers such as 1, 01 and 1.0
// share one ID, which retains the first spelling.
class Vocabulary {
 public:
  std::size_t size() const { return names_.size(); }
  const std::vector<std::string>& get_names() const { return names_; }
  const std::string& get_name(Id id) const { return names_[id]; }

  std::optional<Id> find_id(std::string_view name) const {
    const auto match = ids_.find(normalize_integer_name(name));
    return match == ids_.end() ? std::nullopt : std::optional(match->second);
  }

  // Returns the ID of each of `names`, assigning the next unused ID to each new name.
  std::vector<Id> add_names(std::span<const std::string> names) {
    std::vector<Id> ids;
    ids.reserve(names.size());
    for (const std::string& name : names) {
      const auto [entry, is_new] =
          ids_.try_emplace(normalize_integer_name(name), static_cast<Id>(names_.size()));
      if (is_new) names_.push_back(name);
      ids.push_back(entry->second);
    }
    return ids;
  }

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, Id> ids_;
};

}  // namespace lexsweep::word_learning
