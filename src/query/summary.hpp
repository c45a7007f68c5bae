#pragma once

#include <ostream>

#include "results/results_file.hpp"

namespace lexsweep {

struct SummaryOptions {
  // As for Selection.
  StringList measures, conditions;
  // If true, a point with failed runs gets statistics over its other runs. Otherwise its statistics
  // are empty.
  bool skip_failed = false;
};

// Writes statistics over seeds as CSV, with a row for each point, measure, step and label.
void write_summary_table(const ResultsFile& file, const SummaryOptions& options,
                         std::ostream& output);

}  // namespace lexsweep
