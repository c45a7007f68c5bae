
#include <atomic>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/positional_options.hpp>
#include <cstdlib>
#include <format>
#include <fstream>
#include <iostream>

#include "base/clock.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "base/version.hpp"
#include "cli/commands.hpp"
#include "engine/child_process_backend.hpp"
#include "engine/worker_pool.hpp"
#include "external/program_snapshot.hpp"
#include "transport/cluster.hpp"
#include "transport/launch.hpp"
#include "transport/watchdog.hpp"
#include "transport/worker.hpp"

namespace lexsweep {
namespace {

std::string format_overview(const std::vector<Command>& commands) {
  std::string text = "Runs parameter sweeps of word-learning models.\n\nCommands:\n";
  for (const Command& command : commands) {
    text += std::format("  {:<18}{}\n", command.name + " " + command.operands,
                        command.summary.substr(0, command.summary.find('\n')));
  }
  return text +
         "\n'lexsweep COMMAND --help' lists a command's options.\n"
         "Exit status: 0 complete, 1 a run or the system failed, 2 bad input, 75 stopped and "
         "resumable.\n";
}

int invoke_command(const Command& command, const StringList& arguments, ModelRegistry& models) {
  options::options_description visible_options("Options", 100), all_options;
  if (command.add_options) command.add_options(visible_options);
  visible_options.add_options()("help,h", "show this help");
  all_options.add(visible_options).add_options()("operand", options::value<StringList>());
  if (command.add_internal_options) command.add_internal_options(all_options);
  options::positional_options_description positional;
  positional.add("operand", -1);

  // Disable prefix matching, since a new option could make an abbreviation ambiguous.
  namespace style = options::command_line_style;
  options::variables_map option_values;
  store(options::command_line_parser(arguments)
            .options(all_options)
            .positional(positional)
            .style(style::default_style & ~style::allow_guessing)
            .run(),
        option_values);
  const std::string usage =
      std::format("lexsweep {} {} [OPTION...]", command.name, command.operands);
  if (option_values.contains("help")) {
    std::cout << "Usage: " << usage << "\n\n" << command.summary << "\n\n" << visible_options;
    return exit_complete;
  }
  notify(option_values);

  ParsedArguments parsed_arguments = {option_values, {}, models};
  parsed_arguments.operands = parsed_arguments.get_option<StringList>("operand");
  const std::string& operand_pattern = command.operands;
  const std::size_t min_count = operand_pattern.empty() || operand_pattern.starts_with('[') ? 0 : 1;
  const std::size_t max_count = operand_pattern.empty() ? 0
                                : operand_pattern.ends_with("...")
                                    ? parsed_arguments.operands.size()
                                    : 1;
  if (parsed_arguments.operands.size() < min_count)
    throw InputError(operand_pattern + " is missing; usage: " + usage);
  if (parsed_arguments.operands.size() > max_count) {
    throw InputError(
        std::format("unexpected '{}'; usage: {}", parsed_arguments.operands[max_count], usage));
  }
  return command.run(parsed_arguments);
}

int dispatch_command(const StringList& arguments, ModelRegistry& models,
                     RunEnvironment* environment) {
  std::vector<Command> commands = {make_run_command(environment), make_plan_command(),
                                   make_status_command(),         make_summary_command(),
                                   make_claims_command(),         make_survival_command(),
                                   make_best_command(),           make_export_command(),
                                   make_report_command(),         make_models_command(),
                                   make_replay_command(),         make_submit_command(),
                                   make_merge_command(),          make_verify_command(environment),
                                   make_extract_command(),        make_talk_command()};
  if (arguments.empty()) {
    std::cerr << format_overview(commands);
    return exit_bad_input;
  }
  const std::string& command_name = arguments.front();
  if (command_name == "--help" || command_name == "-h" || command_name == "help") {
    std::cout << format_overview(commands);
    return exit_complete;
  }
  if (command_name == "--version") {
    std::cout << "lexsweep " << program_version << " (" << program_commit << ")\n";
    return exit_complete;
  }
  if (command_name == "attempt") commands.push_back(make_attempt_command());
  if (command_name == "serve") commands.push_back(make_serve_command());
  const Command& command = commands[get_name_index(command_name, get_names(commands), "command")];
  const StringList command_arguments(arguments.begin() + 1, arguments.end());
  return command.has_custom_parser ? command.run({{}, command_arguments, models})
                                   : invoke_command(command, command_arguments, models);
}

// Calls `action`. If it throws, logs the error and returns its ExitReason; otherwise returns
// nullopt.
std::optional<ExitReason> catch_exit_reason(const std::function<void()>& action) {
  const auto report_error = [](std::string_view text, ExitReason exit_reason,
                               const EventFields& fields = {}) {
    log_event(EventKind::error, text, fields);
    return exit_reason;
  };
  // Slurm's stop signal can kill a model command during startup, which raises an InputError.
  const auto classify_input_error = [] {
    return get_stop_signal() != 0 ? ExitReason::stopped : ExitReason::bad_input;
  };
  try {
    action();
    return std::nullopt;
  } catch (const BusyError& error) {
    return report_error(error.what(), ExitReason::busy);
  } catch (const LineError& error) {
    return report_error(error.what(), classify_input_error(),
                        {{"file", error.file},
                         {"line", static_cast<std::int64_t>(error.line)},
                         {"cause", error.cause}});
  } catch (const InputError& error) {
    return report_error(error.what(), classify_input_error());
  } catch (const options::unknown_option& error) {
    return report_error(error.what(), ExitReason::bad_input,
                        {{"unknown_option", error.get_option_name()}});
  } catch (const options::error& error) {
    return report_error(error.what(), ExitReason::bad_input);
  } catch (const std::bad_alloc&) {
    return report_error("out of memory. 'lexsweep plan' gives the memory that a job needs",
                        ExitReason::system_failed);
  } catch (const std::exception& error) {
    return report_error(error.what(), ExitReason::system_failed);
  }
}

// Writes `exit_reason` to LEXSWEEP_EXIT_FILE, if set, for `lexsweep attempt`. Returns the exit
// status.
int record_exit_reason(ExitReason exit_reason) {
  const std::string path = get_environment_variable("LEXSWEEP_EXIT_FILE");
  if (!path.empty()) std::ofstream(path) << static_cast<int>(exit_reason) << '\n';
  return to_exit_status(exit_reason);
}

// Only rank 0 parses the command line and the job, so that each error is reported once.
int run_on_ranks(const StringList& arguments, ModelRegistry& models) {
  install_stop_handlers();
  configure_allocator();
  constexpr Seconds grace_period = 20s;
  std::atomic<int> status = -1;
  std::optional<Watchdog> watchdog;
  if (is_first_task()) {
    watchdog.emplace(grace_period, [&] {
      if (status < 0)
        log_failure(
            "Stopped early: shutdown timed out after 20 s. Run the same command to "
            "resume.");
      std::_Exit(status < 0 ? record_exit_reason(ExitReason::stopped) : status.load());
    });
  }
  std::unique_ptr<Communicator> communicator;
  try {
    communicator = make_communicator();
  } catch (const InputError&) {
    return is_first_task() ? record_exit_reason(*catch_exit_reason([] { throw; })) : exit_complete;
  }
  if (communicator->get_rank() > 0) {
    serve_master(*communicator,
                 [&](SweepSettings& settings) { return models.find_unchanged_model(settings); });
    return exit_complete;
  }

  Cluster cluster(*communicator);
  RunEnvironment environment = {cluster, *watchdog};
  const auto error = catch_exit_reason([&] { dispatch_command(arguments, models, &environment); });
  status = record_exit_reason(error.value_or(environment.exit_reason));
  if (!cluster.is_responsive()) {
    log_warning(
        "Some ranks no longer respond, so the MPI job is aborted. Every result is stored; end the "
        "launcher if it keeps waiting for them.");
    communicator->abort_job(status);
  }
  watchdog->set_deadline(now());  // MPI_Finalize blocks until every rank calls it
  return status;
}

}  // namespace

int run_program(int argc, char** argv, ModelRegistry& models) {
  const StringList arguments(argv + 1, argv + argc);
  int status = exit_complete;
  const auto error = catch_exit_reason([&] {
    if (arguments == StringList{isolated_worker_option}) {
      configure_allocator();
      return serve_parent(
          [&](SweepSettings& settings) { return models.find_unchanged_model(settings); });
    }
    if (models.has_user_models()) snapshot_user_libraries(argv);
    const bool uses_ranks = argc > 1 && find_name_index(arguments.front(), {"run", "verify"});
    status =
        uses_ranks ? run_on_ranks(arguments, models) : dispatch_command(arguments, models, nullptr);
  });
  if (error) status = to_exit_status(*error);
  std::cout.flush();
  if (WorkerPool::has_detached_thread()) std::_Exit(status);
  return status;
}

}  // namespace lexsweep
