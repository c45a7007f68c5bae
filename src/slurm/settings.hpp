#pragma once

#include <map>

#include "base/names.hpp"

namespace lexsweep {

struct SlurmSettings {
  // Maps sbatch long option names to values. An empty value denotes an option without an argument.
  std::map<std::string, std::string> options;
  StringList setup_commands;  // shell commands that the batch script runs first
  StringList superseded_ids;  // the earlier submissions that this one takes over
  std::string launcher = "srun --mpi=pmix";

  // Validates `text` and stores it in sbatch syntax as the value of the option `name`. Throws
  // InputError.
  void set_option(const std::string& name, const std::string& text);

  // Some options, such as --hold and --wait, apply only to the first job, because they would block
  // a successor.
  enum class OptionScope { first_job_only, every_job };
  // Returns the options in `scope` as command-line arguments, such as --time=01:00:00.
  StringList get_arguments(OptionScope scope) const;
};

// Returns the canonical sbatch spelling of the long option `name`, without leading dashes. Throws
// InputError if `name` is malformed.
std::string normalize_sbatch_option(std::string_view name);

}  // namespace lexsweep
