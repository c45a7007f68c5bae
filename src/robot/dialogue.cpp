#include "robot/dialogue.hpp"

#include <csignal>
#include <format>
#include <iostream>
#include <print>

#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"
#include "robot/requests.hpp"
#include "robot/save_file.hpp"

namespace lexsweep {
namespace {

using Json = nlohmann::json;
using word_learning::Robot;

volatile std::sig_atomic_t was_interrupted = 0;

// The handlers omit SA_RESTART, so a signal interrupts the blocking read and the dialogue returns
// normally, which lets --save run.
void install_interrupt_handlers() {
  struct sigaction action = {};
  action.sa_handler = [](int /*signal*/) { was_interrupted = 1; };
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE})
    ::sigaction(signal_number, &action, nullptr);
}

void print_lexicon(const Json& links) {
  if (links.empty()) std::cout << "(the robot knows no words yet)\n";
  for (const Json& link : links) {
    std::print(std::cout, "  {:<14} {:<14} evidence {:5.1f}{}\n", get_text_field(link, "word"),
               get_text_field(link, "object"), link["evidence"].get<double>(),
               link["in_lexicon"].get<bool>() ? "" : "  (a guess)");
  }
}

void print_text_reply(const Json& reply) {
  for (const char* key : {"loaded", "saved"}) {
    if (reply.contains(key)) std::print(std::cout, "({} {})\n", key, get_text_field(reply, key));
  }
  if (reply.contains("scene")) {
    const std::string objects = get_text_field(reply, "scene");
    std::print(std::cout, "(on the table: {})\n", objects.empty() ? "nothing" : objects);
  }
  if (reply.contains("lexicon")) print_lexicon(reply["lexicon"]);
  if (!reply.contains("say")) return;
  std::cout << "robot> " << get_text_field(reply, "say");
  if (reply.contains("point") && !reply["point"].is_null()) {
    std::cout << " (points at " << get_text_field(reply, "point") << ')';
  }
  std::cout << '\n';
}

// Executes the text command or utterance in `line`. Returns false for /quit.
bool handle_text_line(Robot& robot, std::string_view line) {
  if (!line.starts_with('/')) {
    // An utterance with an empty scene would be negative evidence for the links of its words.
    if (robot.get_scene().empty()) throw InputError("the table is empty; try /scene cup bowl");
    print_text_reply(handle_request(robot, {{line.ends_with('?') ? "ask" : "teach", line}}));
    return true;
  }
  StringList commands = request_keys;
  commands.insert(commands.end(), {"help", "quit"});
  const std::string_view command_token = split_words(line).front();
  const std::string command =
      commands[get_name_index(command_token.substr(1), commands, "command")];
  if (command == "help") {
    std::cout << dialogue_help;
  } else if (command != "quit") {
    print_text_reply(handle_request(robot, {{command, trim(line.substr(command_token.size()))}}));
  }
  return command != "quit";
}

void print_json_reply(const Json& reply) {
  std::cout << reply.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

bool handle_json_line(Robot& robot, std::string_view line) {
  try {
    print_json_reply(handle_request(robot, Json::parse(line)));
    return true;
  } catch (const Json::exception& error) {
    throw InputError(std::format("not valid JSON (for plain text, use --format text): {}",
                                 word_learning::get_json_error_message(error)));
  }
}

}  // namespace

bool run_dialogue(Robot& robot, bool is_json, bool should_prompt) {
  install_interrupt_handlers();
  if (should_prompt)
    std::cout << "Set the scene, teach the robot some words, then ask.\n" << dialogue_help;
  bool all_succeeded = true, should_continue = true;
  std::string line;
  for (std::size_t line_number = 1; should_continue && was_interrupted == 0; ++line_number) {
    std::cout << (should_prompt ? "you> " : "") << std::flush;
    if (!std::getline(std::cin, line)) break;
    if (trim(line).empty()) continue;
    try {
      should_continue = (is_json ? handle_json_line : handle_text_line)(robot, trim(line));
    } catch (const std::runtime_error& error) {
      all_succeeded = false;
      if (is_json) {
        print_json_reply({{"error", error.what()}, {"line", line_number}});
      } else {
        std::cerr << (should_prompt ? "" : std::format("line {}: ", line_number)) << error.what()
                  << '\n';
      }
    }
  }
  if (should_prompt && should_continue) std::cout << '\n';
  return all_succeeded;
}

}  // namespace lexsweep
