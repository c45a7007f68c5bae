// Agent indices follow the sorted order of the names, so the network is independent of line order.
// Names are case-insensitive, unless an edge connects two names that differ only in case.
#include "models/language_game/edge_list.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "models/language_game/edge_table.hpp"

namespace lexsweep::language_game {
namespace {

using Edge = std::pair<int, int>;

// Interns the distinct node names of an edge list.
class NodeNames {
 public:
  // Returns the index of `name`, inserting it if it is new.
  int add_name(const std::string& name) {
    const auto [entry, is_new] = indices_.try_emplace(name, names_.size());
    if (is_new) {
      names_.push_back(name);
      keys_.push_back(make_agent_key(name));
    }
    return entry->second;
  }

  bool have_same_key(Edge edge) const { return keys_[edge.first] == keys_[edge.second]; }

  // Returns the agent index of each name. Names with equal keys map to the same agent.
  std::vector<int> assign_agent_indices(bool is_case_sensitive) const {
    std::vector<std::pair<std::string, int>> sorted_names;
    for (const auto& [index, name] : std::views::enumerate(names_))
      sorted_names.emplace_back(fold_case(name) + '\0' + name, index);
    std::ranges::sort(sorted_names);
    std::unordered_map<std::string, int> agents_by_key;
    std::vector<int> agents(names_.size());
    for (const int index : sorted_names | std::views::values) {
      const std::string key =
          is_case_sensitive ? normalize_integer_name(names_[index]) : keys_[index];
      agents[index] = agents_by_key.try_emplace(key, agents_by_key.size()).first->second;
    }
    return agents;
  }

 private:
  std::unordered_map<std::string, int> indices_;
  std::vector<std::string> names_, keys_;
};

}  // namespace

EdgeList read_edge_list(std::string_view file, std::string_view contents) {
  EdgeTable table = read_edge_table(file, contents);
  EdgeList edge_list = {{}, 0, std::move(table.diagnostics), std::move(table.header_hint)};
  NodeNames node_names;
  std::vector<Edge> edges;
  for (auto& [line, names] : table.rows) {
    if (table.is_bipartite) names[1].insert(0, "\x01");
    if (normalize_integer_name(names[0]) == normalize_integer_name(names[1])) continue;
    const int first = node_names.add_name(names[0]);
    edges.emplace_back(first, node_names.add_name(names[1]));
  }
  if (edges.empty())
    throw_line_error(file, 1, "the edge list has no edge between two different agents");
  add_count_diagnostic(edge_list.diagnostics, "Edges from an agent to itself, which were skipped",
                       table.rows.size() - edges.size());

  const std::vector<int> agents = node_names.assign_agent_indices(
      std::ranges::any_of(edges, [&](Edge edge) { return node_names.have_same_key(edge); }));
  edge_list.network.resize(std::ranges::max(agents) + 1);
  add_count_diagnostic(
      edge_list.diagnostics,
      "Names that were merged with another that differs only in letter case or zeros",
      agents.size() - edge_list.network.size());
  for (Edge& edge : edges) edge = std::minmax(agents[edge.first], agents[edge.second]);
  std::ranges::sort(edges);
  const auto duplicates = std::ranges::unique(edges);
  add_count_diagnostic(edge_list.diagnostics, "Edges that repeat another, in either direction",
                       duplicates.size());
  edges.erase(duplicates.begin(), duplicates.end());
  edge_list.edge_count = edges.size();
  // `edges` is sorted, so each adjacency list is also sorted.
  for (const auto& [first, second] : edges) {
    edge_list.network[first].push_back(second);
    edge_list.network[second].push_back(first);
  }
  return edge_list;
}

}  // namespace lexsweep::language_game
