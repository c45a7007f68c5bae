#include <unistd.h>

#include <format>

#include "cli/commands.hpp"
#include "robot/dialogue.hpp"
#include "robot/requests.hpp"

namespace lexsweep {
namespace {

using word_learning::Robot;

double get_probability_option(const ParsedArguments& arguments, const char* option) {
  const auto value = arguments.get_option<double>(option);
  if (value >= 0 && value <= 1) return value;
  throw InputError(std::format("--{} must be from 0 to 1, not {}", option, to_text(value)));
}

Robot make_robot(const ParsedArguments& arguments) {
  auto settings = make_default_settings<word_learning::SharedSettings>();
  settings.speech_noise = get_probability_option(arguments, "speech-noise");
  settings.object_noise = get_probability_option(arguments, "object-noise");
  Robot robot(settings, arguments.get_option<std::uint64_t>("seed"));
  if (arguments.has_option("load")) handle_request(robot, {{"load", arguments.get_option("load")}});
  return robot;
}

// Validates the --save path before the dialogue starts, so that no session is lost to a bad path.
void check_save_path(const Path& file) {
  if (file.empty() || std::filesystem::is_directory(file) ||
      ::access(std::filesystem::absolute(file).parent_path().c_str(), W_OK) != 0) {
    throw InputError(
        std::format("--save needs a file in a writable directory, not '{}'", file.string()));
  }
}

int execute_talk_command(const ParsedArguments& arguments) {
  const bool is_terminal = ::isatty(STDIN_FILENO) == 1;
  const bool uses_json =
      arguments.has_option("format")
          ? get_name_index(arguments.get_option("format"), {"text", "json"}, "format") == 1
          : !is_terminal;
  Robot robot = make_robot(arguments);
  if (arguments.has_option("save")) check_save_path(arguments.get_option("save"));
  const bool has_no_errors = run_dialogue(robot, uses_json, is_terminal && !uses_json);
  if (arguments.has_option("save")) write_file(arguments.get_option("save"), robot.serialize());
  return has_no_errors || is_terminal ? exit_complete : exit_bad_input;
}

void add_talk_options(options::options_description& description) {
  auto add_option = description.add_options();
  add_option("speech-noise", options::value<double>()->value_name("P"),
             "probability that a word is heard as another that the robot has met");
  add_option("object-noise", options::value<double>()->value_name("P"),
             "probability that an object is seen as another that the robot has met");
  add_option("seed", options::value<std::uint64_t>()->default_value(1)->value_name("S"),
             "random seed for the noise and the learner's search");
  add_option("load", options::value<std::string>()->value_name("FILE"), "start from a saved robot");
  add_option("save", options::value<std::string>()->value_name("FILE"),
             "save the robot at the end");
  add_option("format", options::value<std::string>()->value_name("text|json"),
             "by default, text at a terminal and JSON lines on a pipe");
}

}  // namespace

Command make_talk_command() {
  return {"talk", "",
          std::format("Teach words to a simulated robot, then ask it for things\n\n{}\n{}",
                      dialogue_help,
                      R"(On a pipe, send lines such as {"scene": ["cup"], "teach": "look cup"} )"
                      R"(or {"ask": "cup"}.)"),
          add_talk_options, execute_talk_command};
}

}  // namespace lexsweep
