#pragma once

#include <vector>

#include "models/language_game/hearer_streams.hpp"

namespace lexsweep::language_game {

// The test after a generation. In each scene, every agent produces a word for the topic and every
// other agent interprets that word. No scores or use counts are updated.
class Assessment {
 public:
  Assessment(const Settings& settings, std::uint64_t seed, std::span<Lexicon> lexicons);

  // Resets the counters and selects the random streams for the test of `generation`.
  void start_test(std::int64_t generation, Word invented_word_count);
  // Evaluates `test_scenes` and accumulates the results.
  void add_scenes(const TestScenes& test_scenes);

  // Returns the proportion of ordered agent pairs in which the hearer selects the topic, averaged
  // over scenes. Like the other measures, it requires all `test_games` scenes to have been added.
  double compute_accuracy() const;
  // Returns the proportion of agents that produce the modal word, averaged over scenes.
  double compute_coherence() const;
  // Returns the exponential of the entropy of the produced words, or 0 if there are none.
  double compute_effective_words() const;

 private:
  // A word and the number of agents that produced it in the current scene.
  struct WordCount {
    Word word;
    int speaker_count;
  };
  // A word that may be linked to the topic in the lexicon `hearer`, and the number of times that
  // the hearer received it in the scene.
  struct HeardWord {
    Lexicon* hearer;
    const Percept* view;
    const Percept* topic;
    Word word;
    int utterance_count;
  };
  // The partial Guess for a HeardWord. The topic is its first candidate, with index 0.
  struct PendingGuess {
    Guess guess;
    int utterance_count;
  };
  // A non-topic object whose meaning may be linked to the word.
  struct Distractor {
    const HeardWord* heard_word;
    const Percept* object;
    PendingGuess* pending_guess;
  };
  struct GuessBatch {
    std::span<const PendingGuess> guesses;
    std::span<const Distractor> distractors;
  };

  void produce_topic_words(std::span<const Meaning> meanings);
  std::span<const WordCount> select_candidate_words(const Lexicon& hearer, Meaning topic);
  void enqueue_words(std::size_t hearer, const Percept* view, int topic);
  GuessBatch prepare_guesses(std::span<const HeardWord> heard_words);
  void score_distractors(std::span<const Distractor> distractors) const;
  void interpret_queued_words();

  const Settings& settings_;
  std::uint64_t seed_;
  std::span<Lexicon> lexicons_;
  HearerStreams streams_;
  Word invented_word_count_ = 0;
  double omega_a_ = 0;
  std::int64_t correct_guess_count_ = 0, modal_speaker_count_ = 0;
  std::vector<std::int64_t> utterance_counts_;  // indexed by word

  std::vector<Word> word_by_agent_;  // for the current scene
  std::vector<WordCount> scene_words_, linked_words_;
  std::vector<int> index_by_word_;  // index into `scene_words_`, or `no_index`

  // These buffers are appended to without branches: an entry is always written, and the size is
  // incremented only if it passes the filter.
  std::vector<HeardWord> queue_;
  std::size_t queue_size_ = 0;
  std::vector<PendingGuess> guesses_;
  std::vector<Distractor> distractors_;
};

}  // namespace lexsweep::language_game
