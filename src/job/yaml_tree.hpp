#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "base/source_location.hpp"

namespace lexsweep {

// A YAML node with its source location. Scalars are stored as unparsed text, keys are unique, and
// merge keys are already applied.
struct Node : SourceLocation {
  enum class Kind { null, scalar, list, map };
  using Pointer = std::shared_ptr<const Node>;
  struct Entry {
    Pointer key, value;
  };

  Kind kind = Kind::null;
  std::string text;
  std::vector<Pointer> items;
  std::vector<Entry> entries;
  bool is_quoted = false;
  std::size_t offset = 0;  // of a scalar, in bytes from the start of the source text

  bool is_map() const { return kind == Kind::map; }
  bool is_list() const { return kind == Kind::list; }

  // The following accessors throw InputError, prefixed with the file and line, if the node does not
  // have the expected form. `label` names the node in the message.
  const std::string& get_scalar(std::string_view label) const;
  // Returns the entries of a map. A null node has none.
  const std::vector<Entry>& get_entries(std::string_view label) const;
  // Returns the value of `key`, which must be present. `key` must be case-folded.
  const Node& get_required_value(std::string_view key) const;
  // Throws InputError if the map has a key that is not in `keys`.
  void check_allowed_keys(const StringList& keys, std::string_view label) const;
  // Returns the texts of a list of scalars, or of a single scalar.
  StringList get_strings(std::string_view label) const;
  // Returns the index of the scalar's text in `valid_names`, compared case-insensitively.
  std::size_t match_scalar(const StringList& valid_names, std::string_view label) const;

  // Returns the value of `key`, or null if it is absent. `key` must be case-folded; the map's keys
  // may have any case.
  const Node* find_value(std::string_view key) const;
  // Returns the items of a list, or the node itself if it is not a list.
  std::vector<const Node*> to_node_list() const;
};

// Parses `text`. `source` is the name in error messages, which omit line numbers unless
// `has_lines`; pass false for an option's value. Throws InputError for invalid YAML.
Node::Pointer parse_yaml(const std::string& source, const std::string& text, bool has_lines = true);

}  // namespace lexsweep
