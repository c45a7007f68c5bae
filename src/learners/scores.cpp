#include "learners/scores.hpp"

#include <algorithm>
#include <utility>

namespace lexsweep::word_learning {
namespace {

std::pair<bool, double> get_rank_key(const RankedLink& link) {
  return {!link.in_lexicon, -link.strength};
}

void count_link(Score& score, Link link, const Gold& gold) {
  ++score.link_count;
  if (gold.contains(link)) ++score.correct_count;
}

}  // namespace

Score score_lexicon(std::span<const RankedLink> lexicon, const Gold& gold) {
  Score score{.gold_count = static_cast<double>(gold.link_count)};
  for (const RankedLink& ranked_link : lexicon) count_link(score, ranked_link.link, gold);
  return score;
}

void sort_by_rank(std::vector<RankedLink>& links) {
  std::ranges::sort(links, std::less(), [](const RankedLink& ranked_link) {
    return std::pair(get_rank_key(ranked_link), ranked_link.link);
  });
}

// The F-score increases only at a gold link, so only the gold links are sorted into `cutoffs`. Each
// link is then counted at the first cutoff that includes it.
double compute_best_f_score(std::span<const RankedLink> links, const Gold& gold) {
  std::vector<std::pair<bool, double>> cutoffs;
  for (const RankedLink& ranked_link : links) {
    if (gold.contains(ranked_link.link)) cutoffs.push_back(get_rank_key(ranked_link));
  }
  std::ranges::sort(cutoffs);
  std::vector<double> added_counts(cutoffs.size());  // links first included by each cutoff
  for (const RankedLink& ranked_link : links) {
    if (!cutoffs.empty() && get_rank_key(ranked_link) <= cutoffs.back())
      ++added_counts[std::ranges::lower_bound(cutoffs, get_rank_key(ranked_link)) -
                     cutoffs.begin()];
  }
  Score score = score_lexicon({}, gold);
  double max_f_score = 0;
  for (const double added_count : added_counts) {
    score.link_count += added_count;
    ++score.correct_count;
    max_f_score = std::max(max_f_score, score.get_f_score());
  }
  return max_f_score;
}

}  // namespace lexsweep::word_learning
