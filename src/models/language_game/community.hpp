#pragma once

#include <vector>

#include "models/language_game/assessment.hpp"

namespace lexsweep::language_game {

// The second layer of the game: the population's lexicons, updated from Perception's output.
class Community {
 public:
  Community(const Settings& settings, std::uint64_t seed);
  Community(const Community&) = delete;
  Community& operator=(const Community&) = delete;

  // Resets the state for another run, reusing the allocations. `settings` may differ from the
  // previous settings only in Work::shared parameters.
  void reset_state(const Settings& settings);
  // Applies the turnover and the roles of `generation`, which starts at 1.
  void start_generation(std::int64_t generation);
  // Plays the training games in `chunk`.
  void play_games(const GameChunk& chunk);
  // Enables speaking for all agents and starts this generation's Assessment.
  void finish_training();
  Assessment& get_assessment() { return assessment_; }

  // Returns the proportion of this generation's training games that succeeded.
  double get_success_rate() const;
  // Returns the mean number of words per agent.
  double compute_mean_lexicon_size() const;
  Lexicon& get_lexicon(int agent) { return lexicons_[agent]; }

  // Saves or loads the state between two generations.
  void archive_state(StateArchive& archive) {
    archive(std::span(lexicons_), invented_word_count_, streams_, attention_rng_);
  }

 private:
  bool can_adults_hear(const Roles& roles) const;
  bool play_game(const Game& game, std::span<const Percept> view);
  void apply_feedback(const Game& game, LinkId spoken_link, int guess, int topic);

  Settings settings_;
  Decay decay_;
  std::uint64_t seed_;
  std::vector<Lexicon> lexicons_;
  std::int64_t generation_ = 0, success_count_ = 0;
  Word invented_word_count_ = 0;
  HearerStreams streams_;
  Random attention_rng_;
  std::vector<LinkId> heard_links_;
  Assessment assessment_;
};

}  // namespace lexsweep::language_game
