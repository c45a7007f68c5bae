#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <boost/program_options/variables_map.hpp>
#include <functional>
#include <string>
#include <vector>

#include "base/exit_reason.hpp"
#include "external/model_registry.hpp"

namespace lexsweep {

namespace options = boost::program_options;

// The parsed options and operands of a command, and the model registry.
struct ParsedArguments {
  const options::variables_map& option_values;
  std::vector<std::string> operands;
  ModelRegistry& models;

  bool has_option(const char* option) const { return option_values.contains(option); }
  // Returns the value of `option`, or T{} if it is absent.
  template <class T = std::string>
  T get_option(const char* option) const {
    return has_option(option) ? option_values[option].as<T>() : T{};
  }
};

// A subcommand of the lexsweep program.
struct Command {
  std::string name;
  // The operand pattern in the usage line: "" for none, "JOB", "[NAME]" or "PART...".
  std::string operands;
  std::string summary;
  std::function<void(options::options_description&)> add_options;
  std::function<int(const ParsedArguments&)> run;
  // Adds options that only lexsweep itself passes. They are hidden from --help.
  std::function<void(options::options_description&)> add_internal_options{};
  // If true, option parsing is skipped, and all arguments are passed as operands.
  bool has_custom_parser = false;
};

// Parses the command line, runs the command, reports errors, and returns the exit status.
int run_program(int argc, char** argv, ModelRegistry& models);

}  // namespace lexsweep
