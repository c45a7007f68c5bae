#pragma once

#include "results/log.hpp"
#include "slurm/settings.hpp"
#include "study/study.hpp"

namespace lexsweep {

// Writes what `job` computes into its submission `directory`, in a format that later versions can
// read.
void record_submitted_job(const Study& job, const ModelEdit& edit, const Path& directory);

// Makes `settings` take over each submission of `results_path` in Slurm's queue whose work `job`
// includes, and wait for the others.
void coordinate_with_queued_jobs(const Study& job, const ModelEdit& edit, const Path& results_path,
                                 SlurmSettings& settings);

}  // namespace lexsweep
