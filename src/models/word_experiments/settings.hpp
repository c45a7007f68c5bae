#pragma once

#include "learners/settings.hpp"

namespace lexsweep::word_experiments {

struct Settings : word_learning::SharedSettings {
  using SharedSettings::SharedSettings;

  std::string_view training = file("training", "The table of trials");
  std::string_view tests = file("tests", "The table of test items");
  std::int64_t participants =
      integer("participants", 500, {1, 1e6},
              "Simulated participants in each condition, if the learner or the noise is random");
  std::int64_t held_out =
      integer("held_out", 0, {0, 1e6}, "The fold that only held_out_loss is about; 0 for none");
};

}  // namespace lexsweep::word_experiments
