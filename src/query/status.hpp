#pragma once

#include <string>

#include "query/study_state.hpp"

namespace lexsweep {

// Returns the output of `lexsweep status`: the state, run counts, attempts, edits, failures and
// unmerged shards. The text may contain control characters.
std::string describe_status(const StudyState& state);
// Returns the output of `lexsweep status --json`, which is one line.
std::string format_status_json(const StudyState& state);

}  // namespace lexsweep
