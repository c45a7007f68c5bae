#pragma once

#include "migration/plan.hpp"
#include "results/lock.hpp"

namespace lexsweep {

// Executes `plan` for the locked results file, and returns the new file open for writing. It writes
// a temporary file, syncs it, and atomically renames it over the old file. User objects in the old
// file are copied.
//
// Throws InputError if two sources have different values for a run. `location` is as for
// check_disk_space.
ResultsFile rewrite_file(const WriteLock& lock, const MigrationPlan& plan,
                         std::string_view location);

// Checks that `required_bytes` fit on the file system of `results_path`. Throws an InputError
// prefixed with `location` if they exceed its capacity, and std::runtime_error if they exceed its
// free space.
void check_disk_space(const Path& results_path, double required_bytes, std::string_view location);

}  // namespace lexsweep
