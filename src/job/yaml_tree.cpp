#include "job/yaml_tree.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <format>
#include <map>
#include <set>
#include <sstream>

#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

constexpr std::size_t max_nesting_depth = 32;
constexpr std::size_t max_nodes = 1'000'000;

// Builds a Node tree from parser events, since YAML::Node hides duplicate keys and has no size or
// depth limits.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const std::string& source, bool has_lines)
      : source_(std::make_shared<std::string>(source)), has_lines_(has_lines) {}

  Node::Pointer root;

  Node make_node(const YAML::Mark& mark, Node::Kind kind = Node::Kind::null) const {
    Node node;
    node.kind = kind;
    node.source = source_;
    node.line = has_lines_ ? std::max(mark.line, 0) + 1 : 0;
    return node;
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Node node = make_node(mark);
    // yaml-cpp locates an absent value at the next token, which may be on a later line.
    if (!open_collections_.empty() && open_collections_.back().is_value_expected())
      node.line = open_collections_.back().get_key_line();
    finish_node(std::move(node), anchor, node_count_++);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = make_node(mark, Node::Kind::scalar);
    node.text = value;
    node.is_quoted = tag == "!";
    node.offset = mark.pos;
    finish_node(std::move(node), anchor, node_count_++);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto match = anchors_.find(anchor);
    if (match == anchors_.end())
      make_node(mark).throw_error("an alias refers to the node that contains it");
    node_count_ += match->second.node_count;
    if (node_count_ > max_nodes) {
      make_node(mark).throw_error(
          std::format("aliases expand beyond the limit of {} items", max_nodes));
    }
    attach_node(match->second.node);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_collection(make_node(mark, Node::Kind::list), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_collection(make_node(mark, Node::Kind::map), anchor);
  }
  void OnSequenceEnd() override { close_collection(); }
  void OnMapEnd() override { close_collection(); }

 private:
  // A list or map that is being parsed. A map stores its keys and values alternately in `items`.
  struct OpenCollection {
    Node node;
    YAML::anchor_t anchor;
    std::size_t preceding_node_count;

    bool is_value_expected() const { return node.is_map() && node.items.size() % 2 == 1; }
    std::size_t get_key_line() const { return node.items.back()->line; }
  };
  struct AnchorTarget {
    Node::Pointer node;
    std::size_t node_count;
  };

  void open_collection(Node node, YAML::anchor_t anchor) {
    if (open_collections_.size() == max_nesting_depth) {
      node.throw_error(std::format("nested deeper than the limit of {} levels", max_nesting_depth));
    }
    open_collections_.push_back({std::move(node), anchor, node_count_++});
  }

  void close_collection() {
    OpenCollection collection = std::move(open_collections_.back());
    open_collections_.pop_back();
    if (collection.node.is_map()) build_map_entries(collection.node);
    finish_node(std::move(collection.node), collection.anchor, collection.preceding_node_count);
  }

  static void build_map_entries(Node& map) {
    const std::vector<Node::Pointer> items = std::exchange(map.items, {});
    std::set<std::string> seen_keys;
    const auto try_insert_key = [&](const Node& key) {
      const std::string& text = key.get_scalar("a key");
      return seen_keys.insert(key.with_location([&] { return fold_case(text); })).second;
    };
    std::vector<const Node*> merge_sources;
    for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
      if (!try_insert_key(*items[i]))
        items[i]->throw_error(std::format("duplicate key '{}'", items[i]->text));
      if (items[i]->text == "<<") {
        merge_sources = items[i + 1]->to_node_list();
      } else {
        map.entries.push_back({items[i], items[i + 1]});
      }
    }
    for (const Node* merge_source : merge_sources) {
      for (const Node::Entry& entry : merge_source->get_entries("what '<<' merges")) {
        if (try_insert_key(*entry.key)) map.entries.push_back(entry);
      }
    }
  }

  void finish_node(Node node, YAML::anchor_t anchor, std::size_t preceding_node_count) {
    const auto shared_node = std::make_shared<const Node>(std::move(node));
    if (anchor != YAML::NullAnchor)
      anchors_[anchor] = {shared_node, node_count_ - preceding_node_count};
    attach_node(shared_node);
  }

  void attach_node(const Node::Pointer& node) {
    if (!open_collections_.empty()) {
      open_collections_.back().node.items.push_back(node);
    } else if (!root) {
      root = node;
    } else if (node->kind != Node::Kind::null) {
      node->throw_error("a second YAML document starts here; a job has one");
    }
  }

  std::shared_ptr<const std::string> source_;
  bool has_lines_;
  std::vector<OpenCollection> open_collections_;
  std::map<YAML::anchor_t, AnchorTarget> anchors_;
  std::size_t node_count_ = 0;
};

