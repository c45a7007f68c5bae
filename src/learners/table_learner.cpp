#include "learners/table_learner.hpp"

namespace lexsweep::word_learning {

std::vector<RankedLink> TableLearner::get_links(LinkSet link_set) {
  std::vector<RankedLink> ranked_links;
  std::vector<double> row(vocabulary_size_.object_count);
  const double min_ratio = link_set == LinkSet::all ? 0 : 0.999 * threshold_;
  double max_strength = 0;
  for (Id word = 0; word < vocabulary_size_.word_count && !row.empty(); ++word) {
    recall_strengths(word, row);
    for (Id object = 0; object < row.size(); ++object) {
      if (row[object] <= min_ratio * max_strength) continue;
      max_strength = std::max(max_strength, row[object]);
      ranked_links.push_back({{word, object}, row[object]});
    }
  }
  for (RankedLink& ranked_link : ranked_links)
    ranked_link.in_lexicon = (ranked_link.strength /= max_strength) > threshold_;
  if (link_set == LinkSet::lexicon)
    std::erase_if(ranked_links,
                  [](const RankedLink& ranked_link) { return !ranked_link.in_lexicon; });
  return ranked_links;
}

}  // namespace lexsweep::word_learning
