#include <format>
#include <iostream>

#include "cli/commands.hpp"
#include "query/replay.hpp"

namespace lexsweep {
namespace {

// Looks up only compiled models, so that opening a results file never executes a command.
std::shared_ptr<const Model> find_compiled_model(const Study& study, const ModelRegistry& models) {
  if (auto model = models.find_compiled_model(study)) return model;
  throw InputError(
      std::format("this program has no version {} of the model '{}'. Replay a C++ model with the "
                  "program that made "
                  "the file; a model that is a command cannot be replayed",
                  study.model_version, study.model));
}

int execute_replay_command(const ParsedArguments& arguments) {
  const ResultsFile file = open_unsharded_file(arguments.operands.front());
  ReplayOptions replay_options = {arguments.get_option<StringList>("at")};
  for (const std::string& seeds : arguments.get_option<StringList>("seed"))
    replay_options.conditions.push_back("seed=" + seeds);
  if (arguments.has_option("show")) replay_options.table = arguments.get_option("show");
  replay_runs(file, find_compiled_model(file.get_study(), arguments.models), replay_options,
              std::cout);
  return exit_complete;
}

}  // namespace

Command make_replay_command() {
  return {"replay", "FILE",
          "Repeat runs, confirm them against the file, and print what they learnt.",
          [](options::options_description& description) {
            description.add_options()  //
                ("seed", options::value<StringList>()->value_name("S")->required(),
                 "a seed, or several: 1,4 or 1-10 or all")  //
                ("at", options::value<StringList>()->value_name("AXIS=VALUE"),
                 "only these points, or what was learnt by this step, as in generation=5; may be "
                 "repeated")  //
                ("show", options::value<std::string>()->value_name("TABLE"),
                 "print TABLE instead of the lexicon; the language game has 'names'");
          },
          execute_replay_command};
}

}  // namespace lexsweep
