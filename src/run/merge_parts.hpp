#pragma once

#include "base/exit_reason.hpp"
#include "migration/plan.hpp"

namespace lexsweep {

// Merges the results files `parts` into `output`, retains the existing runs of `output`, and logs
// the status counts. `find_model` is as for plan_merge. Returns the maximum exit status over the
// parts' studies in the merged file.
ExitStatus merge_parts(const std::vector<Path>& parts, const Path& output,
                       const std::function<const Model*(const Study&)>& find_model);

}  // namespace lexsweep
