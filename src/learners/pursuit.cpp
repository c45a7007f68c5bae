#include <algorithm>
#include <cstdint>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

#include "learners/learner.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep::word_learning {
namespace {

// Stevens, Gleitman, Trueswell and Yang (2017): each word tests only its strongest link against the
// scene.
class Pursuit final : public Learner {
 public:
  struct Settings : Parameters {
    using Parameters::Parameters;
    double learning_rate =
        usually({0.001, 1, true}, real("learning_rate", 0.02, {1e-9, 1}, "Size of each update"));
    double smoothing =
        usually({1e-5, 1, true}, real("smoothing", 0.001, {0, 1}, "Weight added to every link"));
    double confidence =
        real("confidence", 0.78, {0, 1}, "Keep links whose probability is above this");
  };

  Pursuit(const Settings& settings, const LearnerContext& context);

  void learn_situation(const Situation& situation) override;
  std::vector<RankedLink> get_links(LinkSet link_set) override;
  void recall_strengths(Id word, std::span<double> strengths) override;
  std::size_t get_memory_size() const override { return associations_.size(); }

 private:
  static constexpr std::int32_t no_index = -1;

  // A node of two linked lists, by word and by object, newest first. All nodes are stored in
  // associations_, to minimize allocations.
  struct Association {
    Link link;
    double weight = 0;
    std::int32_t next_by_word = no_index, next_by_object = no_index;
  };
  struct ObjectState {
    std::int32_t first_association = no_index;
    double max_weight = 0;
    bool is_stale = false;  // `max_weight` may be too high and must be recomputed
    bool was_seen = false;
  };

  bool can_exceed_confidence(Id word) const;
  void append_links(Id word, LinkSet link_set, std::vector<RankedLink>& links);
  void learn_word(Id word, std::span<const Id> scene);
  Id select_initial_object(std::span<const Id> scene);
  double get_max_weight(Id object);
  Association& get_strongest_association(Id word);
  Association& find_or_add_association(Link link);
  void reward_association(Association& association);
  void penalize_association(Association& association);

