#pragma once

#include <ostream>

#include "results/results_file.hpp"

namespace lexsweep {

struct SurvivalOptions {
  // Calls of first(), or derived measures that are one. If empty, those in the file's derived
  // measures and claims.
  StringList events;
  StringList conditions;  // as for Selection
  bool skip_failed = false;
};

// Writes the survival curve of each event at each point as CSV. A run without the event is censored
// at its last step. Throws InputError if there is no event, or one is invalid.
void write_survival_table(const ResultsFile& file, const SurvivalOptions& options,
                          std::ostream& output);

}  // namespace lexsweep
