#pragma once

#include <cstdint>
#include <string_view>

#include "corpus/corpus.hpp"
#include "learners/settings.hpp"

namespace lexsweep::word_learning {

// Parameters for parsing and presenting a corpus, and for scoring the lexicon.
struct Settings : SharedSettings {
  using SharedSettings::SharedSettings;

  std::string_view corpus = file("corpus", "The situations: a table, blocks, or a list of trials");
  std::string_view gold = file("gold", "The right links; without it, scores are NaN");
  CorpusFormat corpus_format =
      choice<CorpusFormat>("corpus_format", {"auto", "table", "blocks", "trials"},
                           "The corpus's form; auto refuses a file that could be either of two");
  std::string_view utterance_column =
      text("utterance_column", "utterance",
           "The table column that holds the words: its name, or its number if there is no header");
  std::string_view scene_column =
      text("scene_column", "scene", "The table column that holds the objects, likewise");
  bool case_sensitive = flag("case_sensitive", false, "Whether Sip and sip are different words");
  std::int64_t repetitions =
      integer("repetitions", 1, {1, 1e6}, "Passes over the corpus, each with fresh noise");
  bool shuffle = flag("shuffle", false, "Show each pass in a new random order");
  std::int64_t curve_points =
      integer("curve_points", 1000, {1, 1e7}, "Most situations at which f_score_curve is computed");

  double threshold =
      real("threshold", 0.8, {0, 1}, "Keep links that score above this share of the best score");
};

}  // namespace lexsweep::word_learning
