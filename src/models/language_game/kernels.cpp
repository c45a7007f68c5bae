// SIMD kernels of the discrimination game: the nearest-prototype search and the running-mean
// update. prototype_index.hpp describes the keys and buckets.
//
// Algorithm. Objects are processed in groups of 4. The search of each object's colour bucket yields
// a vector of per-lane minimum keys, and the 4 vectors are reduced together to one key each. An
// object whose match is not within its safe radius is then searched for in all buckets.
//
// Invariants. Distances are integers, and the mean update uses one multiply and one add that are
// never fused. Results are therefore bit-identical for every vector width, which a test checks on
// each supported instruction set.
#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <limits>

#include "models/language_game/prototype_index.hpp"

// Highway compiles this file once per instruction set, and selects one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/language_game/kernels.cpp"
// The fallback target must be EMU128: a scalar lane cannot store a pair of features.
#define HWY_BROKEN_EMU128 0
#include <hwy/foreach_target.h>
// foreach_target.h must be included before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lexsweep::language_game::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Block = PrototypeIndex::Block;
using KeyTag = hn::CappedTag<std::int32_t, Block::size>;
using PairTag = hn::Repartition<std::int16_t, KeyTag>;
using Int32x4 = hn::FixedTag<std::int32_t, 4>;
using Int16x8 = hn::FixedTag<std::int16_t, 8>;

constexpr std::int32_t max_key = std::numeric_limits<std::int32_t>::max();
constexpr int meaning_bit_count = std::countr_zero(unsigned{PrototypeIndex::capacity});

// Returns a[2i] * b[2i] + a[2i+1] * b[2i+1] in 32-bit lane i.
template <class Tag, class ShortVector>
HWY_INLINE hn::Vec<Tag> multiply_add_pairs(Tag tag, ShortVector a, ShortVector b) {
  auto second_sum = hn::Zero(tag);
  const auto sum = hn::ReorderWidenMulAccumulate(tag, a, b, hn::Zero(tag), second_sum);
  return hn::RearrangeToOddPlusEven(sum, second_sum);
}

// An Object is loaded as 8 lanes: 6 features, `colour` and `safe_radius`.
static_assert(sizeof(Object) == 16 && offsetof(Object, features) == 0 &&
              offsetof(Object, safe_radius) == 14);
HWY_INLINE hn::Vec<Int16x8> load_object(const Object& object) {
  return hn::LoadU(Int16x8(), reinterpret_cast<const std::int16_t*>(&object));
}

// Reduces `a`, `b`, `c` and `d` with `combine` within each 128-bit block. Lanes 0 to 3 of each
// result block contain the four reductions.
template <class Tag, class Combine>
HWY_INLINE hn::Vec<Tag> reduce_four_vectors(Tag tag, hn::Vec<Tag> a, hn::Vec<Tag> b, hn::Vec<Tag> c,
                                            hn::Vec<Tag> d, Combine combine) {
  const hn::Repartition<std::int64_t, Tag> wide_tag;
  const auto ab = hn::BitCast(
      wide_tag, combine(hn::InterleaveLower(tag, a, b), hn::InterleaveUpper(tag, a, b)));
  const auto cd = hn::BitCast(
      wide_tag, combine(hn::InterleaveLower(tag, c, d), hn::InterleaveUpper(tag, c, d)));
  return combine(hn::BitCast(tag, hn::InterleaveLower(wide_tag, ab, cd)),
                 hn::BitCast(tag, hn::InterleaveUpper(wide_tag, ab, cd)));
}

struct MinOp {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Min(a, b);
  }
};
struct AddOp {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Add(a, b);
  }
};

