#pragma once

#include "lexsweep/model.hpp"
#include "models/word_experiments/settings.hpp"
#include "models/word_experiments/tables.hpp"

namespace lexsweep::word_experiments {

// Trains and tests simulated participants on `condition`. Writes each item's mean probability of a
// correct response to `predictions[item.row]`, which must be 0 on entry. In `replay`, also prints
// the mean strengths.
void predict_items(Run& run, const Settings& settings, const Condition& condition,
                   std::span<double> predictions);

}  // namespace lexsweep::word_experiments
