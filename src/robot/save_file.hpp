#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "corpus/vocabulary.hpp"
#include "learners/incremental.hpp"

namespace lexsweep::word_learning {

// The learnt state of a Robot, as stored in a save file.
struct RobotState {
  Vocabulary words, objects;
  Incremental::State learner_state;
};

// Returns `state` in the JSON save file format.
std::string serialize_robot_state(const RobotState& state);
// Parses the `contents` of a save file. Throws InputError that names `file` if they are invalid.
RobotState deserialize_robot_state(std::string_view file, std::string_view contents);

// Returns the message of the nlohmann::json `error` without its "[json.exception...]" prefix.
std::string_view get_json_error_message(const std::exception& error);

}  // namespace lexsweep::word_learning
