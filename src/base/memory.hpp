#pragma once

#include <sys/types.h>

#include "base/range.hpp"

namespace lexsweep {

// Returns the resident memory of this process in bytes.
Index read_resident_bytes();

struct MemoryUsage {
  Index resident_bytes = 0, peak_bytes = 0;
};
// Returns the total memory of the process `pid` and its descendants, and resets their peaks to
// their resident sizes. A process that has exited counts as 0.
MemoryUsage take_memory_usage(pid_t pid);

}  // namespace lexsweep
