#include "job/yaml_writer.hpp"

#include <algorithm>
#include <format>

#include "base/json.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

std::string format_scalar(const Node& node) {
  const std::string& text = node.text;
  const auto is_plain_character = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_.+-/").contains(c);
  };
  const bool needs_quotes =
      node.is_quoted || text.empty() || text == "-" || text.starts_with("--") ||
      !std::ranges::all_of(text, is_plain_character) || fold_case(text) == "null";
  return needs_quotes ? dump_json(Json(text)) : text;
}

std::string format_flow(const Node& node) {
  if (node.kind == Node::Kind::null) return "null";
  if (node.kind == Node::Kind::scalar) return format_scalar(node);
  StringList parts;
  for (const Node::Pointer& item : node.items) parts.push_back(format_flow(*item));
  for (const auto& [key, value] : node.entries)
    parts.push_back(format_scalar(*key) + ": " + format_flow(*value));
  return node.is_list() ? std::format("[{}]", join(parts, ", "))
                        : std::format("{{{}}}", join(parts, ", "));
}

// Formats `map` with one entry per line. A nested map uses flow style if it fits in max_flow_size.
std::string format_block(const Node& map, std::size_t indent) {
  constexpr std::size_t max_flow_size = 70;
  std::string text;
  for (const auto& [key, value] : map.entries) {
    const std::string flow = format_flow(*value);
    text +=
        std::string(indent, ' ') + format_scalar(*key) + ":" +
        (value->is_map() && flow.size() > max_flow_size ? "\n" + format_block(*value, indent + 2)
                                                        : " " + flow + "\n");
  }
  return text;
}

}  // namespace

std::string format_yaml(const Node& node) {
  return node.entries.empty() ? format_flow(node) + '\n' : format_block(node, 0);
}

Node::Pointer make_scalar_node(std::string text) {
  const auto node = std::make_shared<Node>();
  node->kind = Node::Kind::scalar;
  node->text = std::move(text);
  return node;
}

Node::Pointer copy_with_entry(const Node* map, const std::string& key, Node::Pointer value) {
  const auto copy = map != nullptr ? std::make_shared<Node>(*map) : std::make_shared<Node>();
  copy->kind = Node::Kind::map;
  const auto entry =
      std::ranges::find(copy->entries, fold_case(key),
                        [](const Node::Entry& existing) { return fold_case(existing.key->text); });
  if (entry == copy->entries.end()) {
    if (value) copy->entries.push_back({make_scalar_node(key), std::move(value)});
  } else if (value) {
    entry->value = std::move(value);
  } else {
    copy->entries.erase(entry);
  }
  return copy;
}

}  // namespace lexsweep
