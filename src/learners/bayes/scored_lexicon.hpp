#pragma once

#include <optional>
#include <vector>

#include "learners/bayes/posterior.hpp"

namespace lexsweep::word_learning {

// A lexicon edit: a deletion, an insertion, or a swap if both members are set.
struct Move {
  std::optional<Link> removed, added;
};

// A lexicon and its log posterior on `situations`, which must outlive this object. Most rejected
// moves rescore only the situations that contain their words or objects.
class ScoredLexicon {
 public:
  ScoredLexicon(const Situations& situations, VocabularySize vocabulary_size,
                Posterior::Constants constants);

  const Lexicon& get_lexicon() const { return lexicon_; }
  const std::vector<Link>& get_links() const { return links_; }
  double get_log_posterior() const { return log_posterior_; }

  // Applies `move` and returns true if the change in log posterior exceeds `min_gain`. Otherwise
  // leaves the lexicon unchanged.
  bool try_move(Move move, double min_gain);
  // Returns the change in log likelihood from adding `link`, which must not be in the lexicon.
  double compute_link_gain(Link link);

 private:
  using Indices = std::vector<std::uint32_t>;

  void apply_move(Move move);
  void find_affected_situations(Move move);
  double compute_max_unaffected_gain(double log_ratio, std::size_t affected_token_count) const;
  double rescore_situations(const Indices& indices);
  void accept_move(Move move, double gain);

  const Situations& situations_;
  Posterior posterior_;
  Lexicon lexicon_;
  std::vector<Link> links_;
  std::vector<Indices> situations_by_word_, situations_by_object_;
  std::vector<std::size_t> word_frequencies_;
  std::size_t linked_token_count_ = 0;
  std::vector<double> scores_, candidate_scores_;  // each situation's log likelihood
  double log_posterior_ = 0;
  Indices all_indices_, affected_indices_, merge_buffer_;
};

}  // namespace lexsweep::word_learning
