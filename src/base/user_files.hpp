#pragma once

#include <sys/types.h>

#include <vector>

#include "base/file.hpp"

// Distinguishes user files from installed software. User files are editable, so they are recorded
// and snapshotted; installed files are not.
namespace lexsweep {

// Returns whether `file` is in a system or package-manager directory, or is owned by root while the
// effective user is not root.
bool is_installed(const Path& file);

// Returns the shared libraries loaded by the process `pid`, excluding installed and MPI libraries.
std::vector<Path> list_user_libraries(pid_t pid);

// Returns `library` and the links to it in the same directory that have a shorter version suffix,
// such as libm.so.1 for libm.so.1.2.
std::vector<Path> list_library_paths(const Path& library);

// Creates a temporary directory with mode 0700 on a file system that permits execution, and returns
// its path. Throws std::system_error.
Path create_temporary_directory();

}  // namespace lexsweep
