#pragma once

#include <functional>

#include "study/result_batch.hpp"
#include "study/study.hpp"

namespace lexsweep {

// Returns true if each run of `study` stores a Trial, as the runs of a search do.
bool has_stored_trials(const Study& study);

// Writes each run's trial into the parameter and run_seed arrays of `batch`. Does nothing if
// `trials` is empty.
void store_trials(const Study& study, const Trials& trials, ResultBatch& batch);

// Reconstructs the trial that store_trials wrote for the run at `cell`. `read_value` returns that
// run's value in the array `array_name`.
Trial load_trial(const Study& study, Index cell,
                 const std::function<double(std::string_view array_name)>& read_value);

}  // namespace lexsweep