// Returns the per-lane minimum key for `object` over blocks `first`, `first` + `step`, and so on.
HWY_INLINE hn::Vec<KeyTag> compute_min_keys(std::span<const Block> blocks, std::size_t first,
                                            std::size_t step, const Object& object) {
  const auto broadcast_pair = [&](std::size_t pair) HWY_ATTR {
    std::int32_t packed_pair = 0;
    std::memcpy(&packed_pair, &object.features[2 * pair], sizeof packed_pair);
    return hn::Mul(hn::BitCast(PairTag(), hn::Set(KeyTag(), packed_pair)),
                   hn::Set(PairTag(), PrototypeIndex::object_scale));
  };
  const auto red_green = broadcast_pair(0), blue_shape = broadcast_pair(1),
             location = broadcast_pair(2);
  auto min_keys = hn::Set(KeyTag(), max_key);
  const Block* start = blocks.data();
  do {
    const Block& block = start[first];
    for (std::size_t lane = 0; lane < Block::size; lane += hn::Lanes(KeyTag())) {
      const auto compute_term = [&](hn::Vec<PairTag> pair, std::size_t row) HWY_ATTR {
        return multiply_add_pairs(
            KeyTag(), pair, hn::BitCast(PairTag(), hn::Load(KeyTag(), block.rows[row] + lane)));
      };
      min_keys = hn::Min(
          min_keys,
          hn::Add(hn::Add(compute_term(red_green, 0), compute_term(blue_shape, 1)),
                  hn::Add(compute_term(location, 2), hn::Load(KeyTag(), block.rows[3] + lane))));
    }
  } while ((start += step) != std::to_address(blocks.end()));
  return min_keys;
}

HWY_NOINLINE Meaning search_all_buckets(std::span<const PrototypeIndex> indexes,
                                        const Object& object) {
  Meaning nearest = no_index;
  std::int32_t min_distance = max_key >> meaning_bit_count;
  for (std::size_t index_number = 0; index_number < indexes.size(); ++index_number) {
    const std::int32_t key = hn::GetLane(
        hn::MinOfLanes(KeyTag(), compute_min_keys(indexes[index_number].blocks, 0, 1, object)));
    if (key >> meaning_bit_count >= min_distance) continue;
    min_distance = key >> meaning_bit_count;
    nearest = static_cast<Meaning>(index_number * PrototypeIndex::capacity) +
              (key & (PrototypeIndex::capacity - 1));
  }
  return nearest;
}

// Applies `transform` to the first 4 `objects`, and reduces the results with reduce_four_vectors().
// Missing objects repeat the first result.
template <class Tag, class Transform, class Combine>
HWY_INLINE hn::Vec<Tag> map_reduce_objects(Tag tag, std::span<const Object> objects,
                                           Transform transform, Combine combine) {
  const auto first = transform(objects[0]);
  const auto second = objects.size() > 1 ? transform(objects[1]) : first;
  const auto third = objects.size() > 2 ? transform(objects[2]) : first;
  const auto fourth = objects.size() > 3 ? transform(objects[3]) : first;
  return reduce_four_vectors(tag, first, second, third, fourth, combine);
}

HWY_INLINE hn::Vec<Int32x4> search_colour_buckets(const PrototypeIndex& index,
                                                  std::span<const Object> objects) {
  const auto compute_keys = [&](const Object& object) HWY_ATTR {
    return compute_min_keys(index.blocks, index.has_colour_buckets ? object.colour : 0,
                            index.bucket_count(), object);
  };
  HWY_ALIGN std::int32_t lanes[Block::size];
  hn::Store(map_reduce_objects(KeyTag(), objects, compute_keys, MinOp()), KeyTag(), lanes);
  auto min_keys = hn::Load(Int32x4(), lanes);
  for (std::size_t lane = 4; lane < hn::Lanes(KeyTag()); lane += 4) {
    min_keys = hn::Min(min_keys, hn::Load(Int32x4(), lanes + lane));
  }
  return min_keys;
}

// Returns safe_radius^2 - |o|^2 - distance_offset for the first 4 `objects`. If the distance term
// of a key is below this threshold, no other bucket contains a nearer prototype.
HWY_INLINE hn::Vec<Int32x4> compute_safe_thresholds(std::span<const Object> objects) {
  const auto compute_terms = [&](const Object& object) HWY_ATTR {
    HWY_ALIGN constexpr std::int16_t signs[] = {-1, -1, -1, -1, -1, -1, 0, 1};
    const auto lanes = load_object(object);
    return multiply_add_pairs(Int32x4(), lanes, hn::Mul(lanes, hn::Load(Int16x8(), signs)));
  };
  return hn::Sub(map_reduce_objects(Int32x4(), objects, compute_terms, AddOp()),
                 hn::Set(Int32x4(), PrototypeIndex::distance_offset));
}

