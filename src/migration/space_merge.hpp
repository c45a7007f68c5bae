#pragma once

#include "study/study.hpp"

namespace lexsweep {

// Returns the smallest space that contains every run of `file` and `job`. With `has_precision`, the
// job's seeds are only an upper bound, and do not count towards max_runs. Throws an InputError that
// names the difference if the spaces cannot be merged.
Space merge_spaces(const Space& file, const Space& job, bool has_precision);

// Returns `space`, with each parameter of `defaults` that it lacks fixed at its default value.
Space add_missing_parameters(Space space, const std::vector<Setting>& defaults);

}  // namespace lexsweep
