#pragma once

#include "study/study.hpp"

namespace lexsweep {

// Returns the names of the model files and input files that both studies record, but with different
// contents.
StringList find_changed_files(const Study& first, const Study& second);

}  // namespace lexsweep
