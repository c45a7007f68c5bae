#pragma once

#include <ostream>

#include "base/file.hpp"

namespace lexsweep {

// Writes CSV with the recorded costs of each point that has a finished run. It includes the
// unmerged shards of `path`.
void write_cost_table(const Path& path, std::ostream& output);

}  // namespace lexsweep