// Writes the nearest prototypes of the first 4 `objects` to `nearest`.
HWY_INLINE void find_nearest_prototypes(std::span<const PrototypeIndex> indexes,
                                        std::span<const Object> objects, Meaning* nearest) {
  const auto extract_meanings = [](hn::Vec<Int32x4> keys) HWY_ATTR {
    return hn::And(keys, hn::Set(Int32x4(), PrototypeIndex::capacity - 1));
  };
  const auto first_keys = search_colour_buckets(indexes.front(), objects);
  auto best_meanings = extract_meanings(first_keys),
       min_distances = hn::ShiftRight<meaning_bit_count>(first_keys);
  for (std::size_t index_number = 1; index_number < indexes.size(); ++index_number) {
    const auto keys = search_colour_buckets(indexes[index_number], objects);
    const auto distances = hn::ShiftRight<meaning_bit_count>(keys);
    const auto base_meaning =
        hn::Set(Int32x4(), static_cast<Meaning>(index_number * PrototypeIndex::capacity));
    best_meanings = hn::IfThenElse(hn::Lt(distances, min_distances),
                                   hn::Add(base_meaning, extract_meanings(keys)), best_meanings);
    min_distances = hn::Min(min_distances, distances);
  }
  hn::StoreU(best_meanings, Int32x4(), nearest);
  if (!indexes.front().has_colour_buckets) return;
  std::uint8_t safe_mask[8] = {};
  hn::StoreMaskBits(Int32x4(), hn::Lt(min_distances, compute_safe_thresholds(objects)), safe_mask);
  for (unsigned unsafe_bits = safe_mask[0] ^ 0b1111U; unsafe_bits != 0;
       unsafe_bits &= unsafe_bits - 1) {
    const std::size_t index = std::countr_zero(unsafe_bits);
    if (index < objects.size()) nearest[index] = search_all_buckets(indexes, objects[index]);
  }
}

HWY_INLINE void keep_unique_meanings(std::size_t count, const Meaning* nearest, Meaning* meanings) {
  for (std::size_t first = 0; first < count; first += 4) {
    const auto nearest_lanes = hn::LoadU(Int32x4(), nearest + first);
    auto match_counts = hn::Zero(Int32x4());
    for (std::size_t other = 0; other < count; ++other) {
      match_counts = hn::Sub(
          match_counts,
          hn::VecFromMask(Int32x4(), hn::Eq(nearest_lanes, hn::Set(Int32x4(), nearest[other]))));
    }
    hn::StoreU(hn::Or(nearest_lanes,
                      hn::VecFromMask(Int32x4(), hn::Gt(match_counts, hn::Set(Int32x4(), 1)))),
               Int32x4(), meanings + first);
  }
}

void discriminate_objects(std::span<const PrototypeIndex> indexes, std::span<const Object> objects,
                          Meaning* nearest, Meaning* meanings) {
  if (indexes.empty()) {
    std::fill_n(nearest, objects.size(), no_index);
    std::fill_n(meanings, objects.size(), no_index);
    return;
  }
  for (std::size_t first = 0; first < objects.size(); first += 4) {
    find_nearest_prototypes(indexes, objects.subspan(first), nearest + first);
  }
  keep_unique_meanings(objects.size(), nearest, meanings);
}

using FloatTag = hn::CappedTag<float, 8>;
using IntTag = hn::RebindToSigned<FloatTag>;
using ShortTag = hn::Rebind<std::int16_t, FloatTag>;

// Returns Prototype::get_features(), padded with zeros to 8 lanes.
HWY_INLINE hn::Vec<Int16x8> round_features(const Prototype& prototype) {
  HWY_ALIGN std::int16_t biased[8];
  for (std::size_t lane = 0; lane < 8; lane += hn::Lanes(FloatTag())) {
    const auto mean = hn::Add(hn::Load(FloatTag(), prototype.lanes.data() + lane),
                              hn::Set(FloatTag(), Prototype::rounding_offset + 0.5F));
    hn::Store(hn::DemoteTo(ShortTag(), hn::ConvertTo(IntTag(), mean)), ShortTag(), biased + lane);
  }
  return hn::IfThenElseZero(
      hn::FirstN(Int16x8(), feature_count),
      hn::Sub(hn::Load(Int16x8(), biased), hn::Set(Int16x8(), Prototype::rounding_offset)));
}

