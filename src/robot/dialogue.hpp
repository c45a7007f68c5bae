#pragma once

#include "robot/robot.hpp"

namespace lexsweep {

constexpr const char* dialogue_help = R"(  /scene cup bowl      put these objects on the table
  this is a cup        teach: any line that is not a command or a question
  where is the cup?    ask: any line that ends in a question mark
  /lexicon             show what the robot believes
  /save FILE           save what it has learnt
  /load FILE           replace what it has learnt
  /help, /quit         Ctrl-D also quits
)";

// Reads requests from standard input and writes replies to standard output until end of file, /quit
// or a signal. `is_json` selects JSON lines instead of text, and `should_prompt` enables the help
// text and prompts. An invalid line produces an error message and is skipped. Returns whether all
// lines succeeded.
bool run_dialogue(word_learning::Robot& robot, bool is_json, bool should_prompt);

}  // namespace lexsweep
