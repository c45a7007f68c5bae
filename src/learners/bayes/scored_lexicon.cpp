#include "learners/bayes/scored_lexicon.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>

namespace lexsweep::word_learning {

ScoredLexicon::ScoredLexicon(const Situations& situations, VocabularySize vocabulary_size,
                             Posterior::Constants constants)
    : situations_(situations),
      posterior_(constants),
      lexicon_(vocabulary_size),
      situations_by_word_(vocabulary_size.word_count),
      situations_by_object_(vocabulary_size.object_count),
      word_frequencies_(vocabulary_size.word_count),
      scores_(situations.size()),
      candidate_scores_(situations.size()),
      all_indices_(situations.size()) {
  std::ranges::iota(all_indices_, 0);
  for (const std::uint32_t index : all_indices_) {
    const auto append_index = [&](Indices& indices) {
      if (indices.empty() || indices.back() != index) indices.push_back(index);
    };
    for (const Id word : situations[index].words) append_index(situations_by_word_[word]);
    for (const Id object : situations[index].objects) append_index(situations_by_object_[object]);
  }
  for (const Id word : situations.get_words()) ++word_frequencies_[word];
  log_posterior_ = rescore_situations(all_indices_);
  scores_ = candidate_scores_;
}

bool ScoredLexicon::try_move(Move move, double min_gain) {
  const double old_prior = posterior_.compute_log_prior(lexicon_.size());
  const double old_probability = posterior_.get_non_referential_probability(lexicon_);
  apply_move(move);
  const double prior_gain = posterior_.compute_log_prior(lexicon_.size()) - old_prior;
  const double log_ratio =
      portable::log(posterior_.get_non_referential_probability(lexicon_) / old_probability);

  find_affected_situations(move);
  std::size_t affected_token_count = 0;
  for (const std::uint32_t index : affected_indices_)
    affected_token_count += situations_[index].words.size();
  const double local_gain = prior_gain + rescore_situations(affected_indices_);
  if (local_gain + compute_max_unaffected_gain(log_ratio, affected_token_count) > min_gain) {
    // If P_NR is unchanged, the scores of the unaffected situations are unchanged.
    const bool is_local = posterior_.get_non_referential_probability(lexicon_) == old_probability;
    if (const double gain = is_local ? local_gain : prior_gain + rescore_situations(all_indices_);
        gain > min_gain) {
      for (const std::uint32_t index : is_local ? affected_indices_ : all_indices_)
        scores_[index] = candidate_scores_[index];
      accept_move(move, gain);
      return true;
    }
  }
  apply_move({move.added, move.removed});
  return false;
}

double ScoredLexicon::compute_link_gain(Link link) {
  apply_move({std::nullopt, link});
  const double gain = rescore_situations(all_indices_);
  apply_move({link, std::nullopt});
  return gain;
}

void ScoredLexicon::apply_move(Move move) {
  if (move.removed) lexicon_.remove_link(*move.removed);
  if (move.added) lexicon_.add_link(*move.added);
}

void ScoredLexicon::find_affected_situations(Move move) {
  affected_indices_.clear();
  for (const std::optional<Link>& link : {move.removed, move.added}) {
    if (!link) continue;
    for (const Indices* indices :
         {&situations_by_word_[link->word], &situations_by_object_[link->object]}) {
      merge_buffer_.clear();
      std::ranges::set_union(affected_indices_, *indices, std::back_inserter(merge_buffer_));
      affected_indices_.swap(merge_buffer_);
    }
  }
}

// Returns an upper bound on the gain in the unaffected situations, where a move only scales P_NR.
// Each token of an unlinked word contributes exactly `log_ratio`, and each token of a linked word
// contributes between 0 and `log_ratio`.
double ScoredLexicon::compute_max_unaffected_gain(double log_ratio,
                                                  std::size_t affected_token_count) const {
  const std::size_t unaffected_token_count = situations_.get_words().size() - affected_token_count;
  const std::size_t excluded_token_count =
      log_ratio < 0 ? std::min(unaffected_token_count, linked_token_count_) : 0;
  return static_cast<double>(unaffected_token_count - excluded_token_count) * log_ratio;
}

// Recomputes candidate_scores_ at `indices`, and returns their total gain over scores_.
double ScoredLexicon::rescore_situations(const Indices& indices) {
  double gain = 0;
  for (const std::uint32_t index : indices) {
    candidate_scores_[index] = posterior_.compute_log_likelihood(situations_[index], lexicon_);
    gain += candidate_scores_[index] - scores_[index];
  }
  return gain;
}

void ScoredLexicon::accept_move(Move move, double gain) {
  log_posterior_ += gain;
  if (move.removed) {
    std::erase(links_, *move.removed);
    linked_token_count_ -= word_frequencies_[move.removed->word];
  }
  if (move.added) {
    links_.push_back(*move.added);
    linked_token_count_ += word_frequencies_[move.added->word];
  }
}

}  // namespace lexsweep::word_learning
