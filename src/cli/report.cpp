#include <unistd.h>

#include <cstdlib>

#include "base/process.hpp"
#include "base/python.hpp"
#include "cli/commands.hpp"

namespace lexsweep {
namespace {

constexpr const char* report_script = R"(
import sys
sys.path[:] = filter(None, sys.path)
try:
    from lexsweep.report.__main__ import main
except ImportError as error:
    sys.exit(f"lexsweep: the report needs the Python module '{error.name}', which {sys.executable} "
             "lacks. See docs/installing.md, or set LEXSWEEP_PYTHON to a Python that has it")
sys.exit(main())
)";

int execute_report_command(const ParsedArguments& parsed_arguments) {
  StringList argv = {
      find_python_with_modules({"xarray", "h5netcdf", "matplotlib", "scipy", "jinja2"}), "-c",
      report_script};
  argv.insert(argv.end(), parsed_arguments.operands.begin(), parsed_arguments.operands.end());
  if (const Path directory = find_package_directory(); !directory.empty()) {
    const std::string setting = prepend_to_path("PYTHONPATH", directory);
    ::setenv("PYTHONPATH", setting.substr(setting.find('=') + 1).c_str(), 1);
  }
  std::vector<char*> argv_pointers;
  for (std::string& argument : argv) argv_pointers.push_back(argument.data());
  argv_pointers.push_back(nullptr);
  ::execvp(argv_pointers.front(), argv_pointers.data());
  throw_system_error("start", argv.front());
}

}  // namespace

Command make_report_command() {
  return {"report", "FILE", "Write an HTML page of figures and tables.", {}, execute_report_command,
          {},       true};
}

}  // namespace lexsweep
