#pragma once

#include <limits>
#include <span>
#include <vector>

#include "learners/bayes/posterior.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep::word_learning {

// Searches for the best mini-lexicon of one situation, which links each added word to one object or
// to none. The objective is the local log posterior: the situation's log likelihood plus, for each
// link, its log prior and its evidence from earlier situations.
//
// Call start_situation(), then add_word() and add_option() for each word, then find_best_lexicon().
class MiniLexiconSearch {
 public:
  static constexpr Id no_object = std::numeric_limits<Id>::max();

  struct Option {
    Id object = no_object;
    double evidence = 0;
    // The log Bayes factor of this link against no link, given the other words' links.
    double gain = 0;
  };
  struct WordChoice {
    Id word = 0;
    std::size_t first_option = 0, option_count = 0;  // range in options_; option 0 is no_object
    // Indices relative to `first_option`.
    std::size_t selected_option = 0, best_option = 0;
    // The value of revision_ for which the gains of the options are valid.
    std::size_t scored_revision = 0;
  };

  // The search modifies `lexicon` in place. Both arguments must outlive this object.
  MiniLexiconSearch(Lexicon& lexicon, Posterior& posterior)
      : lexicon_(lexicon), posterior_(posterior) {}

  void start_situation(const Situation& situation);
  bool has_word(Id word) const;
  void add_word(Id word);
  // Adds an option to the most recently added word, unless it already has `object`. The word's
  // options must include its link in the lexicon.
  void add_option(Id object, double evidence);

  // Runs `proposal_count` Gibbs sweeps, refines the best state in one greedy pass, and leaves the
  // result in the lexicon. A word is unlinked unless its best option exceeds every other link by at
  // least `margin` in log odds. On return, all gains are valid.
  void find_best_lexicon(std::int64_t proposal_count, double margin, Random& random);

  std::span<const WordChoice> get_choices() const { return choices_; }
  // Returns the options of `choice`, excluding no_object.
  std::span<const Option> get_link_options(const WordChoice& choice) const {
    return std::span(options_).subspan(choice.first_option + 1, choice.option_count - 1);
  }
  // Returns the log Bayes factor of adding `link`, whose word must be unlinked.
  double compute_link_gain(Link link) {
    return compute_log_likelihood_with_link(link) - log_likelihood_;
  }

 private:
  double compute_log_likelihood_with_link(Link link);
  double compute_log_odds(const WordChoice& choice, std::size_t option) const;
  void replace_link(const WordChoice& choice, std::size_t old_option, std::size_t new_option);
  void update_gains(WordChoice& choice);
  void select_option(WordChoice& choice, std::size_t option);
  std::size_t find_best_option(const WordChoice& choice) const;
  std::size_t find_option_with_margin(const WordChoice& choice, double margin) const;
  std::size_t sample_option(const WordChoice& choice, Random& random) const;
  void sample_proposals(std::int64_t proposal_count, Random& random);

  Lexicon& lexicon_;
  Posterior& posterior_;
  Situation situation_;
  std::vector<WordChoice> choices_;
  std::vector<Option> options_;
  double log_likelihood_ = 0;
  // Incremented on each change to the mini-lexicon, to invalidate the cached gains.
  std::size_t revision_ = 1;
};

}  // namespace lexsweep::word_learning
