#pragma once

#include <vector>

#include "results/results_file.hpp"

namespace lexsweep {

// Writes the inputs, model sources, versions and job of `file` into `directory`, and logs a warning
// for anything that `file` does not store. Returns the written paths. Throws InputError unless
// `directory` is new or empty.
std::vector<Path> extract_files(const ResultsFile& file, const Path& directory);

}  // namespace lexsweep
