#pragma once

#include <span>

#include "results/log.hpp"

// Messages about the provenance and repeatability entries in a results file's log.
namespace lexsweep {

// Returns a message that names the measures and the first run in `mismatches`, with advice.
// `mismatches` must not be empty.
std::string describe_mismatches(std::span<const Mismatch> mismatches);

// Formats `versions`, for example as "Python 3.11.2, numpy 1.24.2".
std::string format_versions(const Versions& versions);

// Lists the `versions` that differ from the last environment in `log`, for example "numpy, from
// 1.24.2 to 2.1.0". Returns an empty string if none differs.
std::string describe_version_changes(const Log& log, const Versions& versions);

}  // namespace lexsweep
