#pragma once

#include <cstdint>
#include <string_view>

#include "lexsweep/parameters.hpp"

namespace lexsweep::word_learning {

// Parameters shared by the learners in word_learning and word_experiments. Each learner declares
// its specific parameters in its `Settings` struct.
struct SharedSettings : Parameters {
  using Parameters::Parameters;

  // add_learner_parameters() converts this parameter to a choice among the registered names.
  std::string_view learner = text("learner", "incremental", "Who learns");
  double speech_noise =
      real("speech_noise", 0, {0, 1}, "Chance that a word is heard as another one");
  double object_noise =
      real("object_noise", 0, {0, 1}, "Chance that an object is seen as another one");

  double alpha = usually({0, 12}, real("alpha", 7, {0, 1e6}, "Cost of a link in the log prior"));
  double gamma = usually(
      {0.01, 1}, real("gamma", 0.1, {0, 1}, "Chance that a word refers to an intended object"));
  double kappa = usually(
      {0.001, 1, true},
      real("kappa", 0.01, {1e-9, 1}, "Weight of a linked word when it is used without referring"));
  std::int64_t vocabulary_size = integer("vocabulary_size", 0, {0, 1e9},
                                         "Word types in the language; 0 for those of the input");
};

}  // namespace lexsweep::word_learning
