#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "lexsweep/checkpoint.hpp"
#include "lexsweep/random.hpp"
#include "models/language_game/settings.hpp"

namespace lexsweep::language_game {

// The features are red, green, blue, shape, x and y. The range [0, 1] is stored as integers from
// -510 to 510, so that distances are exact on every CPU.
constexpr int feature_count = 6, colour_feature_count = 3;
constexpr int feature_span = 1020;
using Features = std::array<std::int16_t, feature_count>;

// Converts `proportion`, in [0, 1], to the nearest integer feature value.
constexpr std::int16_t to_feature(double proportion) {
  return static_cast<std::int16_t>(static_cast<int>(2 * proportion * feature_span + 1) / 2 -
                                   feature_span / 2);
}

// The 12 RGB colours of the THSim simulator, as feature values.
constexpr auto palette = [] {
  constexpr int colours[12][colour_feature_count] = {
      {0, 0, 0},       {0, 0, 255}, {0, 255, 255}, {0, 255, 0},  {255, 0, 255},   {255, 200, 0},
      {255, 175, 175}, {255, 0, 0}, {255, 255, 0}, {64, 64, 64}, {128, 128, 128}, {192, 192, 192}};
  std::array<Features, std::size(colours)> result{};
  for (std::size_t colour = 0; colour < result.size(); ++colour) {
    for (int feature = 0; feature < colour_feature_count; ++feature) {
      result[colour][feature] = to_feature(colours[colour][feature] / 255.);
    }
  }
  return result;
}();

constexpr int compute_squared_colour_distance(const Features& first, const Features& second) {
  int squared_distance = 0;
  for (int feature = 0; feature < colour_feature_count; ++feature) {
    squared_distance += (first[feature] - second[feature]) * (first[feature] - second[feature]);
  }
  return squared_distance;
}

// The radius of each colour's bucket in PrototypeIndex, in feature units: 12 less than the distance
// to the nearest colour that is more than 300 away, and at most 640. Affects only speed.
constexpr auto search_radii = [] {
  std::array<std::int16_t, palette.size()> result{};
  for (std::size_t colour = 0; colour < result.size(); ++colour) {
    int radius = 640;
    for (const Features& other_colour : palette) {
      const int squared_distance = compute_squared_colour_distance(palette[colour], other_colour);
      while (squared_distance > 300 * 300 && squared_distance < (radius + 12) * (radius + 12))
        --radius;
    }
    result[colour] = static_cast<std::int16_t>(radius);
  }
  return result;
}();

// An object in a view. Agents perceive only `features`; the other fields are hints for the
// nearest-prototype search.
struct Object {
  Features features;
  std::int16_t colour;  // index into `palette`
  // Every prototype within this distance of the object is in the bucket of `colour`. Noise reduces
  // the radius to preserve that guarantee.
  std::int16_t safe_radius;
};

// One agent's context. The three vectors are indexed by object.
struct View {
  std::vector<Object> objects;
  std::vector<float> cues;
  std::vector<std::uint32_t> type_indices{};  // row indices in the ObjectTable
};

// The first `shared_count` objects of the two views are identical. `topic` is an index into the
// speaker's view.
struct Scene {
  View speaker, hearer;
  int shared_count = 0, topic = 0;

  bool is_topic_shared() const { return topic < shared_count; }
};

struct ObjectTable;

// Generates random scenes and applies perceptual noise to their objects.
class World {
 public:
  // `seed` and `part` select the random streams. A null `table` selects get_coloured_shapes().
  // `settings` and `table` must outlive the World.
  World(const Settings& settings, std::uint64_t seed, std::uint64_t part,
        const ObjectTable* table = nullptr);

  // Overwrites `scene` with the next random scene, reusing its buffers.
  void draw_scene(Scene& scene);
  // Applies one agent's object noise and feature noise to `objects` in place.
  void perceive_objects(std::span<Object> objects) {
    if (is_noisy_) add_noise(objects);
  }
  // Returns every object that can be perceived. Returns an empty span if objects have locations or
  // noise, or if the table has more than 2,000 rows.
  std::span<const Object> get_object_types() const;
  bool is_noisy() const { return is_noisy_; }
  void archive_state(StateArchive& archive) { archive(scene_rng_, object_rng_, feature_rng_); }

 private:
  void add_noise(std::span<Object> objects);

  const Settings& settings_;
  const ObjectTable& table_;
  bool has_location_, is_noisy_;
  Random scene_rng_, object_rng_, feature_rng_;
  std::vector<float> cumulative_cues_;
  std::vector<std::int16_t> noise_offsets_;  // quantiles of the feature noise
};

}  // namespace lexsweep::language_game
