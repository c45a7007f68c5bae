#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "corpus/situations.hpp"

namespace lexsweep::word_learning {

// A set of links, indexed by word and by object.
class Lexicon {
 public:
  Lexicon() = default;
  explicit Lexicon(VocabularySize vocabulary_size) { resize_vocabulary(vocabulary_size); }

  void resize_vocabulary(VocabularySize vocabulary_size) {
    objects_by_word_.resize(vocabulary_size.word_count);
    words_by_object_.resize(vocabulary_size.object_count);
  }

  std::size_t size() const { return size_; }
  std::size_t get_linked_word_count() const { return linked_word_count_; }
  std::span<const Id> get_objects(Id word) const { return objects_by_word_[word]; }
  std::span<const Id> get_words(Id object) const { return words_by_object_[object]; }
  bool contains(Link link) const {
    return std::ranges::contains(objects_by_word_[link.word], link.object);
  }

  // Precondition: the lexicon does not contain `link`.
  void add_link(Link link) {
    if (objects_by_word_[link.word].empty()) ++linked_word_count_;
    objects_by_word_[link.word].push_back(link.object);
    words_by_object_[link.object].push_back(link.word);
    ++size_;
  }

  // Precondition: the lexicon contains `link`.
  void remove_link(Link link) {
    erase_id(objects_by_word_[link.word], link.object);
    erase_id(words_by_object_[link.object], link.word);
    if (objects_by_word_[link.word].empty()) --linked_word_count_;
    --size_;
  }

 private:
  // Removes `id` from `ids` without preserving order. Scans backwards, because a search usually
  // removes the most recently added link.
  static void erase_id(std::vector<Id>& ids, Id id) {
    auto match = ids.end() - 1;
    while (*match != id) --match;
    *match = ids.back();
    ids.pop_back();
  }

  std::vector<std::vector<Id>> objects_by_word_, words_by_object_;
  std::size_t size_ = 0, linked_word_count_ = 0;
};

}  // namespace lexsweep::word_learning
