#pragma once

#include <string>

namespace lexsweep {

extern const char* const program_version;
extern const char* const program_commit;

// Returns `program_version`, `program_commit` and the linker's build ID as one string, for the log.
const std::string& get_program_build();

std::string get_host_name();

}  // namespace lexsweep
