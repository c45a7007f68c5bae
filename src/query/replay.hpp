#pragma once

#include <optional>
#include <ostream>

#include "results/results_file.hpp"

namespace lexsweep {

struct ReplayOptions {
  StringList conditions;  // as for Selection
  // The name of an entry of Description::tables, to write instead of the lexicon.
  std::optional<std::string> table{};
};

// Repeats the selected runs of `file` with `model`, and writes each run's lexicon or
// `options.table` as CSV. Throws std::runtime_error if a run fails, or differs from its stored
// values.
void replay_runs(const ResultsFile& file, std::shared_ptr<const Model> model,
                 const ReplayOptions& options, std::ostream& output);

}  // namespace lexsweep
