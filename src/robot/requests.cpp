#include "robot/requests.hpp"

#include <algorithm>
#include <format>

#include "base/file.hpp"
#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

using Json = nlohmann::json;
using word_learning::Robot;

constexpr std::size_t max_megabytes = 256;

Path get_path_field(const Json& request, const std::string& key) {
  std::string name = get_text_field(request, key);
  if (name.empty()) throw InputError(std::format("'{}' requires a file name", key));
  return name;
}

Json lexicon_to_json(const Robot& robot) {
  Json links = Json::array();
  for (const Robot::NamedLink& link : robot.get_best_links()) {
    links.push_back({{"word", link.word},
                     {"object", link.object},
                     {"evidence", link.evidence},
                     {"in_lexicon", link.in_lexicon}});
  }
  return links;
}

void check_keys(const Json& request) {
  if (!request.is_object() || request.empty()) {
    throw InputError(R"(expected an object such as {"scene": ["cup"], "teach": "look cup"})");
  }
  for (const auto& entry : request.items()) {
    if (entry.key() != request_keys[get_name_index(entry.key(), request_keys, "key")]) {
      throw InputError(std::format("write the key '{}' in lower case", entry.key()));
    }
  }
  if (request.contains("teach") && request.contains("ask")) {
    throw InputError("a request can teach or ask, but not both");
  }
}

}  // namespace

std::string get_text_field(const Json& object, const std::string& key) {
  const Json& value = object.at(key);
  if (value.is_string()) return value.get<std::string>();
  const auto is_name = [](const Json& item) {
    return item.is_string() && split_words(item.get_ref<const std::string&>()).size() == 1;
  };
  if (!value.is_array() || !std::ranges::all_of(value, is_name)) {
    throw InputError(std::format("'{}' must be text, or a list of names without spaces", key));
  }
  return join(value.get<StringList>(), " ");
}

Json handle_request(Robot& robot, const Json& request) {
  check_keys(request);
  Json reply = Json::object();
  if (request.contains("load")) {
    const Path file = get_path_field(request, "load");
    robot.deserialize(file.string(), read_file(file, max_megabytes));
    reply["loaded"] = request["load"];
  }
  if (request.contains("scene")) {
    robot.set_scene(get_text_field(request, "scene"));
    reply["scene"] = robot.get_scene();
  }
  if (request.contains("teach")) {
    robot.learn_utterance(get_text_field(request, "teach"));
    reply["say"] = "OK";
  }
  if (request.contains("ask")) {
    const std::optional<std::string> object = robot.find_referent(get_text_field(request, "ask"));
    reply["say"] = object ? "here it is" : "I don't know what that is";
    reply["point"] = object ? Json(*object) : Json();
  }
  if (request.contains("lexicon")) reply["lexicon"] = lexicon_to_json(robot);
  if (request.contains("save")) {
    write_file(get_path_field(request, "save"), robot.serialize());
    reply["saved"] = request["save"];
  }
  return reply;
}

}  // namespace lexsweep
