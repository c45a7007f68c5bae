#pragma once

#include "lexsweep/text.hpp"

namespace lexsweep::language_game {

// The data rows of an edge list, without comments, titles, header or value columns.
struct EdgeTable {
  std::vector<Table::Row> rows;  // each row has two agent names
  bool is_bipartite = false;     // if true, the two columns are disjoint sets of agents
  // Moved to the EdgeList fields of the same names.
  std::vector<std::string> diagnostics;
  std::string header_hint;
};

// Parses `contents` into rows. Throws InputError with `file` and the line number; the message names
// an unsupported format.
EdgeTable read_edge_table(std::string_view file, std::string_view contents);

// Returns `name` case-folded, trimmed, and normalized if it is an integer.
std::string make_agent_key(std::string_view name);

// Appends "`label`: `count`" to `diagnostics`, unless `count` is 0.
void add_count_diagnostic(std::vector<std::string>& diagnostics, std::string_view label,
                          std::size_t count);

}  // namespace lexsweep::language_game
