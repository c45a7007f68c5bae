#pragma once

#include "job/yaml_tree.hpp"

namespace lexsweep {

// Serializes `node` as YAML that parse_yaml reads as an equal tree. Comments and aliases are not
// preserved.
std::string format_yaml(const Node& node);

Node::Pointer make_scalar_node(std::string text);
// Returns a copy of `map` in which `key` has `value`. A null `value` removes the key. Keys are
// compared case-insensitively, and a null `map` is treated as empty.
Node::Pointer copy_with_entry(const Node* map, const std::string& key, Node::Pointer value);

}  // namespace lexsweep
