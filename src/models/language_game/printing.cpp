#include "models/language_game/printing.hpp"

#include <map>
#include <set>

#include "models/language_game/objects.hpp"

namespace lexsweep::language_game {
namespace {

std::string get_role_name(const Roles& roles, int rank) {
  return rank < roles.adult_count ? "adult" : "learner";
}

// Returns the agent's most frequent word for `object` over a 5 x 5 grid of locations (one location
// unless `has_location`), and the proportion of locations at which it is produced. Returns
// {no_index, 0} if the agent produces no word.
std::pair<Word, double> find_modal_word(const Ontology& ontology, Lexicon& lexicon, Object object,
                                        bool has_location) {
  const int grid_size = has_location ? 5 : 1;
  std::map<Word, int> counts;
  Categories categories(1);
  for (int location_index = 0; location_index < grid_size * grid_size; ++location_index) {
    if (has_location) {
      object.features[feature_count - 2] =
          to_feature((location_index % grid_size + 0.5) / grid_size);
      object.features[feature_count - 1] = to_feature(
          (std::floor(location_index / static_cast<double>(grid_size)) + 0.5) / grid_size);
    }
    ontology.discriminate_objects(std::span(&object, 1), categories);
    const Word word = categories.nearest[0] == no_index
                          ? no_index
                          : lexicon.produce_utterance(categories.nearest[0]).word;
    if (word != no_index) ++counts[word];
  }
  if (counts.empty()) return {no_index, 0};
  const auto [word, count] =
      *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return {word, count / static_cast<double>(grid_size * grid_size)};
}

}  // namespace

std::string spell_word(Word word) {
  constexpr std::string_view consonants = "bdfghklmnprstvwz", vowels = "aeiou";
  constexpr std::int64_t syllable_count = consonants.size() * vowels.size();
  // The first 80^2 words have two syllables, the next 80^3 have three, and so on.
  std::int64_t word_index = word, word_count = syllable_count * syllable_count;
  for (; word_index >= word_count; word_count *= syllable_count) word_index -= word_count;
  // A multiplier coprime to `word_count` permutes the indices, so that consecutive words differ in
  // several syllables.
  word_index = (word_index + 1) * 2'654'435'761 % word_count;
  std::string text;
  for (; word_count > 1; word_count /= syllable_count, word_index /= syllable_count)
    text += {consonants[word_index % syllable_count / vowels.size()],
             vowels[word_index % vowels.size()]};
  return text;
}

void print_lexicons(Run& run, const PopulationSnapshot& population) {
  for (int rank = 0; rank < population.roles.agent_count; ++rank) {
    const int agent = population.roles.get_agent(rank);
    const Lexicon& lexicon = population.community.get_lexicon(agent);
    for (LinkId link = 1; link <= lexicon.link_count(); ++link) {
      const Features prototype =
          population.perception.get_ontology(agent).get_prototype(lexicon.get_meaning(link));
      const auto get_feature = [&](int index) {
        return prototype[index] / double{feature_span} + 0.5;
      };
      run.print({std::int64_t{rank}, get_role_name(population.roles, rank),
                 std::int64_t{lexicon.get_word(link)}, std::int64_t{lexicon.get_meaning(link)},
                 std::int64_t{lexicon.get_use_count(link)}, lexicon.get_score(link), get_feature(0),
                 get_feature(1), get_feature(2), get_feature(3), get_feature(4), get_feature(5)});
    }
  }
}

void print_names(Run& run, const PopulationSnapshot& population) {
  const ObjectTable& table =
      population.objects != nullptr ? *population.objects : get_coloured_shapes();
  const bool has_location =
      population.objects == nullptr && population.settings.features == FeatureSet::all;
  for (int rank = 0; rank < population.roles.agent_count; ++rank) {
    const int agent = population.roles.get_agent(rank);
    std::set<std::pair<std::string_view, Features>> printed_objects;
    for (std::size_t type_index = 0; type_index < table.objects.size(); ++type_index) {
      if (!printed_objects.emplace(table.names[type_index], table.objects[type_index].features)
               .second)
        continue;
      const auto [word, proportion] = find_modal_word(population.perception.get_ontology(agent),
                                                      population.community.get_lexicon(agent),
                                                      table.objects[type_index], has_location);
      run.print({std::int64_t{rank}, get_role_name(population.roles, rank), table.names[type_index],
                 word == no_index ? "" : spell_word(word), proportion});
    }
  }
}

}  // namespace lexsweep::language_game