  double rate_, smoothing_, confidence_;
  Random random_;
  std::vector<Association> associations_;
  std::vector<std::int32_t> first_by_word_;
  std::vector<ObjectState> objects_;
  std::size_t seen_object_count_ = 0;
  // The lexicon cached by get_links(). A change in seen_object_count_ invalidates all of it;
  // otherwise only the links of dirty_words_ are recomputed.
  std::vector<RankedLink> cached_lexicon_;
  std::size_t cached_object_count_ = 0;
  std::vector<Id> dirty_words_;
  std::vector<char> is_dirty_;
  std::vector<const Association*> scratch_;
};

Pursuit::Pursuit(const Settings& settings, const LearnerContext& context)
    : rate_(settings.learning_rate),
      smoothing_(settings.smoothing),
      confidence_(settings.confidence),
      random_(context.seed, "pursuit"),
      first_by_word_(context.vocabulary_size.word_count, no_index),
      objects_(context.vocabulary_size.object_count),
      is_dirty_(context.vocabulary_size.word_count) {
  associations_.reserve(4 * context.vocabulary_size.word_count);
}

void Pursuit::learn_situation(const Situation& situation) {
  if (situation.objects.empty()) return;
  for (const Id object : situation.objects) {
    if (!std::exchange(objects_[object].was_seen, true)) ++seen_object_count_;
  }
  for (const Id word : situation.words) learn_word(word, situation.objects);
}

void Pursuit::learn_word(Id word, std::span<const Id> scene) {
  if (cached_object_count_ == seen_object_count_ && std::exchange(is_dirty_[word], 1) == 0)
    dirty_words_.push_back(word);
  if (first_by_word_[word] == no_index) {
    reward_association(find_or_add_association({word, select_initial_object(scene)}));
  } else if (Association& hypothesis = get_strongest_association(word);
             std::ranges::contains(scene, hypothesis.link.object)) {
    reward_association(hypothesis);
  } else {
    penalize_association(hypothesis);
    reward_association(find_or_add_association({word, scene[random_.below(scene.size())]}));
  }
}

// Returns the object in `scene` with the lowest get_max_weight(). Ties are broken at random.
Id Pursuit::select_initial_object(std::span<const Id> scene) {
  Id selected_object = 0;
  double min_weight = std::numeric_limits<double>::infinity();
  int tie_count = 0;
  for (const Id object : scene) {
    const double weight = get_max_weight(object);
    if (weight > min_weight) continue;
    tie_count = weight < min_weight ? 1 : tie_count + 1;
    min_weight = weight;
    if (tie_count == 1 || random_.below(tie_count) == 0) selected_object = object;
  }
  return selected_object;
}

double Pursuit::get_max_weight(Id object) {
  ObjectState& object_state = objects_[object];
  if (std::exchange(object_state.is_stale, false)) {
    object_state.max_weight = 0;
    for (auto index = object_state.first_association; index != no_index;
         index = associations_[index].next_by_object) {
      object_state.max_weight = std::max(object_state.max_weight, associations_[index].weight);
    }
  }
  return object_state.max_weight;
}

// Returns the association of `word` with the maximum weight. Ties are resolved to the oldest.
Pursuit::Association& Pursuit::get_strongest_association(Id word) {
  std::int32_t best_index = first_by_word_[word];
  double max_weight = 0;
  for (auto index = best_index; index != no_index; index = associations_[index].next_by_word) {
    best_index = associations_[index].weight >= max_weight ? index : best_index;
    max_weight = std::max(max_weight, associations_[index].weight);
  }
  return associations_[best_index];
}

Pursuit::Association& Pursuit::find_or_add_association(Link link) {
  for (auto index = first_by_word_[link.word]; index != no_index;
       index = associations_[index].next_by_word) {
    if (associations_[index].link.object == link.object) return associations_[index];
  }
  const auto new_index = static_cast<std::int32_t>(associations_.size());
  associations_.push_back({link, 0, std::exchange(first_by_word_[link.word], new_index),
                           std::exchange(objects_[link.object].first_association, new_index)});
  return associations_.back();
}

void Pursuit::reward_association(Association& association) {
  association.weight += rate_ * (1 - association.weight);
  double& max_weight = objects_[association.link.object].max_weight;
  max_weight = std::max(max_weight, association.weight);
}

void Pursuit::penalize_association(Association& association) {
  ObjectState& object = objects_[association.link.object];
  if (association.weight == object.max_weight) object.is_stale = true;
  association.weight *= 1 - rate_;
}

// Returns false if no link of `word` can exceed confidence_. The factor 0.999 allows for rounding,
// because append_links() sums the weights in a different order.
bool Pursuit::can_exceed_confidence(Id word) const {
  double max_weight = 0, total = static_cast<double>(seen_object_count_) * smoothing_;
  for (auto index = first_by_word_[word]; index != no_index;
       index = associations_[index].next_by_word) {
    max_weight = std::max(max_weight, associations_[index].weight);
    total += associations_[index].weight;
  }
  return max_weight + smoothing_ >= 0.999 * confidence_ * total;
}

void Pursuit::append_links(Id word, LinkSet link_set, std::vector<RankedLink>& links) {
  if (link_set == LinkSet::lexicon && !can_exceed_confidence(word)) return;
  scratch_.clear();
  for (auto index = first_by_word_[word]; index != no_index;
       index = associations_[index].next_by_word)
    scratch_.push_back(&associations_[index]);
  double total = static_cast<double>(seen_object_count_) * smoothing_;
  for (const Association* association : scratch_ | std::views::reverse)
    total += association->weight;
  for (const Association* association : scratch_) {
    const double probability = (association->weight + smoothing_) / total;
    const bool in_lexicon = probability > confidence_;
    if (in_lexicon || link_set == LinkSet::all)
      links.push_back({association->link, probability, in_lexicon});
  }
}

std::vector<RankedLink> Pursuit::get_links(LinkSet link_set) {
  const auto collect_all_links = [&] {
    std::vector<RankedLink> all_links;
    for (Id word = 0; word < first_by_word_.size(); ++word) append_links(word, link_set, all_links);
    return all_links;
  };
  if (link_set == LinkSet::all) return collect_all_links();
  if (std::exchange(cached_object_count_, seen_object_count_) != seen_object_count_) {
    cached_lexicon_ = collect_all_links();
  } else {
    std::erase_if(cached_lexicon_,
                  [&](const RankedLink& ranked_link) { return is_dirty_[ranked_link.link.word]; });
    for (const Id word : dirty_words_) append_links(word, link_set, cached_lexicon_);
  }
  for (const Id word : dirty_words_) is_dirty_[word] = 0;
  dirty_words_.clear();
  return cached_lexicon_;
}

void Pursuit::recall_strengths(Id word, std::span<double> strengths) {
  std::ranges::fill(strengths, smoothing_);
  for (auto index = first_by_word_[word]; index != no_index;
       index = associations_[index].next_by_word)
    strengths[associations_[index].link.object] += associations_[index].weight;
}

}  // namespace

LearnerType make_pursuit_type() { return make_learner_type<Pursuit>({"pursuit"}); }

}  // namespace lexsweep::word_learning