// Writes `prototype` to each of its slots in `index`. Returns the squared distance of its colour
// from `indexed_colour`, which shares a horizontal sum with the key's constant term.
HWY_INLINE int write_slots(PrototypeIndex& index, const Prototype& prototype, Meaning meaning) {
  const auto features = round_features(prototype);
  const auto indexed_colour = hn::LoadU(Int16x8(), prototype.indexed_colour.data());
  const auto drift = hn::IfThenElseZero(hn::FirstN(Int16x8(), colour_feature_count),
                                        hn::Sub(features, indexed_colour));
  const auto squares = multiply_add_pairs(Int32x4(), features, features),
             drifts = multiply_add_pairs(Int32x4(), drift, drift);
  auto sums = hn::Add(hn::InterleaveLower(Int32x4(), squares, drifts),
                      hn::InterleaveUpper(Int32x4(), squares, drifts));
  sums = hn::Add(sums, hn::Shuffle1032(sums));
  HWY_ALIGN std::int32_t rows[4], totals[4];
  hn::Store(sums, Int32x4(), totals);
  hn::Store(hn::BitCast(Int32x4(),
                        hn::Mul(features, hn::Set(Int16x8(), PrototypeIndex::prototype_scale))),
            Int32x4(), rows);
  rows[3] = (totals[0] - PrototypeIndex::distance_offset) * PrototypeIndex::capacity +
            (meaning & (PrototypeIndex::capacity - 1));
  Block* blocks = index.blocks.data();
  const auto write_slot = [&](unsigned slot) {
    for (unsigned row = 0; row < Block::row_count; ++row) {
      blocks[slot / Block::size].rows[row][slot % Block::size] = rows[row];
    }
  };
  // Most prototypes have 1 or 2 slots, and a redundant write is cheaper than a branch.
  write_slot(prototype.slots[0]);
  write_slot(prototype.slots[1]);
  for (std::size_t slot_index = 2; slot_index < palette.size() &&
                                   prototype.slots[slot_index] != prototype.slots[slot_index - 1];
       ++slot_index) {
    write_slot(prototype.slots[slot_index]);
  }
  return totals[1];
}

void write_prototype(PrototypeIndex& index, const Prototype& prototype, Meaning meaning) {
  write_slots(index, prototype, meaning);
}

bool update_means(Prototype* prototypes, PrototypeIndex* indexes, std::span<const Object> objects,
                  const Meaning* meanings) {
  bool has_drifted = false;
  for (const Object& object : objects) {
    const Meaning meaning = *meanings++;
    if (meaning == no_index) continue;
    Prototype& prototype = prototypes[meaning];
    // The vector update overwrites the last two lanes, so save the example count and slack.
    const float example_count = prototype.get_example_count() + 1,
                squared_slack = prototype.get_squared_slack();
    for (std::size_t lane = 0; lane < 8; lane += hn::Lanes(FloatTag())) {
      const auto object_lanes =
          hn::LoadU(ShortTag(), reinterpret_cast<const std::int16_t*>(&object) + lane);
      const auto mean = hn::Load(FloatTag(), prototype.lanes.data() + lane);
      const auto difference =
          hn::Sub(hn::ConvertTo(FloatTag(), hn::PromoteTo(IntTag(), object_lanes)), mean);
      hn::Store(hn::Add(mean, hn::Mul(difference, hn::Set(FloatTag(), 1 / example_count))),
                FloatTag(), prototype.lanes.data() + lane);
    }
    const int squared_drift =
        write_slots(indexes[meaning >> meaning_bit_count], prototype, meaning);
    prototype.get_example_count() = example_count;
    prototype.get_squared_slack() = squared_slack;
    if (static_cast<float>(squared_drift) > squared_slack) [[unlikely]] {
      prototype.get_squared_slack() = -1;
      has_drifted = true;
    }
  }
  return has_drifted;
}

const Kernels* get_target_kernels() {
  static constexpr Kernels target_kernels = {discriminate_objects, keep_unique_meanings,
                                             write_prototype, update_means};
  return &target_kernels;
}

}  // namespace lexsweep::language_game::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lexsweep::language_game {

HWY_EXPORT(get_target_kernels);

const Kernels& get_kernels() { return *HWY_DYNAMIC_DISPATCH(get_target_kernels)(); }

}  // namespace lexsweep::language_game
#endif
