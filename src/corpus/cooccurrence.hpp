#pragma once

#include <algorithm>
#include <cstdint>
#include <format>
#include <vector>

#include "corpus/situations.hpp"

namespace lexsweep::word_learning {

// Token frequencies of words, C(w), of objects, C(o), and of word-object pairs, C(w,o).
class Cooccurrence {
 public:
  // Returns an error message if `table_count` dense tables of `vocabulary_size` exceed 50 million
  // cells (400 MB) in total, or else an empty string. The tables are dense for speed.
  static std::string get_size_error(VocabularySize vocabulary_size, std::size_t table_count = 1) {
    const std::size_t max_cell_count = 50'000'000 / table_count;
    if (vocabulary_size.word_count * vocabulary_size.object_count <= max_cell_count) return {};
    return std::format("requires a table of {} words by {} objects; the maximum is {} cells",
                       vocabulary_size.word_count, vocabulary_size.object_count, max_cell_count);
  }

  explicit Cooccurrence(VocabularySize vocabulary_size)
      : word_frequencies_(vocabulary_size.word_count),
        object_frequencies_(vocabulary_size.object_count),
        pair_frequencies_(vocabulary_size.word_count * vocabulary_size.object_count) {
    pairs_.reserve(4 * vocabulary_size.word_count);
  }

  // Increments C(w), C(o) and C(w,o) for each token in `situation`.
  void add_situation(const Situation& situation) {
    for (const Id word : situation.words) ++word_frequencies_[word];
    for (const Id object : situation.objects) ++object_frequencies_[object];
    add_pairs(situation);
  }
  // Adds `weight` to C(w,o) for each pair in `situation`. C(w) and C(o) are unchanged.
  void add_pairs(const Situation& situation, double weight = 1) {
    const std::span<const Id> words = situation.words;
    for (const Id object : situation.objects) {
      double* const row = &pair_frequencies_[get_cell_index({0, object})];
      for (const Id word : words) {
        if (row[word] == 0) pairs_.push_back({word, object});
        row[word] += weight;
      }
    }
  }

  // Multiplies each nonzero C(w,o) by `factor`. Clamps at 1e-300, because 0 marks an unseen pair.
  void scale_pairs(double factor) {
    for (const Link pair : pairs_)
      pair_frequencies_[get_cell_index(pair)] =
          std::max(pair_frequencies_[get_cell_index(pair)] * factor, 1e-300);
  }

  // Returns the pairs with C(w,o) > 0, in order of first occurrence.
  const std::vector<Link>& get_pairs() const { return pairs_; }
  double get_word_frequency(Id word) const { return static_cast<double>(word_frequencies_[word]); }
  double get_object_frequency(Id object) const {
    return static_cast<double>(object_frequencies_[object]);
  }
  double get_pair_frequency(Link pair) const { return pair_frequencies_[get_cell_index(pair)]; }
  VocabularySize get_vocabulary_size() const {
    return {word_frequencies_.size(), object_frequencies_.size()};
  }

 private:
  std::size_t get_cell_index(Link pair) const {
    return pair.object * word_frequencies_.size() + pair.word;
  }

  std::vector<std::int32_t> word_frequencies_, object_frequencies_;
  std::vector<double> pair_frequencies_;
  std::vector<Link> pairs_;
};

}  // namespace lexsweep::word_learning
