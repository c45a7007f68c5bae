#include "robot/robot.hpp"

#include <algorithm>
#include <utility>

#include "corpus/corpus.hpp"
#include "corpus/noise.hpp"
#include "learners/scores.hpp"
#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"
#include "robot/save_file.hpp"

namespace lexsweep::word_learning {
namespace {

// Returns `text` with each character of `punctuation` replaced by a space, because punctuation is
// not part of a spoken word.
std::string replace_with_spaces(std::string_view punctuation, std::string text) {
  std::ranges::replace_if(
      text, [&](char character) { return punctuation.contains(character); }, ' ');
  return text;
}

std::vector<std::string> tokenize_utterance(std::string_view utterance) {
  std::vector<std::string> words =
      parse_utterance(replace_with_spaces(".,;:!?\"", fold_case(utterance)), true);
  if (words.empty()) throw InputError("the utterance has no words");
  return words;
}

}  // namespace

Robot::Robot(const SharedSettings& settings, std::uint64_t seed)
    : settings_(settings),
      seed_(seed),
      speech_rng_(seed, "speech noise"),
      object_rng_(seed, "object noise"),
      learner_(std::make_unique<Incremental>(make_default_settings<Incremental::Settings>(),
                                             LearnerContext{settings, {}, seed})) {}

void Robot::set_scene(std::string_view objects) {
  scene_ = parse_scene(replace_with_spaces(",;", fold_case(objects)), true);
}

std::vector<Id> Robot::perceive_words(std::vector<Id> words) {
  apply_substitution_noise(words, words_.size(), settings_.speech_noise, speech_rng_);
  return words;
}

// Returns the IDs of the scene's objects after object noise, which is sampled again for each
// utterance.
std::vector<Id> Robot::perceive_objects() {
  std::vector<Id> perceived_objects = objects_.add_names(scene_);
  learner_->resize_vocabulary(get_vocabulary_size());
  apply_substitution_noise(perceived_objects, objects_.size(), settings_.object_noise, object_rng_);
  return perceived_objects;
}

void Robot::learn_utterance(std::string_view utterance) {
  const std::vector<Id> perceived_words =
      perceive_words(words_.add_names(tokenize_utterance(utterance)));
  const std::vector<Id> perceived_objects = perceive_objects();
  learner_->learn_situation({perceived_words, perceived_objects});
}

std::optional<std::string> Robot::find_referent(std::string_view utterance) {
  std::vector<Id> word_ids;
  for (const std::string& word : tokenize_utterance(utterance)) {
    if (const std::optional<Id> id = words_.find_id(word)) word_ids.push_back(*id);
  }
  const std::vector<Id> perceived_objects = perceive_objects();
  std::vector<RankedLink> guesses;
  for (const Id word : perceive_words(std::move(word_ids))) {
    if (const auto guess = learner_->get_best_guess(word)) guesses.push_back(*guess);
  }
  if (guesses.empty()) return std::nullopt;
  // Use only the strongest link: if its object is absent, a weakly linked word such as "the" must
  // not select another object.
  sort_by_rank(guesses);
  const auto match = std::ranges::find(perceived_objects, guesses.front().link.object);
  if (match == perceived_objects.end()) return std::nullopt;
  // Return the actual object at that index, which differs from the perceived object after a
  // perception error.
  return scene_[match - perceived_objects.begin()];
}

std::vector<Robot::NamedLink> Robot::get_best_links() const {
  std::vector<RankedLink> guesses;
  for (Id word = 0; word < words_.size(); ++word) {
    if (const auto guess = learner_->get_best_guess(word)) guesses.push_back(*guess);
  }
  sort_by_rank(guesses);
  std::vector<NamedLink> named_links;
  named_links.reserve(guesses.size());
  for (const RankedLink& guess : guesses) {
    named_links.push_back({words_.get_name(guess.link.word), objects_.get_name(guess.link.object),
                           guess.strength, guess.in_lexicon});
  }
  return named_links;
}

std::string Robot::serialize() const {
  return serialize_robot_state({words_, objects_, learner_->get_state()});
}

void Robot::deserialize(std::string_view file, std::string_view contents) {
  RobotState state = deserialize_robot_state(file, contents);
  words_ = std::move(state.words);
  objects_ = std::move(state.objects);
  learner_ = std::make_unique<Incremental>(make_default_settings<Incremental::Settings>(),
                                           LearnerContext{settings_, get_vocabulary_size(), seed_},
                                           std::move(state.learner_state));
}

}  // namespace lexsweep::word_learning
