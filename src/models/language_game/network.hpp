#pragma once

#include <vector>

#include "models/language_game/settings.hpp"

namespace lexsweep::language_game {

// Adjacency lists, indexed by agent. Empty for the complete network.
using Network = std::vector<std::vector<int>>;

constexpr std::int64_t max_edges = 5'000'000;

// Throws ParameterError if `degree` is odd, or exceeds the maximum for `kind` and `population`.
void check_degree(NetworkKind kind, std::int64_t degree, std::int64_t population);

// Returns the network for `seed`, with agents assigned to nodes by a random permutation.
// `input_network` is required for NetworkKind::file and ignored otherwise.
Network draw_network(const Settings& settings, std::uint64_t seed, const Network* input_network);

}  // namespace lexsweep::language_game
