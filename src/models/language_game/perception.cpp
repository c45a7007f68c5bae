#include "models/language_game/perception.hpp"

#include <algorithm>
#include <utility>

namespace lexsweep::language_game {

Perception::Perception(const Settings& settings, std::uint64_t seed, GameInputs game_inputs)
    : settings_(settings),
      seed_(seed),
      objects_(game_inputs.objects),
      world_(settings, seed, 0, objects_),
      pairing_(settings, seed, game_inputs.network),
      feedback_rng_(seed, "feedback"),
      ontologies_(settings.population, Ontology(settings.prototypes == PrototypeRule::fixed
                                                    ? world_.get_object_types()
                                                    : std::span<const Object>())),
      speaker_categories_(settings.context_size),
      hearer_categories_(settings.context_size) {}

// Completes the pending game, if any: adapts the hearer's ontology and writes its view to `chunk`.
[[gnu::always_inline]] inline void Perception::finish_game(GameChunk& chunk) {
  if (pending_scene_ == nullptr) return;
  const Scene& scene = *std::exchange(pending_scene_, nullptr);
  const std::size_t context_size = settings_.context_size;
  Game& game = chunk.games.back();
  ontologies_[game.hearer].adapt_prototypes(scene.hearer.objects, hearer_categories_, 0,
                                            context_size, settings_.prototypes);
  Percept* view = &chunk.views[(chunk.games.size() - 1) * context_size];
  const Meaning* meanings = hearer_categories_.meanings.data();
  int object_count = 0, topic_index = 0;
  for (std::size_t index = 0; index < context_size; ++index) {
    view[object_count] = {meanings[index], scene.hearer.cues[index]};
    topic_index = index == static_cast<std::size_t>(scene.topic) ? object_count : topic_index;
    object_count += meanings[index] != no_index ? 1 : 0;
  }
  const int topic = meanings[scene.topic] == no_index ? object_count : topic_index;
  game.object_count = static_cast<std::int16_t>(object_count);
  game.topic = static_cast<std::int16_t>(scene.is_topic_shared() ? topic : no_index);
}

// Games are software-pipelined: an agent adapts only after the next agent has discriminated, which
// hides the latency of the search. The reordering would change the result only if the pending
// game's hearer is this game's speaker, so that case finishes the pending game first.
[[gnu::always_inline]] inline void Perception::start_game(Scene& scene, GameChunk& chunk) {
  const std::size_t context_size = settings_.context_size;
  const auto [speaker, hearer] = pairing_.draw_pair();
  if (pending_scene_ != nullptr && chunk.games.back().hearer == speaker) [[unlikely]]
    finish_game(chunk);

  world_.perceive_objects(scene.speaker.objects);
  ontologies_[speaker].discriminate_objects(scene.speaker, speaker_categories_);
  finish_game(chunk);
  if (const Meaning meaning = speaker_categories_.meanings[scene.topic]; meaning != no_index) {
    world_.perceive_objects(scene.hearer.objects);
    ontologies_[hearer].discriminate_objects(scene.hearer, hearer_categories_);
    chunk.games.push_back({speaker, hearer, meaning, 0, no_index, feedback_rng_.uniform()});
    pending_scene_ = &scene;
  }
  const bool adapts_to_all = settings_.speaker_adapts == SpeakerAdapts::all;
  ontologies_[speaker].adapt_prototypes(
      scene.speaker.objects, speaker_categories_, adapts_to_all ? 0 : scene.topic,
      adapts_to_all ? context_size : scene.topic + 1, settings_.prototypes);
}

void Perception::play_games(std::int64_t generation, std::int64_t game_count, GameChunk& chunk) {
  if (std::exchange(generation_, generation) != generation) {
    const Roles roles(settings_, generation);
    roles.reset_replaced_agents(std::span(ontologies_));
    pairing_.set_roles(roles);
    test_world_.reset();
  }
  chunk.games.clear();
  chunk.games.reserve(game_count);
  chunk.views.resize(game_count * settings_.context_size);
  // Draw scenes in batches: loading an object directly after its fields are stored would cause a
  // store-forwarding stall.
  for (; game_count > 0; game_count -= std::ssize(scenes_)) {
    const std::span<Scene> scenes(scenes_.data(),
                                  std::min<std::size_t>(game_count, scenes_.size()));
    for (Scene& scene : scenes) world_.draw_scene(scene);
    for (Scene& scene : scenes) start_game(scene, chunk);
    finish_game(chunk);
  }
  chunk.ontology_sizes.clear();
  for (const Ontology& agent : ontologies_) chunk.ontology_sizes.push_back(agent.size());
}

void Perception::perceive_test_scenes(std::int64_t scene_count, TestScenes& test_scenes) {
  if (!test_world_) test_world_.emplace(settings_, seed_, generation_, objects_);
  World& world = *test_world_;
  const auto perceive_view = [&](const View& view) -> const View& {
    if (world.is_noisy()) world.perceive_objects(noisy_view_.objects = view.objects);
    return *(world.is_noisy() ? &noisy_view_ : &view);
  };
  test_scenes.cue_hit_count = 0;
  const std::size_t context_size = settings_.context_size;
  test_scenes.topics.clear();
  test_scenes.meanings.clear();
  test_scenes.views.resize(scene_count * ontologies_.size() * context_size);
  for (Scene& scene = scenes_.front(); scene_count > 0; --scene_count) {
    world.draw_scene(scene);
    const bool is_topic_visible = scene.is_topic_shared();
    const bool are_views_equal = scene.shared_count == settings_.context_size && !world.is_noisy();
    test_scenes.topics.push_back(is_topic_visible ? scene.topic : no_index);
    const std::vector<float>& cues = scene.hearer.cues;
    test_scenes.cue_hit_count +=
        is_topic_visible && std::ranges::max_element(cues) - cues.begin() == scene.topic ? 1 : 0;
    for (const Ontology& agent : ontologies_) {
      Percept* view = &test_scenes.views[test_scenes.meanings.size() * context_size];
      agent.discriminate_objects(perceive_view(scene.speaker), speaker_categories_);
      test_scenes.meanings.push_back(speaker_categories_.meanings[scene.topic]);
      if (!is_topic_visible) continue;
      if (!are_views_equal)
        agent.discriminate_objects(perceive_view(scene.hearer), hearer_categories_);
      const Categories& categories = are_views_equal ? speaker_categories_ : hearer_categories_;
      for (std::size_t index = 0; index < context_size; ++index) {
        view[index] = {categories.meanings[index], cues[index]};
      }
    }
  }
}

}  // namespace lexsweep::language_game
