#include <iostream>

#include "cli/commands.hpp"
#include "query/export.hpp"

namespace lexsweep {

Command make_export_command() {
  return {"export", "FILE", "Print tidy CSV: a row for each finished run and step.",
          add_selection_options, [](const ParsedArguments& arguments) {
            write_export_table(open_unsharded_file(arguments.operands.front()),
                               arguments.get_option<StringList>("measure"),
                               arguments.get_option<StringList>("at"), std::cout);
            return exit_complete;
          }};
}

}  // namespace lexsweep
