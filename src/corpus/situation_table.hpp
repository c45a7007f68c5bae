#pragma once

#include "corpus/corpus.hpp"
#include "lexsweep/text.hpp"

// Parsing and validation shared by corpus tables and the training tables of experiments.
namespace lexsweep::word_learning {

// Parses a table with the utterance and scene columns named in `options`. If either is absent, it
// is built by joining numbered columns such as word1, word2 or image1, image2. Throws InputError
// with `header_description` if no header matches.
Table read_situation_table(std::string_view file, std::string_view contents,
                           const ReadOptions& options, std::string_view header_description);

// Throws InputError if every utterance or every scene of `corpus` has at most one token, and those
// tokens appear to be lists with a separator other than a space.
void check_separators(std::string_view file, const Corpus& corpus);

}  // namespace lexsweep::word_learning
