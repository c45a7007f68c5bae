#include "models/language_game/ontology.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace lexsweep::language_game {
namespace {

using Block = PrototypeIndex::Block;

// A single bucket is faster to search than colour buckets up to this prototype count.
constexpr int max_single_bucket_size = 112;

void add_to_bucket(Prototype& prototype, PrototypeIndex& index, unsigned bucket) {
  const unsigned bucket_size = index.bucket_sizes[bucket]++;
  const std::size_t block = bucket_size / Block::size * index.bucket_count() + bucket;
  if (block >= index.blocks.size()) {
    Block empty_block = {};  // unused lanes get the maximum key
    std::ranges::fill(empty_block.rows[Block::row_count - 1],
                      std::numeric_limits<std::int32_t>::max());
    index.blocks.insert(index.blocks.end(), index.bucket_count(), empty_block);
  }
  std::fill(prototype.slots.begin() + std::popcount(prototype.bucket_mask), prototype.slots.end(),
            block * Block::size + bucket_size % Block::size);
  prototype.bucket_mask |= 1U << bucket;
}

// Adds `prototype` to every bucket whose search radius contains it, and recomputes its slack. Never
// removes it from a bucket.
void insert_by_colour(Prototype& prototype, PrototypeIndex& index) {
  const Features features = prototype.get_features();
  std::array<float, palette.size()> excess_distances;
  for (std::size_t colour = 0; colour < palette.size(); ++colour) {
    const auto squared_distance =
        static_cast<float>(compute_squared_colour_distance(features, palette[colour]));
    excess_distances[colour] =
        std::sqrt(squared_distance) - static_cast<float>(search_radii[colour] + 1);
  }
  // A prototype outside every radius joins the closest bucket, so that a full search finds it.
  const float limit =
      prototype.bucket_mask == 0 ? std::max(0.0F, std::ranges::min(excess_distances)) : 0;
  float slack = feature_span;
  for (unsigned colour = 0; colour < palette.size(); ++colour) {
    if ((prototype.bucket_mask >> colour & 1) != 0) continue;
    if (excess_distances[colour] > limit) {
      slack = std::min(slack, excess_distances[colour]);
    } else {
      add_to_bucket(prototype, index, colour);
    }
  }
  std::copy_n(features.begin(), colour_feature_count, prototype.indexed_colour.begin());
  prototype.get_squared_slack() = std::floor(slack * slack);
}

}  // namespace

void Ontology::clear() {
  prototypes_.clear();
  indexes_.clear();
  nearest_by_type_.clear();
}

// Adds a prototype for each object without a meaning, unless an identical one exists. A duplicate
// can only be the object's nearest prototype or one added earlier in this call.
void Ontology::add_prototypes(std::span<const Object> objects, const Meaning* nearest,
                              const Meaning* meanings) {
  const int old_size = size();
  for (std::size_t index = 0; index < objects.size(); ++index) {
    if (meanings[index] != no_index) continue;
    const Features& features = objects[index].features;
    bool is_duplicate = nearest[index] != no_index && get_prototype(nearest[index]) == features;
    for (Meaning new_meaning = old_size; new_meaning < size() && !is_duplicate; ++new_meaning) {
      is_duplicate = get_prototype(new_meaning) == features;
    }
    if (!is_duplicate) add_prototype(features);
  }
}

void Ontology::add_prototype(const Features& features) {
  const Meaning new_meaning = size();
  nearest_by_type_.resize(object_types_.size());
  for (std::size_t type_index = 0; type_index < object_types_.size(); ++type_index) {
    int squared_distance = 0;
    for (int feature = 0; feature < feature_count; ++feature) {
      const int difference = features[feature] - object_types_[type_index].features[feature];
      squared_distance += difference * difference;
    }
    if (squared_distance < nearest_by_type_[type_index].squared_distance)
      nearest_by_type_[type_index] = {new_meaning, squared_distance};
  }
  if (new_meaning % PrototypeIndex::capacity == 0) indexes_.push_back({{}, new_meaning > 0});
  std::ranges::copy(features, prototypes_.emplace_back().lanes.begin());
  prototypes_.back().get_example_count() = 1;
  if (new_meaning != max_single_bucket_size) return index_prototype(new_meaning);
  indexes_.front() = {{}, true};
  for (Meaning meaning = 0; meaning <= new_meaning; ++meaning) {
    prototypes_[meaning].bucket_mask = 0;
    index_prototype(meaning);
  }
}

void Ontology::reindex_drifted_prototypes(std::span<const Meaning> meanings) {
  for (const Meaning meaning : meanings) {
    if (meaning != no_index && prototypes_[meaning].get_squared_slack() < 0)
      index_prototype(meaning);
  }
}

void Ontology::index_prototype(Meaning meaning) {
  Prototype& prototype = prototypes_[meaning];
  PrototypeIndex& index = indexes_[meaning / PrototypeIndex::capacity];
  if (index.has_colour_buckets) {
    insert_by_colour(prototype, index);
  } else {
    add_to_bucket(prototype, index, 0);
    prototype.get_squared_slack() = std::numeric_limits<float>::max();
  }
  kernels_->write_prototype(index, prototype, meaning);
}

}  // namespace lexsweep::language_game
