// A libFuzzer target for edge lists, object tables, and an experiment's two tables, which are
// separated by a form feed. Every input must parse to a valid result or throw InputError.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "lexsweep/error.hpp"
#include "models/language_game/edge_list.hpp"
#include "models/language_game/objects.hpp"
#include "models/word_experiments/tables.hpp"

namespace {

void check_reader(auto read_input) try {
  if (!read_input()) std::abort();
} catch (const lexsweep::InputError&) {
  return;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lexsweep;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  check_reader([&] {
    return std::ranges::none_of(language_game::read_edge_list("edges", text).network,
                                &std::vector<int>::empty);
  });
  check_reader([&] { return language_game::read_objects("objects", text).objects.size() > 1; });
  const std::size_t separator_index = std::min(text.find('\f'), size);
  check_reader([&] {
    return !word_experiments::read_experiments(
                {"training", text.substr(0, separator_index)},
                {"tests", text.substr(std::min(separator_index + 1, size))})
                .conditions.empty();
  });
  return 0;
}
