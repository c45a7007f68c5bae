// A libFuzzer target for the corpus and gold readers. docs/developing.md has the command.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "corpus/corpus.hpp"
#include "lexsweep/error.hpp"

namespace {

using namespace lexsweep::word_learning;

void require_condition(bool condition) {
  if (!condition) std::abort();
}

void check_invariants(const Corpus& corpus) {
  for (std::size_t index = 0; index < corpus.situations.size(); ++index) {
    const Situation situation = corpus.situations[index];
    require_condition(situation.words.size() <= max_utterance_size);
    require_condition(situation.objects.size() <= max_scene_size);
    for (const Id word : situation.words) require_condition(!corpus.words.get_name(word).empty());
    for (const Id object : situation.objects)
      require_condition(!corpus.objects.get_name(object).empty());
  }
}

void check_invariants(const Gold& gold) {
  require_condition(!gold.learnable_links.empty());
  require_condition(gold.learnable_links.size() <= gold.link_count);
  require_condition(std::ranges::adjacent_find(gold.learnable_links, std::greater_equal()) ==
                    gold.learnable_links.end());
}

// Aborts unless `read_input` returns a valid result, or throws an InputError that starts with
// `file`.
void check_reader(std::string_view file, const auto& read_input) {
  try {
    check_invariants(read_input());
  } catch (const lexsweep::InputError& error) {
    require_condition(std::string_view(error.what()).starts_with(file));
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer requires this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Corpus reference_corpus =
      read_corpus("known.txt", "bowl cup knife\nBOWL CUP KNIFE\n");
  const std::string_view contents(reinterpret_cast<const char*>(data), size);
  for (const std::string_view file : {"input.csv", "input.txt"}) {
    for (const CorpusFormat format :
         {CorpusFormat::automatic, CorpusFormat::blocks, CorpusFormat::trials}) {
      check_reader(file, [&] { return read_corpus(file, contents, {format}); });
    }
    check_reader(
        file, [&] { return read_corpus(file, contents, {CorpusFormat::table, "2", "1", true}); });
    check_reader(file, [&] { return read_gold(file, contents, reference_corpus); });
  }
  return 0;
}
