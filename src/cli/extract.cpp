#include <iostream>

#include "base/log.hpp"
#include "cli/commands.hpp"
#include "query/extract.hpp"

namespace lexsweep {

Command make_extract_command() {
  return {"extract", "FILE",
          "Write the inputs, the model's sources and a job that reproduces the file.\n"
          "It writes only inside the directory, and executes no code.",
          [](options::options_description& description) {
            description.add_options()(
                "output,o", options::value<std::string>()->value_name("DIRECTORY")->required(),
                "a new or empty directory");
          },
          [](const ParsedArguments& arguments) {
            for (const Path& path : extract_files(open_unsharded_file(arguments.operands.front()),
                                                  arguments.get_option("output")))
              std::cout << escape_control_characters(path.string()) << '\n';
            return exit_complete;
          }};
}

}  // namespace lexsweep
