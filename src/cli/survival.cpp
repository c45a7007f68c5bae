#include <iostream>

#include "cli/commands.hpp"
#include "query/survival.hpp"

namespace lexsweep {

Command make_survival_command() {
  return {"survival", "FILE",
          "Print CSV of survival curves: the share of runs still without an event.\n"
          "The events are the calls of first() in the job's formulas and claims.",
          [](options::options_description& description) {
            description.add_options()  //
                ("event", options::value<StringList>()->value_name("FORMULA"),
                 "this event instead, as in 'first(accuracy > 0.8)'; may be repeated")  //
                ("at", options::value<StringList>()->value_name("AXIS=VALUE"),
                 "only these points or seeds; may be repeated")  //
                ("skip-failed", "use the other runs of a point at which some failed");
          },
          [](const ParsedArguments& arguments) {
            write_survival_table(
                open_unsharded_file(arguments.operands.front()),
                {arguments.get_option<StringList>("event"), arguments.get_option<StringList>("at"),
                 arguments.has_option("skip-failed")},
                std::cout);
            return exit_complete;
          }};
}

}  // namespace lexsweep
