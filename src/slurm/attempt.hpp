#pragma once

#include <functional>

#include "base/exit_reason.hpp"
#include "base/file.hpp"
#include "base/names.hpp"
#include "base/range.hpp"

namespace lexsweep::slurm {

struct AttemptOptions {
  Path script;           // the batch script, which is resubmitted as a successor
  StringList arguments;  // the script's arguments: JOB RESULTS [OPTION...]
  // Returns a count for a results file that increases when an attempt makes progress.
  std::function<Index(const Path&)> measure_progress;
};

// Implements the batch script: launches `lexsweep run` once, and then ends the study or schedules
// another attempt. The last log line states the decision and its reason. Returns the job's exit
// status.
ExitStatus run_attempt(const AttemptOptions& options);

}  // namespace lexsweep::slurm
