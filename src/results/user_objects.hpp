#pragma once

#include "results/results_file.hpp"

// User objects: the attributes, datasets and groups that a user has added to a results file, for
// example with h5py, xarray or R.
namespace lexsweep {

// Throws InputError if rewriting `file` for `study` would lose a user object, such as a dataset
// along a dimension that would change, or an object whose name `study` requires.
void check_user_objects(const ResultsFile& file, const Study& study);

// Copies the user objects of `file` into the results file at `temporary_file`.
void copy_user_objects(const ResultsFile& file, const Path& temporary_file);

}  // namespace lexsweep
