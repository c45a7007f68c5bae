#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/language_game/network.hpp"

namespace lexsweep::language_game {

// A parsed edge list, without self-loops or duplicate edges.
struct EdgeList {
  Network network;
  std::size_t edge_count = 0;
  std::vector<std::string> diagnostics;  // reports of skipped, merged or unused input
  // Non-empty if the first line was parsed as an edge but could be a header.
  std::string header_hint;
};

// Parses `contents` as an edge list written by NetworkX, igraph, pandas, R, Gephi, SNAP or KONECT.
// Throws InputError with `file` and the line number; the message names an unsupported format.
EdgeList read_edge_list(std::string_view file, std::string_view contents);

}  // namespace lexsweep::language_game
