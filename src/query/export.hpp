#pragma once

#include <ostream>

#include "results/results_file.hpp"

namespace lexsweep {

// Writes `file` as tidy CSV, with a row for each finished run, step and label. `measures` and
// `conditions` are as for Selection.
void write_export_table(const ResultsFile& file, const StringList& measures,
                        const StringList& conditions, std::ostream& output);

}  // namespace lexsweep
