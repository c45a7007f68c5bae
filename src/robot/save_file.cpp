#include "robot/save_file.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <nlohmann/json.hpp>

#include "lexsweep/error.hpp"

namespace lexsweep::word_learning {
namespace {

using Json = nlohmann::json;

constexpr const char* format_name = "lexsweep robot";
constexpr int format_version = 1;

Json word_to_json(const RobotState& state, Id id) {
  const Incremental::WordState& word = state.learner_state.words[id];
  Json links = Json::array();
  for (const Incremental::Candidate candidate : word.candidates) {
    links.push_back({{"object", state.objects.get_name(candidate.object)},
                     {"credit", candidate.offset_evidence},
                     {"in_lexicon", state.learner_state.lexicon.contains({id, candidate.object})}});
  }
  return {{"name", state.words.get_name(id)}, {"uses", word.use_count}, {"links", links}};
}

// Returns `entry[key]`. Throws InputError if its magnitude exceeds 1e100, because sums of such
// values could overflow.
double read_bounded_number(const Json& entry, const char* key) {
  const auto value = entry.at(key).get<double>();
  if (std::abs(value) > 1e100)
    throw InputError(std::format("'{}' is out of range; the maximum magnitude is 1e100", key));
  return value;
}

Id add_name(Vocabulary& vocabulary, const Json& entry) {
  const auto name = entry.at("name").get<std::string>();
  if (vocabulary.find_id(name)) throw InputError(std::format("'{}' is listed twice", name));
  return vocabulary.add_names({&name, 1}).front();
}

void add_link(RobotState& state, Id word, const Json& link) {
  const auto name = link.at("object").get<std::string>();
  const std::optional<Id> object = state.objects.find_id(name);
  auto& candidates = state.learner_state.words[word].candidates;
  if (!object || std::ranges::contains(candidates, *object, &Incremental::Candidate::object)) {
    throw InputError(std::format("a link has the unknown or repeated object '{}'", name));
  }
  if (link.at("in_lexicon").get<bool>()) {
    if (!candidates.empty()) throw InputError("only a word's first link can be in the lexicon");
    state.learner_state.lexicon.add_link({word, *object});
  }
  candidates.push_back({*object, read_bounded_number(link, "credit")});
}

RobotState robot_state_from_json(const Json& document) {
  if (const Json& format = document.at("format"); format != format_name) {
    throw InputError(std::format("unsupported robot file format {:.100}; expected \"{}\"",
                                 format.dump(), format_name));
  }
  if (const auto version = document.at("version").get<int>(); version != format_version) {
    throw InputError(
        std::format("unsupported robot file version {}; expected {}", version, format_version));
  }
  RobotState state;
  state.learner_state.lexicon.resize_vocabulary(
      {document.at("words").size(), document.at("objects").size()});
  for (const Json& object : document.at("objects")) {
    add_name(state.objects, object);
    state.learner_state.silence_penalties.push_back(read_bounded_number(object, "silence"));
  }
  for (const Json& word : document.at("words")) {
    const Id id = add_name(state.words, word);
    state.learner_state.words.push_back({{}, read_bounded_number(word, "uses")});
    for (const Json& link : word.at("links")) add_link(state, id, link);
  }
  return state;
}

}  // namespace

std::string serialize_robot_state(const RobotState& state) {
  Json words = Json::array(), objects = Json::array();
  for (Id id = 0; id < state.words.size(); ++id) words.push_back(word_to_json(state, id));
  for (Id id = 0; id < state.objects.size(); ++id) {
    objects.push_back({{"name", state.objects.get_name(id)},
                       {"silence", state.learner_state.silence_penalties[id]}});
  }
  const Json document = {
      {"format", format_name}, {"version", format_version}, {"objects", objects}, {"words", words}};
  return document.dump(1) + '\n';
}

RobotState deserialize_robot_state(std::string_view file, std::string_view contents) {
  const auto make_load_error = [&](std::string_view cause) {
    return InputError(std::format("cannot load '{}' as a saved robot: {}", file, cause));
  };
  try {
    return robot_state_from_json(Json::parse(contents));
  } catch (const Json::exception& error) {
    throw make_load_error(get_json_error_message(error));
  } catch (const InputError& error) {
    throw make_load_error(error.what());
  }
}

std::string_view get_json_error_message(const std::exception& error) {
  const std::string_view message = error.what();
  return message.substr(message.find("] ") + 2);
}

}  // namespace lexsweep::word_learning
