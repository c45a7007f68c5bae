#pragma once

#include "study/study.hpp"

namespace lexsweep {

// Errors for a file and a job whose studies cannot be merged.

// Throws InputError: "`subject` is `file_value` in the file, but `job_value` in the job".
[[noreturn]] void throw_difference_error(std::string_view subject, std::string_view file_value,
                                         std::string_view job_value);

// Throws InputError unless `name` has the same formula in `file` and `job`, or is in neither. The
// comparison ignores spaces.
void check_same_formula(const std::string& name, const std::vector<DerivedVariable>& file,
                        const std::vector<DerivedVariable>& job);

}  // namespace lexsweep
