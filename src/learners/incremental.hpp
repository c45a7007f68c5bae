#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "learners/bayes/mini_lexicon.hpp"
#include "learners/learner.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep::word_learning {

// A reconstruction of Sadeghi, Scheutz and Krause's learner. It processes each situation once,
// finds the best mini-lexicon for it, and merges that into one global lexicon. A link's strength is
// its evidence: the cumulative sum of its log Bayes factors.
class Incremental final : public Learner {
 public:
  enum class Counts { words_and_objects, words, none };
  struct Settings : Parameters {
    using Parameters::Parameters;
    Counts counts = choice<Counts>("counts", {"words_and_objects", "words", "none"},
                                   "What has one extra number in memory");
    double word_charge = usually(
        {0, 5},
        real("word_charge", 3, {0, 100}, "Cost to a new link of each earlier use of its word"));
    double object_charge =
        real("object_charge", 0.65, {0, 100}, "Weight of the times an object went unnamed");
    std::int64_t unheard_words =
        integer("unheard_words", 265, {1, 1e9}, "Word types assumed beyond the vocabulary");
    double margin =
        real("margin", 0.15, {0, 100}, "Lead in evidence that a link needs over its word's others");
    std::int64_t links_per_word =
        integer("links_per_word", 3, {1, 100}, "Most links remembered for a word");
    std::int64_t proposals =
        integer("proposals", 3, {0, 1e4}, "Mini-lexicons drawn in each situation");
  };
  static constexpr bool is_bayesian = true;

  struct Candidate {
    Id object = 0;
    // The link's evidence plus the object's entry in `silence_penalties`. With this offset, one
    // update of the penalty changes the evidence of all links to the object.
    double offset_evidence = 0;
  };
  struct WordState {
    std::vector<Candidate> candidates;  // the link in the lexicon, if any, is at index 0
    double use_count = 0;
  };
  // The learned state, which can be saved and passed to the constructor.
  struct State {
    std::vector<WordState> words;
    // For each object, the cumulative evidence against a link to a word that never occurred with
    // it.
    std::vector<double> silence_penalties;
    Lexicon lexicon;
  };

  Incremental(const Settings& settings, const LearnerContext& context, State state = {});
  Incremental(const Incremental&) = delete;
  Incremental& operator=(const Incremental&) = delete;

  // Extends the state to `vocabulary_size`, for new words and objects.
  void resize_vocabulary(VocabularySize vocabulary_size);
  const State& get_state() const { return state_; }

  void learn_situation(const Situation& situation) override;
  std::vector<RankedLink> get_links(LinkSet link_set) override;
  void recall_strengths(Id word, std::span<double> strengths) override;
  std::size_t get_memory_size() const override;
  // Returns the link of `word` in the lexicon. If there is none, returns its strongest candidate if
  // that has positive evidence and exceeds all others by at least `margin`, or else nullopt.
  std::optional<RankedLink> get_best_guess(Id word) const;

 private:
  double get_evidence(Candidate candidate) const {
    return candidate.offset_evidence - state_.silence_penalties[candidate.object];
  }
  // Returns a sentinel ID that represents any word absent from the utterance.
  Id get_unheard_word_id() const { return static_cast<Id>(state_.words.size()); }

  RankedLink get_strongest_link(Id word) const;
  void add_heard_word_options(Id word, std::span<const Id> scene);
  void add_unheard_word_option(Link link);
  void update_silence_penalties(std::span<const Id> scene);
  void merge_candidates(const MiniLexiconSearch::WordChoice& choice);
  void prune_candidates(Id word, std::vector<Candidate>& candidates) const;

  Settings settings_;
  SharedSettings shared_settings_;
  Random random_;
  State state_;
  Posterior posterior_{{}};
  MiniLexiconSearch search_{state_.lexicon, posterior_};
  std::vector<Candidate> merged_candidates_;
};

}  // namespace lexsweep::word_learning
