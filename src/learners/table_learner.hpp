#pragma once

#include "corpus/cooccurrence.hpp"
#include "learners/learner.hpp"

namespace lexsweep::word_learning {

// A learner defined by a table of strengths M(w,o), whose rows recall_strengths() returns. Its
// lexicon is the cells whose strength exceeds `threshold` times the maximum strength.
class TableLearner : public Learner {
 public:
  static std::string get_size_error(VocabularySize vocabulary_size) {
    return Cooccurrence::get_size_error(vocabulary_size);
  }
  static constexpr bool has_threshold = true;

  explicit TableLearner(const LearnerContext& context)
      : vocabulary_size_(context.vocabulary_size), threshold_(context.threshold) {}

  void learn_situation(const Situation& situation) final {
    update_strengths(remove_duplicates(situation.words, word_buffer_),
                     remove_duplicates(situation.objects, object_buffer_));
  }
  bool is_stochastic() const override { return false; }
  std::vector<RankedLink> get_links(LinkSet link_set) final;
  std::size_t get_memory_size() const override { return get_cell_count(); }

 protected:
  using Ids = std::span<const Id>;

  // Updates M(w,o) for one situation. `words` and `objects` contain no duplicates and may be empty.
  virtual void update_strengths(Ids words, Ids objects) = 0;

  std::size_t get_cell_count() const {
    return vocabulary_size_.word_count * vocabulary_size_.object_count;
  }
  std::size_t get_cell_index(Id word, Id object) const {
    return word * vocabulary_size_.object_count + object;
  }

  const VocabularySize vocabulary_size_;

 private:
  // Returns the distinct elements of `ids` in order. The result aliases `ids` if a 64-bit mask
  // proves that it has no duplicates, and `buffer` otherwise.
  static Ids remove_duplicates(Ids ids, std::vector<Id>& buffer) {
    std::uint64_t seen_mask = 0, collision_mask = 0;
    for (const Id id : ids) {
      collision_mask |= seen_mask & std::uint64_t{1} << id % 64;
      seen_mask |= std::uint64_t{1} << id % 64;
    }
    if (collision_mask == 0) return ids;
    buffer.clear();
    for (const Id id : ids) {
      if (!std::ranges::contains(buffer, id)) buffer.push_back(id);
    }
    return buffer;
  }

  double threshold_;
  std::vector<Id> word_buffer_, object_buffer_;
};

}  // namespace lexsweep::word_learning
