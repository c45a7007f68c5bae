#include "models/language_game/world.hpp"

#include <algorithm>
#include <cmath>

#include "lexsweep/math.hpp"
#include "models/language_game/objects.hpp"

namespace lexsweep::language_game {
namespace {

constexpr int half_span = feature_span / 2;
constexpr int appearance_feature_count = 4;

// Extracts several random values from 64 bits. draw_index() returns the high half of a 128-bit
// product and retains the low half for the next draw. An object and its cue consume 51 bits.
class BitSplitter {
 public:
  explicit BitSplitter(std::uint64_t bits) : bits_(bits) {}

  std::uint32_t draw_index(std::uint32_t count) {
    __extension__ using Wide = unsigned __int128;
    const Wide product = Wide{bits_} * count;
    bits_ = static_cast<std::uint64_t>(product);
    return static_cast<std::uint32_t>(product >> 64);
  }
  float get_uniform_float() const {
    return static_cast<float>(static_cast<int>(bits_ >> 40)) * 0x1p-24F;
  }

 private:
  std::uint64_t bits_;
};

// The fields of an ObjectTable that draw_object() reads, small enough to stay in registers.
struct TableView {
  explicit TableView(const ObjectTable& table)
      : objects(table.objects.data()),
        aliases(table.aliases.empty() ? nullptr : table.aliases.data()),
        row_count(table.objects.size()) {}

