#include "cli/commands.hpp"
#include "run/merge_parts.hpp"

namespace lexsweep {

Command make_merge_command() {
  return {"merge", "PART...",
          "Merge shards, or other parts of one study, into one results file.\n"
          "Existing runs in the file are retained, and parts with conflicting values are "
          "rejected.\nMissing runs stay pending, and `run` can "
          "finish them.",
          [](options::options_description& description) {
            description.add_options()("output,o",
                                      options::value<std::string>()->value_name("FILE")->required(),
                                      "the results file");
          },
          [](const ParsedArguments& arguments) {
            return merge_parts({std::from_range, arguments.operands},
                               arguments.get_option("output"), [&](const Study& study) {
                                 return arguments.models.find_compiled_model(study).get();
                               });
          }};
}

}  // namespace lexsweep
