#pragma once

#include <ostream>

#include "results/results_file.hpp"

namespace lexsweep {

// Writes the stored answer of each search in `file` as CSV, with the measure means over its fresh
// seeds. Throws InputError if `file` has no search.
void write_best_table(const ResultsFile& file, std::ostream& output);

}  // namespace lexsweep
