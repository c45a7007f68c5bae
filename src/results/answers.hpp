#pragma once

#include <set>

#include "results/results_file.hpp"

namespace lexsweep {

// Reads the trial of the run at `source_cell` of `file`, keyed by the point of `cell` in `study`.
// Returns an empty map if the run has not ended, or if either study stores no trials.
Trials read_trial(const ResultsFile& file, Index source_cell, const Study& study, Index cell);

// Returns the stored answers of `file`, by search index. For a file without answer records
// (lexsweep 0.3), reconstructs them from the settings that were evaluated on fresh seeds.
SearchAnswers read_answers(const ResultsFile& file);

// Returns the points of `file` with at least one ended run that evaluates an answer on fresh seeds.
std::set<Index> find_check_points(const ResultsFile& file);

}  // namespace lexsweep
