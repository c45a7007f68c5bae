#include "base/python.hpp"

#include "base/process.hpp"

// The installation prefix, which lexsweepConfig.cmake defines in a user's program. Undefined in
// other programs.
extern "C" [[gnu::weak]] const char* const lexsweep_installed_prefix;

namespace lexsweep {

Path find_package_directory() {
  if (const Path configured_directory = get_environment_variable("LEXSWEEP_PACKAGES");
      !configured_directory.empty())
    return absolute(configured_directory);
  std::error_code ignored_error;
  const Path executable_directory =
      std::filesystem::read_symlink("/proc/self/exe", ignored_error).parent_path();
  const Path install_subdirectory = "lib/python3/dist-packages";
  const Path prefix = &lexsweep_installed_prefix != nullptr ? lexsweep_installed_prefix
                                                            : executable_directory.parent_path();
  for (const Path& directory : {executable_directory / "python", prefix / install_subdirectory}) {
    if (exists(directory / "lexsweep" / "worker" / "__main__.py", ignored_error)) return directory;
  }
  return {};
}

std::string find_python_with_modules(const StringList& modules) {
  if (std::string configured_python = get_environment_variable("LEXSWEEP_PYTHON");
      !configured_python.empty())
    return configured_python;
  for (const char* python : {"python3", "/usr/bin/python3"}) try {
      StringList probe_command = {
          python, "-c",
          "import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"};
      probe_command.insert(probe_command.end(), modules.begin(), modules.end());
      capture_output(probe_command, 60s);
      return python;
    } catch (const std::runtime_error&) {
      continue;
    }
  return "python3";  // its ImportError will name the missing module
}

}  // namespace lexsweep
