#pragma once

#include "base/file.hpp"
#include "base/names.hpp"

namespace lexsweep {

// Returns the directory that contains the Python package `lexsweep`: LEXSWEEP_PACKAGES if set, or
// else the directory built or installed with this program. Returns an empty path if none exists, in
// which case Python's default search path applies.
Path find_package_directory();

// Returns the Python interpreter to run: LEXSWEEP_PYTHON if set, or else python3 from PATH, unless
// only /usr/bin/python3 can import all `modules`.
std::string find_python_with_modules(const StringList& modules);

}  // namespace lexsweep
