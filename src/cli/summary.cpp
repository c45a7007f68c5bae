#include "query/summary.hpp"

#include <iostream>

#include "cli/commands.hpp"

namespace lexsweep {

Command make_summary_command() {
  return {"summary", "FILE",
          "Print CSV of statistics over seeds, for each point, measure and step.\n"
          "They are n, mean, sd, the mean's 95% interval, the quartiles, and the numbers of runs "
          "that\nlack a value (missing) or that failed.",
          [](options::options_description& description) {
            add_selection_options(description);
            description.add_options()("skip-failed",
                                      "summarise the other runs of a point at which some failed");
          },
          [](const ParsedArguments& arguments) {
            write_summary_table(
                open_unsharded_file(arguments.operands.front()),
                {arguments.get_option<StringList>("measure"),
                 arguments.get_option<StringList>("at"), arguments.has_option("skip-failed")},
                std::cout);
            return exit_complete;
          }};
}

}  // namespace lexsweep
