#include <cstdint>

#include "job/points_table.hpp"
#include "models/language_game/model.hpp"

// Every input must parse to a table whose rows have the header's cell count, or throw InputError.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lexsweep;
  static const auto parameters = language_game::make_model()->describe().parameters;
  for (const StringList& columns : {StringList(), StringList{"eta", "games"}}) {
    try {
      const Table table = read_points_table(
          "points.csv", {reinterpret_cast<const char*>(data), size}, columns, parameters);
      for (const Table::Row& row : table.rows) {
        if (row.cells.size() != table.header.cells.size()) __builtin_trap();
      }
    } catch (const InputError&) {
      continue;
    }
  }
  return 0;
}
