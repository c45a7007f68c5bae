#include "query/best.hpp"

#include <iostream>

#include "cli/commands.hpp"

namespace lexsweep {

Command make_best_command() {
  return {"best", "FILE",
          "Print CSV of search results: a row for each point of the sweep.\n"
          "The measures are means of final values at that setting, on seeds that the search did "
          "not use.",
          nullptr, [](const ParsedArguments& arguments) {
            write_best_table(open_unsharded_file(arguments.operands.front()), std::cout);
            return exit_complete;
          }};
}

}  // namespace lexsweep
