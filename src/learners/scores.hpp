#pragma once

#include <span>
#include <vector>

#include "corpus/corpus.hpp"
#include "learners/learner.hpp"

namespace lexsweep::word_learning {

// Link counts of a lexicon compared with the gold lexicon. All scores of an empty lexicon are 0.
struct Score {
  double link_count = 0, correct_count = 0, gold_count = 0;

  double get_precision() const { return link_count > 0 ? correct_count / link_count : 0; }
  double get_recall() const { return correct_count / gold_count; }
  double get_f_score() const { return 2 * correct_count / (link_count + gold_count); }
};

Score score_lexicon(std::span<const RankedLink> lexicon, const Gold& gold);

// Sorts `links` with those in the lexicon first, then by descending strength, then by IDs.
void sort_by_rank(std::vector<RankedLink>& links);

// Returns the maximum F-score over all prefixes of `links` in sort_by_rank() order. A prefix never
// splits links that have equal `in_lexicon` and `strength`.
double compute_best_f_score(std::span<const RankedLink> links, const Gold& gold);

}  // namespace lexsweep::word_learning
