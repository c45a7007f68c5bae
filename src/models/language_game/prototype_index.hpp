#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "models/language_game/world.hpp"

namespace lexsweep::language_game {

// The index of a prototype in its agent's Ontology.
using Meaning = std::int32_t;
constexpr std::int32_t no_index = -1;

// An exact nearest-neighbour index over up to `capacity` prototypes. A larger ontology has several
// indexes: prototype m is in index m / capacity.
//
// Algorithm. The squared distance from object o to prototype p is |o|^2 - 2 o.p + |p|^2, whose
// first term is independent of p. A prototype's key is the sum of the other two terms, times
// `capacity`, plus m % capacity. The minimum key therefore identifies the nearest prototype, and
// the oldest one on a tie. Keys are computed for a SIMD block of 16 prototypes at a time.
//
// The nearest prototype almost always has a colour close to the object's. A large index therefore
// has one bucket per palette colour, and a search starts in the bucket of Object::colour. It scans
// all buckets only if the distance to the best match is at least Object::safe_radius.
//
// Invariants:
// - A prototype is in the bucket of every colour whose search radius contains it, and in at least
//   one bucket. Membership of other buckets affects only speed.
// - An unused lane has the maximum key, so it is never selected.
// - All arithmetic is integer, so every instruction set returns the same result.
struct PrototypeIndex {
  static constexpr int capacity = 512;
  static constexpr int object_scale = 32, prototype_scale = -2 * capacity / object_scale;
  // Subtracted from |p|^2, so that keys fit in a signed 32-bit integer.
  static constexpr int distance_offset = feature_count * feature_span * feature_span / 4;

  // 16 prototypes: three rows of scaled feature pairs, then one row of the keys' constant terms.
  struct alignas(64) Block {
    static constexpr unsigned size = 16, row_count = feature_count / 2 + 1;
    std::int32_t rows[row_count][size];
  };

  // Interleaved by bucket: block i of bucket b is at index i * bucket_count() + b.
  std::vector<Block> blocks;
  bool has_colour_buckets = false;
  std::array<std::uint16_t, palette.size()> bucket_sizes{};

  std::size_t bucket_count() const { return has_colour_buckets ? palette.size() : 1; }
  void archive_state(StateArchive& archive) { archive(blocks, has_colour_buckets, bucket_sizes); }
};

// A category's prototype and its storage slots in a PrototypeIndex. Occupies one cache line.
struct alignas(64) Prototype {
  // The mean features of the examples, followed by the example count and the squared slack.
  std::array<float, feature_count + 2> lanes{};
  float& get_example_count() { return lanes[feature_count]; }
  // The squared distance that the colour may move from `indexed_colour` before the prototype may
  // need another bucket.
  float& get_squared_slack() { return lanes[feature_count + 1]; }
  std::array<std::int16_t, colour_feature_count> indexed_colour{};
  std::uint16_t bucket_mask = 0;  // bit b is set if the prototype is in bucket b
  // One slot per bucket, as block * Block::size + lane. Unused entries repeat the last slot.
  std::array<std::uint16_t, palette.size()> slots{};

  // get_features() rounds the mean to the nearest integers. Conversion to int truncates towards
  // zero, so this offset first makes the values positive. round_features() in kernels.cpp is the
  // SIMD equivalent.
  static constexpr int rounding_offset = 1024;
  Features get_features() const {
    Features rounded;
    for (int index = 0; index < feature_count; ++index) {
      const auto biased = static_cast<int>(lanes[index] + (rounding_offset + 0.5F));
      rounded[index] = static_cast<std::int16_t>(biased - rounding_offset);
    }
    return rounded;
  }
};

// The dispatch table of the game's SIMD functions, which kernels.cpp implements.
struct Kernels {
  // Writes each object's nearest prototype to `nearest`; ties select the oldest. Writes the same
  // value to `meanings` if no other object has it, and `no_index` otherwise. Both arrays need a
  // capacity of objects.size() rounded up to a multiple of 4.
  void (*discriminate_objects)(std::span<const PrototypeIndex> indexes,
                               std::span<const Object> objects, Meaning* nearest,
                               Meaning* meanings);
  // Computes `meanings` from `nearest` for `count` objects, as discriminate_objects does.
  void (*keep_unique_meanings)(std::size_t count, const Meaning* nearest, Meaning* meanings);
  // Writes `prototype` to each of its slots in `index`.
  void (*write_prototype)(PrototypeIndex& index, const Prototype& prototype, Meaning meaning);
  // Adds each object to the running mean of prototypes[meaning], skipping meanings that are
  // `no_index`. Sets a negative slack on each prototype that may have entered the search radius of
  // another bucket, and returns true if there is one.
  bool (*update_means)(Prototype* prototypes, PrototypeIndex* indexes,
                       std::span<const Object> objects, const Meaning* meanings);
};

// Returns the kernels for the best instruction set that this CPU supports.
const Kernels& get_kernels();

}  // namespace lexsweep::language_game