  const Object* objects;
  const ObjectTable::Alias* aliases;
  std::uint32_t row_count;
};

// Draws `object` and its `type_index`, and returns a uniform value in [0, 1) for its cue. Objects
// from a user's table have no location, so the alias method reuses the x and y draws.
[[gnu::always_inline]] inline float draw_object(Object& object, std::uint32_t& type_index,
                                                BitSplitter splitter, TableView table_view,
                                                bool has_location) {
  std::uint32_t row = splitter.draw_index(table_view.row_count);
  const std::uint32_t x = splitter.draw_index(feature_span + 1),
                      y = splitter.draw_index(feature_span + 1);
  if (table_view.aliases != nullptr &&
      x * (feature_span + 1) + y >= table_view.aliases[row].threshold)
    row = table_view.aliases[row].row;
  object = table_view.objects[type_index = row];
  if (has_location) {
    object.features[appearance_feature_count] = static_cast<std::int16_t>(x - half_span);
    object.features[appearance_feature_count + 1] = static_cast<std::int16_t>(y - half_span);
  }
  return splitter.get_uniform_float();
}

// Equiprobable quantiles of the standard normal distribution, computed by integrating its density
// with the midpoint rule.
constexpr std::size_t normal_quantile_count = 4096;
const std::array<float, normal_quantile_count>& get_normal_quantiles() {
  static const auto quantiles = [] {
    constexpr double step = 1e-4, density_at_zero = 0.3989422804014327;
    constexpr std::size_t half_count = normal_quantile_count / 2;
    std::array<float, normal_quantile_count> values{};
    double z = 0, mass = 0;
    for (std::size_t index = 0; index < half_count; ++index) {
      while (mass < (static_cast<double>(index) + 0.5) / normal_quantile_count) {
        mass += density_at_zero * portable::exp(-(z + step / 2) * (z + step / 2) / 2) * step;
        z += step;
      }
      values[half_count + index] = static_cast<float>(z);
      values[half_count - 1 - index] = static_cast<float>(-z);
    }
    return values;
  }();
  return quantiles;
}

}  // namespace

World::World(const Settings& settings, std::uint64_t seed, std::uint64_t part,
             const ObjectTable* table)
    : settings_(settings),
      table_(table != nullptr ? *table : get_coloured_shapes()),
      has_location_(table == nullptr && settings.features == FeatureSet::all),
      is_noisy_(settings.object_noise > 0 || settings.feature_noise > 0),
      scene_rng_(seed, "world", part),
      object_rng_(seed, "object_noise", part),
      feature_rng_(seed, "feature_noise", part),
      cumulative_cues_(settings.context_size) {
  if (settings.feature_noise == 0) return;
  for (const float z : get_normal_quantiles()) {
    const double proportion = std::clamp(z * settings.feature_noise, -1.0, 1.0);
    noise_offsets_.push_back(static_cast<std::int16_t>(std::round(proportion * feature_span)));
  }
}

std::span<const Object> World::get_object_types() const {
  constexpr std::size_t max_type_count = 2000;
  if (has_location_ || is_noisy_ || table_.objects.size() > max_type_count) return {};
  return table_.objects;
}

void World::draw_scene(Scene& scene) {
  Random random = scene_rng_;  // a local copy stays in registers
  const auto context_size = static_cast<int>(settings_.context_size);
  if (scene.speaker.cues.size() != cumulative_cues_.size()) {
    scene.speaker = scene.hearer = {std::vector<Object>(context_size), cumulative_cues_,
                                    std::vector<std::uint32_t>(context_size)};
  }
  const bool has_location = has_location_;
  const TableView table_view(table_);
  BitSplitter splitter(random.bits());
  const int overlap = 1 + static_cast<int>(splitter.draw_index(context_size));
  const int shared_count = scene.shared_count = settings_.equal_contexts ? context_size : overlap;

  // Eq. 1. Lookup tables indexed by `is_shared` avoid an unpredictable branch.
  const auto beta_s = static_cast<float>(settings_.beta_s);
  const auto beta_u = static_cast<float>(settings_.beta_u);
  const std::array<float, 2> cue_minima = {0, beta_s}, cue_ranges = {beta_u, 1 - beta_s};
  float cue_sum = 0;
  for (int index = 0; index < context_size; ++index) {
    const int is_shared = index < shared_count ? 1 : 0;
    // A shared object is generated from the same random bits in both views.
    const std::array<std::uint64_t, 2> bits = {random.bits(), random.bits()};
    const auto draw_into_view = [&](View& view, std::uint64_t object_bits) {
      const float proportion = draw_object(view.objects[index], view.type_indices[index],
                                           BitSplitter(object_bits), table_view, has_location);
      return view.cues[index] = cue_minima[is_shared] + cue_ranges[is_shared] * proportion;
    };
    cumulative_cues_[index] = cue_sum += draw_into_view(scene.speaker, bits[1]);
    draw_into_view(scene.hearer, bits[is_shared]);
  }
  const float topic_draw = splitter.get_uniform_float() * cue_sum;
  int topic = 0;
  for (int index = 0; index < context_size - 1; ++index)
    topic += cumulative_cues_[index] <= topic_draw ? 1 : 0;
  scene.topic = topic;
  scene_rng_ = random;
}

void World::add_noise(std::span<Object> objects) {
  for (Object& object : objects) {
    if (object_rng_.chance(settings_.object_noise)) {
      Object replacement;
      std::uint32_t type_index = 0;
      draw_object(replacement, type_index, BitSplitter(object_rng_.bits()), TableView(table_),
                  false);
      std::copy_n(replacement.features.begin(), table_.feature_names.size(),
                  object.features.begin());
      object.colour = replacement.colour;
      object.safe_radius = replacement.safe_radius;
    }
  }
  if (noise_offsets_.empty()) return;

  const int noisy_feature_count =
      has_location_ ? feature_count : static_cast<int>(table_.feature_names.size());
  for (Object& object : objects) {
    const std::array<std::uint64_t, 2> bits = {feature_rng_.bits(), feature_rng_.bits()};
    int squared_distance = 0;
    for (int feature = 0; feature < feature_count; ++feature) {
      const std::uint64_t quantile_index =
          (bits[feature / 4] >> (feature % 4 * 16)) % normal_quantile_count;
      const int old_value = object.features[feature];
      const int unclamped_value =
          old_value + (feature < noisy_feature_count ? noise_offsets_[quantile_index] : 0);
      const int new_value = std::min(std::max(unclamped_value, -half_span), half_span);
      object.features[feature] = static_cast<std::int16_t>(new_value);
      squared_distance +=
          feature < colour_feature_count ? (new_value - old_value) * (new_value - old_value) : 0;
    }
    const int colour_shift = static_cast<int>(std::sqrt(static_cast<float>(squared_distance))) + 1;
    object.safe_radius = static_cast<std::int16_t>(std::max(0, object.safe_radius - colour_shift));
  }
}

}  // namespace lexsweep::language_game
