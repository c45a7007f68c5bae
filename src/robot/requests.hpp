#pragma once

#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "robot/robot.hpp"

// The JSON request and reply protocol of `lexsweep talk`.
namespace lexsweep {

// The valid keys of a request, in execution order.
inline const StringList request_keys = {"load", "scene", "teach", "ask", "lexicon", "save"};

// Applies `request` to `robot` and returns the reply. Throws InputError for an invalid request;
// keys that were already processed remain in effect.
nlohmann::json handle_request(word_learning::Robot& robot, const nlohmann::json& request);

// Returns `object[key]` if it is a string, or its elements joined by spaces if it is an array of
// single-word strings. Throws InputError for any other value.
std::string get_text_field(const nlohmann::json& object, const std::string& key);

}  // namespace lexsweep
