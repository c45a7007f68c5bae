#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "corpus/vocabulary.hpp"
#include "learners/incremental.hpp"

namespace lexsweep::word_learning {

// The incremental learner with simulated speech perception, object perception and pointing. On
// invalid input, methods throw InputError and leave the state unchanged.
class Robot {
 public:
  struct NamedLink {
    std::string word, object;
    double evidence = 0;
    bool in_lexicon = false;  // if false, the link is only the word's strongest candidate
  };

  Robot(const SharedSettings& settings, std::uint64_t seed);

  // Replaces the scene with `objects`, a list of names separated by spaces, commas or semicolons.
  void set_scene(std::string_view objects);
  const std::vector<std::string>& get_scene() const { return scene_; }

  // Trains the learner on `utterance` paired with the current scene.
  void learn_utterance(std::string_view utterance);
  // Returns the scene object that `utterance` refers to, or nullopt if there is none. Does not
  // train the learner.
  std::optional<std::string> find_referent(std::string_view utterance);
  // Returns the best link of each word that has a best guess. Links in the lexicon come first, and
  // each group is in descending order of strength.
  std::vector<NamedLink> get_best_links() const;

  // Returns the vocabularies and the learner's memory as JSON.
  std::string serialize() const;
  // Replaces the learnt state with `contents`, the output of serialize(). `file` is used only in
  // error messages.
  void deserialize(std::string_view file, std::string_view contents);

 private:
  VocabularySize get_vocabulary_size() const { return {words_.size(), objects_.size()}; }
  std::vector<Id> perceive_words(std::vector<Id> words);
  std::vector<Id> perceive_objects();

  SharedSettings settings_;
  std::uint64_t seed_;
  Random speech_rng_, object_rng_;
  Vocabulary words_, objects_;
  std::unique_ptr<Incremental> learner_;
  std::vector<std::string> scene_;
};

}  // namespace lexsweep::word_learning
