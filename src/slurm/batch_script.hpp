#pragma once

#include <string>

#include "base/file.hpp"
#include "slurm/settings.hpp"

namespace lexsweep {

// Returns the template slurm/run.sbatch with the settings `slurm` substituted. `snapshot_directory`
// is the absolute path of the directory that contains the program and its libraries. `arguments`
// are the script's arguments: JOB RESULTS [OPTION...].
std::string render_batch_script(const SlurmSettings& slurm, const Path& snapshot_directory,
                                const StringList& arguments);

}  // namespace lexsweep
