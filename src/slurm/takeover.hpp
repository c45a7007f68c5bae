#pragma once

#include "base/file.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep::slurm {

// Stops the jobs of the earlier submissions `submission_ids` of `results_path`: cancels those that
// are pending, and waits up to a minute for the running ones to commit their runs and exit.
void take_over_submissions(const Path& results_path, const StringList& submission_ids);

}  // namespace lexsweep::slurm
