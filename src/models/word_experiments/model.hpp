#pragma once

#include <memory>

#include "lexsweep/model.hpp"

namespace lexsweep::word_experiments {

// Returns the word_experiments model, which simulates cross-situational experiments with a learner
// and compares its predictions with human accuracy.
std::shared_ptr<const Model> make_model();

}  // namespace lexsweep::word_experiments
