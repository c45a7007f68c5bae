#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace lexsweep::word_learning {

// The 0-based index of a word type or an object type, in order of first occurrence.
using Id = std::uint32_t;

struct Link {
  Id word = 0, object = 0;

  auto operator<=>(const Link&) const = default;
};

// The number of word types and of object types.
struct VocabularySize {
  std::size_t word_count = 0, object_count = 0;
};

// A non-owning view of an utterance and its scene. Either may be empty or contain duplicates.
struct Situation {
  std::span<const Id> words, objects;
};

// A sequence of situations, stored contiguously. add_situation() invalidates existing views.
class Situations {
 public:
  std::size_t size() const { return offsets_.size() - 1; }
  Situation operator[](std::size_t index) const {
    const Offsets start = offsets_[index], end = offsets_[index + 1];
    return {{words_.data() + start.word, end.word - start.word},
            {objects_.data() + start.object, end.object - start.object}};
  }

  void add_situation(const Situation& situation) {
    words_.insert(words_.end(), situation.words.begin(), situation.words.end());
    objects_.insert(objects_.end(), situation.objects.begin(), situation.objects.end());
    offsets_.push_back({words_.size(), objects_.size()});
  }

  // Return the word or object tokens of all situations, concatenated in order.
  std::span<Id> get_words() { return words_; }
  std::span<Id> get_objects() { return objects_; }
  std::span<const Id> get_words() const { return words_; }
  std::span<const Id> get_objects() const { return objects_; }

 private:
  struct Offsets {
    std::size_t word = 0, object = 0;
  };

  std::vector<Id> words_, objects_;
  std::vector<Offsets> offsets_ = std::vector<Offsets>(1);
};

}  // namespace lexsweep::word_learning
