#include "models/language_game/network.hpp"

#include <algorithm>
#include <format>
#include <numeric>
#include <set>

#include "lexsweep/error.hpp"
#include "lexsweep/random.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep::language_game {
namespace {

// An undirected graph stored as adjacency sets, for use during generation.
struct Graph {
  std::vector<std::set<int>> neighbours;

  void add_edge(int node, int other_node) {
    neighbours[node].insert(other_node);
    neighbours[other_node].insert(node);
  }
  Network to_network() const {
    Network network;
    for (const std::set<int>& node_neighbours : neighbours)
      network.emplace_back(node_neighbours.begin(), node_neighbours.end());
    return network;
  }
};

// Watts-Strogatz model: a ring lattice in which each edge is rewired with probability `rewiring`.
Network make_small_world(int node_count, int half_degree, double rewiring, Random& random) {
  Graph graph = {std::vector<std::set<int>>(node_count)};
  for (int step = 1; step <= half_degree; ++step) {
    for (int node = 0; node < node_count; ++node) graph.add_edge(node, (node + step) % node_count);
  }
  for (int step = 1; step <= half_degree; ++step) {
    for (int node = 0; node < node_count; ++node) {
      std::set<int>& node_neighbours = graph.neighbours[node];
      if (!random.chance(rewiring) || std::ssize(node_neighbours) == node_count - 1) continue;
      int other_node = node;
      while (other_node == node || node_neighbours.contains(other_node))
        other_node = random.below(node_count);
      node_neighbours.erase((node + step) % node_count);
      graph.neighbours[(node + step) % node_count].erase(node);
      graph.add_edge(node, other_node);
    }
  }
  return graph.to_network();
}

// Barabasi-Albert model: each new node attaches to `edges_per_node` existing nodes, selected with
// probability proportional to their degree.
Network make_scale_free(int node_count, int edges_per_node, Random& random) {
  Graph graph = {std::vector<std::set<int>>(node_count)};
  std::vector<int> edge_endpoints;
  for (int node = 1; node < node_count; ++node) {
    for (int other_node = 0; node <= edges_per_node && other_node < node; ++other_node)
      graph.add_edge(node, other_node);
    while (std::ssize(graph.neighbours[node]) < std::min(node, edges_per_node))
      graph.add_edge(node, edge_endpoints[random.below(edge_endpoints.size())]);
    for (const int other_node : graph.neighbours[node])
      edge_endpoints.insert(edge_endpoints.end(), {node, other_node});
  }
  return graph.to_network();
}

}  // namespace

void check_degree(NetworkKind kind, std::int64_t degree, std::int64_t population) {
  const std::int64_t max_degree =
      std::min(kind == NetworkKind::small_world ? population - 1 : 2 * (population - 1),
               2 * max_edges / population) /
      2 * 2;
  if (degree % 2 != 0)
    throw ParameterError("degree", std::format("degree must be even, but {} is odd", degree));
  if (degree > max_degree)
    throw ParameterError(
        "degree", std::format("degree is {}, but this network of {} agents can have at most {}",
                              degree, population, max_degree));
}

Network draw_network(const Settings& settings, std::uint64_t seed, const Network* input_network) {
  if (settings.network == NetworkKind::complete) return {};
  Random random(seed, "network");
  const auto node_count = static_cast<int>(settings.population),
             half_degree = static_cast<int>(settings.degree / 2);
  const Network node_graph =
      settings.network == NetworkKind::file ? *input_network
      : settings.network == NetworkKind::small_world
          ? make_small_world(node_count, half_degree, settings.rewiring, random)
          : make_scale_free(node_count, half_degree, random);
  std::vector<int> agent_by_node(node_count);
  std::ranges::iota(agent_by_node, 0);
  random.shuffle(std::span(agent_by_node));
  Network network(node_count);
  for (int node = 0; node < node_count; ++node) {
    for (const int other_node : node_graph[node])
      network[agent_by_node[node]].push_back(agent_by_node[other_node]);
  }
  return network;
}

}  // namespace lexsweep::language_game
