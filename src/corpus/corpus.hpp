#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "corpus/situations.hpp"
#include "corpus/tokens.hpp"
#include "corpus/vocabulary.hpp"

namespace lexsweep::word_learning {

struct Corpus {
  Vocabulary words, objects;
  Situations situations;
  std::string unused_columns{};  // comma-separated header names
  // The number of NA, N/A and NaN tokens that were skipped.
  std::size_t padding_count = 0;

  VocabularySize get_vocabulary_size() const { return {words.size(), objects.size()}; }
};

enum class CorpusFormat { automatic, table, blocks, trials };

// Options for parsing a corpus. Each column is specified by its name or, in a table without a
// header, by its 1-based number.
struct ReadOptions {
  CorpusFormat format = CorpusFormat::automatic;
  std::string_view utterance_column = "utterance", scene_column = "scene";
  bool keep_case = false;
};

// Parses `contents` as a corpus. Throws InputError with `file` and the line number if the input is
// malformed or its format is ambiguous.
Corpus read_corpus(std::string_view file, std::string_view contents,
                   const ReadOptions& options = {});

// The reference lexicon for scoring. `link_count` includes links whose word or object is not in the
// corpus; `learnable_links` excludes them.
struct Gold {
  Gold() = default;
  Gold(std::vector<Link> links, std::size_t total_link_count);

  bool contains(Link link) const {
    if (link.word + 1 >= word_offsets_.size()) return false;
    for (std::size_t index = word_offsets_[link.word]; index < word_offsets_[link.word + 1];
         ++index) {
      if (learnable_links[index].object == link.object) return true;
    }
    return false;
  }

  std::vector<Link> learnable_links;  // sorted
  std::size_t link_count = 0;
  std::string warning;  // lists the unused columns; empty if there are none

 private:
  std::vector<std::size_t> word_offsets_;  // index of each word's first learnable link
};

// Parses `contents` as a gold lexicon, using the IDs of `corpus`. Throws InputError with `file` and
// the line number if the input is malformed or ambiguous, or has no learnable link.
Gold read_gold(std::string_view file, std::string_view contents, const Corpus& corpus,
               const ReadOptions& options = {});

// Returns true if `file` ends in .csv or .tsv, ignoring case.
bool has_table_extension(std::string_view file);

}  // namespace lexsweep::word_learning
