#include "learners/bayes/mini_lexicon.hpp"

#include <algorithm>
#include <optional>

#include "lexsweep/math.hpp"

namespace lexsweep::word_learning {

void MiniLexiconSearch::start_situation(const Situation& situation) {
  situation_ = situation;
  choices_.clear();
  options_.clear();
  log_likelihood_ = posterior_.compute_log_likelihood(situation_, lexicon_);
}

bool MiniLexiconSearch::has_word(Id word) const {
  return std::ranges::find(choices_, word, &WordChoice::word) != choices_.end();
}

void MiniLexiconSearch::add_word(Id word) {
  choices_.push_back({.word = word, .first_option = options_.size(), .option_count = 1});
  options_.emplace_back();
}

void MiniLexiconSearch::add_option(Id object, double evidence) {
  WordChoice& choice = choices_.back();
  if (std::ranges::contains(get_link_options(choice), object, &Option::object)) return;
  if (lexicon_.contains({choice.word, object}))
    choice.selected_option = choice.best_option = choice.option_count;
  options_.push_back({object, evidence});
  ++choice.option_count;
}

double MiniLexiconSearch::compute_log_likelihood_with_link(Link link) {
  lexicon_.add_link(link);
  const double log_likelihood = posterior_.compute_log_likelihood(situation_, lexicon_);
  lexicon_.remove_link(link);
  return log_likelihood;
}

// Returns the local log posterior with `option` selected, minus that with the word unlinked.
double MiniLexiconSearch::compute_log_odds(const WordChoice& choice, std::size_t option) const {
  const Option& link_option = options_[choice.first_option + option];
  return option == 0 ? 0
                     : link_option.evidence + link_option.gain + posterior_.compute_log_prior(1);
}

void MiniLexiconSearch::replace_link(const WordChoice& choice, std::size_t old_option,
                                     std::size_t new_option) {
  if (old_option != 0)
    lexicon_.remove_link({choice.word, options_[choice.first_option + old_option].object});
  if (new_option != 0)
    lexicon_.add_link({choice.word, options_[choice.first_option + new_option].object});
}

void MiniLexiconSearch::update_gains(WordChoice& choice) {
  if (choice.scored_revision == revision_) return;
  choice.scored_revision = revision_;
  replace_link(choice, choice.selected_option, 0);
  const double unlinked_log_likelihood =
      choice.selected_option == 0 ? log_likelihood_
                                  : posterior_.compute_log_likelihood(situation_, lexicon_);
  std::optional<double> absent_log_likelihood;  // equal for all objects outside the scene
  for (std::size_t index = 1; index < choice.option_count; ++index) {
    Option& option = options_[choice.first_option + index];
    const Link link{choice.word, option.object};
    if (index == choice.selected_option) {
      option.gain = log_likelihood_ - unlinked_log_likelihood;
    } else if (std::ranges::contains(situation_.objects, option.object)) {
      option.gain = compute_log_likelihood_with_link(link) - unlinked_log_likelihood;
    } else {
      if (!absent_log_likelihood) absent_log_likelihood = compute_log_likelihood_with_link(link);
      option.gain = *absent_log_likelihood - unlinked_log_likelihood;
    }
  }
  replace_link(choice, 0, choice.selected_option);
}

void MiniLexiconSearch::select_option(WordChoice& choice, std::size_t option) {
  if (option == choice.selected_option) return;
  const bool has_valid_gains = choice.scored_revision == revision_++;
  if (has_valid_gains) choice.scored_revision = revision_;  // independent of this word's link
  replace_link(choice, choice.selected_option, option);
  choice.selected_option = option;
  log_likelihood_ = posterior_.compute_log_likelihood(situation_, lexicon_);
}

std::size_t MiniLexiconSearch::find_best_option(const WordChoice& choice) const {
  std::size_t best_option = choice.selected_option;
  for (std::size_t option = 0; option < choice.option_count; ++option) {
    if (compute_log_odds(choice, option) > compute_log_odds(choice, best_option))
      best_option = option;
  }
  return best_option;
}

// Mutual exclusivity: returns the best option, or 0 (no link) if the log odds of another link are
// within `margin` of it.
std::size_t MiniLexiconSearch::find_option_with_margin(const WordChoice& choice,
                                                       double margin) const {
  const std::size_t best_option = find_best_option(choice);
  for (std::size_t competitor = 1; competitor < choice.option_count; ++competitor) {
    if (competitor != best_option &&
        compute_log_odds(choice, best_option) - compute_log_odds(choice, competitor) < margin)
      return 0;
  }
  return best_option;
}

// Samples an option in proportion to its local posterior. Skips options whose posterior is below
// e^-7 (about 0.001) times the maximum.
std::size_t MiniLexiconSearch::sample_option(const WordChoice& choice, Random& random) const {
  constexpr double min_log_ratio = -7;
  const std::size_t best_option = find_best_option(choice);
  std::size_t sampled_option = best_option;
  double total = 1;
  for (std::size_t option = 0; option < choice.option_count; ++option) {
    const double log_ratio =
        compute_log_odds(choice, option) - compute_log_odds(choice, best_option);
    if (option == best_option || log_ratio < min_log_ratio) continue;
    const double weight = portable::exp(log_ratio);
    total += weight;
    if (random.uniform() * total < weight) sampled_option = option;
  }
  return sampled_option;
}

// Gibbs sampling: each proposal resamples every word's link. Records the state with the highest
// local posterior in each word's `best_option`.
void MiniLexiconSearch::sample_proposals(std::int64_t proposal_count, Random& random) {
  double gain_over_best = 0;  // current log posterior minus the maximum so far
  for (std::int64_t proposal = 0; proposal < proposal_count; ++proposal) {
    for (WordChoice& choice : choices_) {
      update_gains(choice);
      const std::size_t sampled_option = sample_option(choice, random);
      gain_over_best += compute_log_odds(choice, sampled_option) -
                        compute_log_odds(choice, choice.selected_option);
      select_option(choice, sampled_option);
      if (gain_over_best <= 0) continue;
      gain_over_best = 0;
      for (WordChoice& word_choice : choices_)
        word_choice.best_option = word_choice.selected_option;
    }
  }
}

void MiniLexiconSearch::find_best_lexicon(std::int64_t proposal_count, double margin,
                                          Random& random) {
  random.shuffle(std::span(choices_));
  sample_proposals(proposal_count, random);
  for (WordChoice& choice : choices_) select_option(choice, choice.best_option);
  for (WordChoice& choice : choices_) {
    update_gains(choice);
    select_option(choice, find_option_with_margin(choice, margin));
  }
  for (WordChoice& choice : choices_) update_gains(choice);
}

}  // namespace lexsweep::word_learning
