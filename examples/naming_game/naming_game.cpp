// The minimal naming game of Baronchelli et al. (2006): agents agree on a name for one object.
#include <algorithm>
#include <lexsweep/main.hpp>

struct Settings : lexsweep::Parameters {
  using Parameters::Parameters;
  std::int64_t agents = integer("agents", 100, {2, 1e7}, "Size of the population");
};

class NamingGame : public lexsweep::Model {
 public:
  lexsweep::Description describe() const override {
    return {.name = "naming_game",
            .version = 1,
            .summary = "The minimal naming game",
            .parameters = lexsweep::declarations<Settings>(),
            .measures = {{"consensus_time", "Games until all agents have one and the same word"},
                         {"peak_words", "The most words that all agents held together"}}};
  }

  void run(lexsweep::Run& run) const override {
    const std::int64_t agent_count = Settings(run.point()).agents;
    lexsweep::Random random(run.seed(), "games");
    std::vector<std::vector<int>> inventories(agent_count);
    std::int64_t game_count = 0, word_count = 0, peak_word_count = 0;
    int next_word = 0;
    const auto has_consensus_word = [&](const auto& words) {
      return words.size() == 1 && words == inventories[0];
    };
    for (; word_count != agent_count || !std::ranges::all_of(inventories, has_consensus_word);
         ++game_count) {
      run.stop_if_cancelled();
      const std::int64_t speaker_index = random.below(agent_count);
      std::vector<int>& speaker = inventories[speaker_index];
      std::vector<int>& hearer = inventories[random.other_than(speaker_index, agent_count)];
      word_count -= std::ssize(speaker) + std::ssize(hearer);
      if (speaker.empty()) speaker.push_back(next_word++);
      const int word = speaker[random.below(speaker.size())];
      if (std::ranges::contains(hearer, word)) {
        speaker = hearer = {word};
      } else {
        hearer.push_back(word);
      }
      word_count += std::ssize(speaker) + std::ssize(hearer);
      peak_word_count = std::max(peak_word_count, word_count);
    }
    run.record("consensus_time", static_cast<double>(game_count));
    run.record("peak_words", static_cast<double>(peak_word_count));
  }
};

int main(int argc, char** argv) {
  return lexsweep::main(argc, argv, {std::make_shared<NamingGame>()});
}
