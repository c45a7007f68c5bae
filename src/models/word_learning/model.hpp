#pragma once

#include <memory>

#include "lexsweep/model.hpp"

namespace lexsweep::word_learning {

// Returns the parameters of Settings, followed by those of each learner.
std::vector<Parameter> get_all_parameters();

// Returns the word_learning model, which trains one learner on a corpus and scores its lexicon.
std::shared_ptr<const Model> make_model();

}  // namespace lexsweep::word_learning
