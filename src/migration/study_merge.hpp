#pragma once

#include "study/study.hpp"

namespace lexsweep {

// Returns the smallest study that contains both `file` and `job`. If an input or model file
// differs, the result has the job's version. Throws an InputError that names the difference if the
// studies cannot be merged.
Study merge_studies(const Study& file, Study job);

// Returns the measures of `job` for which the runs of `file` must be repeated. With a dynamic
// schema a run may omit any measure, so only those known to have been added count.
StringList find_missing_measures(const Study& file, const Study& job);

}  // namespace lexsweep