// Normalizes line endings, and rejects tab indentation and excessive bracket depth. yaml-cpp queues
// the tokens of an entire line of brackets before it emits an event, so TreeBuilder's depth check
// alone would run too late. The count here is approximate, since it includes quoted brackets.
std::string normalize_yaml_text(const std::string& source, const std::string& text) {
  constexpr std::size_t max_open_brackets = 1000;
  std::string normalized_text;
  std::size_t depth = 0, line_number = 0;
  for (const std::string_view line : read_lines(source, text)) {
    ++line_number;
    for (const char character : line) {
      if (character == ']' || character == '}') depth -= depth > 0 ? 1 : 0;
      if ((character == '[' || character == '{') && ++depth > max_open_brackets) {
        throw_line_error(
            source, line_number,
            std::format("nested deeper than the limit of {} levels", max_nesting_depth));
      }
    }
    const std::string_view indent = line.substr(0, line.find_first_not_of(" \t"));
    if (depth == 0 && indent.contains('\t') && !trim(line).empty() &&
        !trim(line).starts_with('#') && line.find_first_of("]}") == std::string_view::npos) {
      throw_line_error(source, line_number, "this line is indented with a tab; YAML needs spaces");
    }
    normalized_text.append(line).push_back('\n');
  }
  return normalized_text;
}

const char* get_syntax_hint(const YAML::Exception& error, const std::string& text) {
  // No-break spaces are invisible, and common in text that is copied from a web page.
  if (text.contains("\u00A0")) {
    return "; the file has no-break spaces, so retype its spaces";
  }
  if ((error.msg == YAML::ErrorMsg::END_OF_MAP_FLOW || error.msg == YAML::ErrorMsg::BLOCK_ENTRY) &&
      text.contains('[') && text.contains('='))
    return "; inside braces, put a formula that has brackets in quotes";
  if (error.msg != YAML::ErrorMsg::MAP_VALUE) return "";
  return "; this line and the one before must read 'name: value', with a space after the colon";
}

}  // namespace

const std::string& Node::get_scalar(std::string_view label) const {
  if (kind == Kind::null) throw_error(std::format("{} has no value", label));
  if (kind != Kind::scalar) {
    throw_error(
        std::format("{} must be a single value, not a {}", label, is_map() ? "map" : "list"));
  }
  return text;
}

const std::vector<Node::Entry>& Node::get_entries(std::string_view label) const {
  if (!is_map() && kind != Kind::null) {
    throw_error(std::format("{} must be a map of 'name: value' entries", label));
  }
  return entries;
}

const Node* Node::find_value(std::string_view key) const {
  for (const Entry& entry : entries) {
    if (fold_case(entry.key->text) == key) return entry.value.get();
  }
  return nullptr;
}

const Node& Node::get_required_value(std::string_view key) const {
  const Node* value = find_value(key);
  if (value == nullptr) throw_error(std::format("'{}' is missing", key));
  return *value;
}

void Node::check_allowed_keys(const StringList& keys, std::string_view label) const {
  for (const Entry& entry : get_entries(label)) entry.key->match_scalar(keys, "key");
}

StringList Node::get_strings(std::string_view label) const {
  StringList strings;
  for (const Node* item : to_node_list()) strings.push_back(item->get_scalar(label));
  return strings;
}

std::size_t Node::match_scalar(const StringList& valid_names, std::string_view label) const {
  const std::string& name = get_scalar(label);
  return with_location([&] { return get_name_index(name, valid_names, label); });
}

std::vector<const Node*> Node::to_node_list() const {
  if (!is_list()) return {this};
  std::vector<const Node*> nodes;
  nodes.reserve(items.size());
  for (const Pointer& item : items) nodes.push_back(item.get());
  return nodes;
}

Node::Pointer parse_yaml(const std::string& source, const std::string& text, bool has_lines) {
  std::istringstream stream(normalize_yaml_text(source, text));
  TreeBuilder builder(source, has_lines);
  try {
    YAML::Parser parser(stream);
    // After a stray comma, yaml-cpp emits empty documents indefinitely, so limit the document
    // count.
    for (int document_count = 1; parser.HandleNextDocument(builder); ++document_count) {
      if (document_count == 10)
        builder.root->throw_error("not valid YAML: there is stray text after the job");
    }
  } catch (const YAML::Exception& error) {
    builder.make_node(error.mark)
        .throw_error("not valid YAML: " + error.msg + get_syntax_hint(error, text));
  }
  return builder.root ? builder.root : std::make_shared<const Node>(builder.make_node({}));
}

}  // namespace lexsweep
