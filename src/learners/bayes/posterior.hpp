#pragma once

#include <vector>

#include "corpus/situations.hpp"
#include "learners/bayes/extended_double.hpp"
#include "learners/bayes/lexicon.hpp"
#include "learners/settings.hpp"

namespace lexsweep::word_learning {

// The posterior of Frank, Goodman and Tenenbaum (2009). Equation numbers refer to Sadeghi, Scheutz
// and Krause's slides. Not thread-safe, because each instance reuses scratch buffers.
class Posterior {
 public:
  struct Constants {
    double alpha = 0, gamma = 0, kappa = 0, word_type_count = 0;
  };

  // An object is relevant if it is linked to a word of the utterance. The time of the exact
  // likelihood doubles with each relevant object.
  static constexpr std::size_t max_relevant_objects = 12;
  static constexpr std::size_t max_exact_scene_size = 8;

  explicit Posterior(Constants constants) : constants_(constants) {}

  double compute_log_prior(std::size_t link_count) const {
    return -constants_.alpha * static_cast<double>(link_count);
  }

  // Returns P_NR, the probability of non-referential use, for a word with no link in `lexicon`.
  double get_non_referential_probability(const Lexicon& lexicon) const;

  // Returns the log of Eq. 2 for `situation`, or NaN if the number of relevant objects exceeds
  // `max_relevant_objects`.
  double compute_exact_log_likelihood(const Situation& situation, const Lexicon& lexicon);

  // Returns the log likelihood that the learners use. It is exact for up to `max_exact_scene_size`
  // objects; for larger scenes, each word has an independent intention. The method depends only on
  // the scene size, so that the scores of different lexicons are comparable.
  double compute_log_likelihood(const Situation& situation, const Lexicon& lexicon);

 private:
  // A link between a word token of the utterance and an object token of the scene.
  struct Mention {
    std::size_t word_index = 0;      // index into ratio_sums_
    std::size_t relevant_index = 0;  // index into relevant_indices_
    double ratio = 0;                // P_R / P_NR
  };

  ExtendedDouble classify_situation(const Situation& situation, const Lexicon& lexicon);
  void add_mentions(Id word, double non_referential_probability, std::span<const Id> scene,
                    const Lexicon& lexicon);
  template <class IsIntended>
  void sum_ratios(IsIntended is_intended);
  ExtendedDouble multiply_word_factors(ExtendedDouble product, double base_probability,
                                       double reference_probability) const;
  void add_intentions(ExtendedDouble& sum, ExtendedDouble weight,
                      std::size_t intended_relevant_count) const;

  Constants constants_;

  // The output of classify_situation(). A silent object has links, but none to a word of the
  // utterance. `other_word_count_` counts the word tokens without a Mention.
  std::vector<Mention> mentions_;
  std::vector<std::size_t> relevant_indices_;
  std::vector<double> ratio_sums_;  // per word with a Mention, summed over the intended objects
  std::size_t other_word_count_ = 0, silent_object_count_ = 0, unlinked_object_count_ = 0;
};

// Returns the constants for `settings`. `word_type_count` is the maximum of
// `settings.vocabulary_size` and `vocabulary_size.word_count`.
Posterior::Constants make_posterior_constants(const SharedSettings& settings,
                                              VocabularySize vocabulary_size);

}  // namespace lexsweep::word_learning
