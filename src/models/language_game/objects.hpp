#pragma once

#include <string>
#include <vector>

#include "models/language_game/world.hpp"

namespace lexsweep::language_game {

// The object types from which scenes are drawn, one per row.
struct ObjectTable {
  // An entry of Walker's alias method: draw a row uniformly, then an integer in [0, `resolution`).
  // If the integer is at least `threshold`, use the alias `row` instead.
  struct Alias {
    static constexpr std::uint32_t resolution = (feature_span + 1) * (feature_span + 1);
    std::uint32_t threshold, row;
  };

  std::vector<Object> objects;
  std::vector<std::string> names;
  std::vector<Alias> aliases;  // empty if all frequencies are equal
  std::vector<std::string> feature_names;
  std::vector<std::string> comment_columns{};
};

// Returns the default table: THSim's 12 colours in each of 10 shapes, located at the scene centre.
const ObjectTable& get_coloured_shapes();

// Parses `contents` as a table with one row per object: 1 to 6 feature columns with values in
// [0, 1], and optional `name` and `frequency` columns. Throws InputError with `file` and the line
// number.
ObjectTable read_objects(std::string_view file, std::string_view contents);

}  // namespace lexsweep::language_game
