#pragma once

#include "corpus/corpus.hpp"
#include "lexsweep/model.hpp"
#include "models/word_learning/settings.hpp"

namespace lexsweep::word_learning {

struct CorpusAndGold {
  const Corpus* corpus = nullptr;
  const Gold* gold = nullptr;  // null if the parameter `gold` is unset
};

// Trains the learner selected by `settings` on `inputs.corpus`, and records the requested measures
// in `run`.
void run_experiment(Run& run, const Settings& settings, CorpusAndGold inputs);

}  // namespace lexsweep::word_learning
