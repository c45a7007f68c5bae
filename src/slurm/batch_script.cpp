#include "slurm/batch_script.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <format>

#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

using boost::algorithm::replace_all_copy;

constexpr std::string_view script_template =
#include "run_sbatch.inc"
    ;

std::string quote_for_shell(const std::string& text) {
  return std::format("'{}'", replace_all_copy(text, "'", "'\\''"));
}

// Formats `argument` as an #SBATCH line. sbatch parses these lines without a shell, and supports
// quotes and backslash escapes.
std::string format_directive(const std::string& argument) {
  if (argument.find_first_of(" \t\"'\\#") == std::string::npos)
    return std::format("#SBATCH {}\n", argument);
  const std::size_t value_offset = argument.find('=') + 1;
  return std::format("#SBATCH {}\"{}\"\n", argument.substr(0, value_offset),
                     replace_all_copy(replace_all_copy(argument.substr(value_offset), "\\", "\\\\"),
                                      "\"", "\\\""));
}

}  // namespace

std::string render_batch_script(const SlurmSettings& slurm, const Path& snapshot_directory,
                                const StringList& arguments) {
  const StringList common_arguments = slurm.get_arguments(SlurmSettings::OptionScope::every_job);
  std::string settings;
  for (const std::string& argument : common_arguments) settings += format_directive(argument);
  for (const std::string& argument :
       slurm.get_arguments(SlurmSettings::OptionScope::first_job_only)) {
    settings += std::format("# For the first job only: {}\n", argument);
  }
  settings += '\n';
  for (const std::string& line : slurm.setup_commands) settings += line + '\n';
  settings += std::format(
      "LEXSWEEP={}\nexport LEXSWEEP_LAUNCHER={}\nexport LEXSWEEP_SUPERSEDES={}\n"
      "export LD_LIBRARY_PATH={}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}\n"
      "# A successor gets these on its command line, where they override SBATCH_ variables.\n"
      "export LEXSWEEP_SBATCH={}\nset --",
      quote_for_shell(snapshot_directory / "lexsweep"), quote_for_shell(slurm.launcher),
      quote_for_shell(join(slurm.superseded_ids, " ")),
      quote_for_shell(snapshot_directory / "libraries"),
      quote_for_shell(join(common_arguments, "\n")));
  for (const std::string& argument : arguments) settings += ' ' + quote_for_shell(argument);
  settings += '\n';
  std::string script(script_template);
  const std::size_t begin = script.find("#\n#   sbatch");
  constexpr std::string_view marker = "# SETTINGS\n";
  return script.replace(begin, script.find(marker) + marker.size() - begin, settings);
}

}  // namespace lexsweep
