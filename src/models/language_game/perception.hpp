#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/language_game/ontology.hpp"
#include "models/language_game/population.hpp"

namespace lexsweep::language_game {

// A hearer's meaning and attention cue for one object.
struct Percept {
  Meaning meaning;
  float cue;
};

// The lexicon layer's input for one training game in which the speaker discriminated the topic. The
// hearer's view contains only the `object_count` objects for which it has a meaning.
struct Game {
  int speaker, hearer;
  Meaning meaning;  // the speaker's meaning for the topic
  std::int16_t object_count;
  // The topic's index in the hearer's view. Equals `object_count` if the hearer has no meaning for
  // the topic, and `no_index` if the topic is not shared.
  std::int16_t topic;
  double feedback_draw;  // uniform in [0, 1); feedback occurs if it is below p_fbk
};

// A chunk of training games.
struct GameChunk {
  std::vector<Game> games;
  std::vector<Percept> views;       // the hearers' views, with a stride of context_size
  std::vector<int> ontology_sizes;  // by agent, after the last game
};

// A chunk of test scenes.
struct TestScenes {
  std::vector<int> topics;        // by scene: index in the hearer's view, or `no_index`
  std::vector<Meaning> meanings;  // the topic's meaning, indexed by scene and agent
  std::vector<Percept> views;     // indexed by scene, agent and object
  std::int64_t cue_hit_count = 0;
};

// The parsed input files of a point. A pointer is null if the point does not use that file.
struct GameInputs {
  const ObjectTable* objects = nullptr;
  const Network* network = nullptr;
};

// The first layer of the game: scenes, and the agents' categorisation of their objects. It is
// independent of words, so one instance can supply any number of Community instances.
class Perception {
 public:
  Perception(const Settings& settings, std::uint64_t seed, GameInputs game_inputs);

  // Overwrites `chunk` with the next `game_count` training games, omitting those in which the
  // speaker has no meaning for the topic. Applies the turnover first if `generation` has changed.
  void play_games(std::int64_t generation, std::int64_t game_count, GameChunk& chunk);
  // Overwrites `test_scenes` with the next `scene_count` scenes of the current generation's test.
  void perceive_test_scenes(std::int64_t scene_count, TestScenes& test_scenes);

  const Ontology& get_ontology(int agent) const { return ontologies_[agent]; }
  // Saves or loads the state between two generations.
  void archive_state(StateArchive& archive) {
    archive(generation_, world_, pairing_, feedback_rng_, std::span(ontologies_));
  }

 private:
  void start_game(Scene& scene, GameChunk& chunk);
  void finish_game(GameChunk& chunk);

  const Settings& settings_;
  std::uint64_t seed_;
  std::int64_t generation_ = 1;
  const ObjectTable* objects_;
  World world_;
  // Recreated for each generation's test, so that skipping a test changes no other result.
  std::optional<World> test_world_;
  Pairing pairing_;
  Random feedback_rng_;
  std::vector<Ontology> ontologies_;
  Categories speaker_categories_, hearer_categories_;
  const Scene* pending_scene_ = nullptr;
  View noisy_view_;
  std::array<Scene, 16> scenes_;
};

}  // namespace lexsweep::language_game
