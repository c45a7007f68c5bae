#include "query/status.hpp"

#include <unistd.h>

#include <iostream>
#include <thread>

#include "base/log.hpp"
#include "cli/commands.hpp"
#include "query/cost_report.hpp"

namespace lexsweep {
namespace {

void add_status_options(options::options_description& description) {
  description.add_options()                                                //
      ("watch", "refresh until the study is no longer running or queued")  //
      ("json", "print one line of JSON")                                   //
      ("costs", "print CSV of each point's run count, time and memory");
}

int execute_status_command(const ParsedArguments& arguments) {
  const Path path = resolve_symlinks(arguments.operands.front());
  const bool is_watching = arguments.has_option("watch"), is_json = arguments.has_option("json");
  if (arguments.has_option("costs")) {
    if (is_watching || is_json)
      throw InputError("--costs cannot be combined with --watch or --json");
    write_cost_table(path, std::cout);
    return exit_complete;
  }
  constexpr const char* clear_screen_sequence = "\033[H\033[2J";
  for (bool is_first = true;; is_first = false) {
    const StudyState state(path);
    if (is_watching && !is_json)
      std::cout << (::isatty(STDOUT_FILENO) != 0 ? clear_screen_sequence : is_first ? "" : "\n");
    std::cout << (is_json ? format_status_json(state)
                          : escape_control_characters(describe_status(state)))
              << std::flush;
    const bool is_queued = state.kind == StudyState::Kind::queued;
    if (!is_watching || !std::cout || !(is_queued || state.kind == StudyState::Kind::running))
      return exit_complete;
    std::this_thread::sleep_for(is_queued ? 10s : 2s);  // a queued study needs a query to Slurm
  }
}

}  // namespace

Command make_status_command() {
  return {"status", "FILE", "Show a study's state, run counts and time left. Works during a run.",
          add_status_options, execute_status_command};
}

}  // namespace lexsweep
