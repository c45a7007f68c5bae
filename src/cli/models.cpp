#include <iostream>
#include <print>

#include "cli/commands.hpp"
#include "query/model_listing.hpp"

namespace lexsweep {
namespace {

// The operand is a model name or a job file. A command model has no registered name, so it needs a
// job file.
Description describe_operand(const ParsedArguments& arguments) {
  const Path operand = arguments.operands.front();
  ModelCommand empty_command;
  return (has_yaml_extension(operand) ? load_job(arguments).model
                                      : arguments.models.find_model(operand, empty_command).model)
      ->describe();
}

int execute_models_command(const ParsedArguments& arguments) {
  if (!arguments.operands.empty()) {
    const Description model = describe_operand(arguments);
    arguments.has_option("markdown") ? write_model_markdown(model, std::cout)
                                     : write_model_text(model, std::cout);
    return exit_complete;
  }
  for (const auto& model : arguments.models.get_compiled_models()) {
    const Description description = model->describe();
    std::print(std::cout, "{:<16} {}\n", description.name, description.summary);
  }
  return exit_complete;
}

}  // namespace

Command make_models_command() {
  return {"models", "[NAME]",
          "List the models, or one model's parameters and measures.\nNAME may also be a job file.",
          [](options::options_description& description) {
            description.add_options()("markdown", "print NAME's parameters and measures as tables");
          },
          execute_models_command};
}

}  // namespace lexsweep
