#pragma once

#include <limits>
#include <span>
#include <vector>

#include "models/language_game/prototype_index.hpp"

namespace lexsweep::language_game {

// The result of the discrimination game, by object: the nearest prototype, and the meaning, which
// is `no_index` if another object has the same nearest prototype.
struct Categories {
  // The vectors have 3 elements of padding, because the kernels write 4 elements at a time.
  explicit Categories(std::size_t object_count)
      : nearest(object_count + 3), meanings(object_count + 3) {}
  std::vector<Meaning> nearest, meanings;
};

// One agent's categories, each represented by a prototype.
class Ontology {
 public:
  // A non-empty `object_types` enables a lookup table of each type's nearest prototype, which
  // replaces the search. It requires fixed prototypes, must list every object that can be
  // perceived, and must outlive the Ontology.
  explicit Ontology(std::span<const Object> object_types = {}) : object_types_(object_types) {}

  int size() const { return static_cast<int>(prototypes_.size()); }
  Features get_prototype(Meaning meaning) const { return prototypes_[meaning].get_features(); }
  void clear();
  void archive_state(StateArchive& archive) { archive(nearest_by_type_, prototypes_, indexes_); }

  // Writes the nearest prototype and the meaning of each of `objects` to `categories`.
  void discriminate_objects(std::span<const Object> objects, Categories& categories) const {
    kernels_->discriminate_objects(indexes_, objects, categories.nearest.data(),
                                   categories.meanings.data());
  }

  // Discriminates the objects of `view`, using the lookup table if there is one.
  void discriminate_objects(const View& view, Categories& categories) const {
    if (nearest_by_type_.empty()) return discriminate_objects(view.objects, categories);
    for (std::size_t index = 0; index < view.type_indices.size(); ++index)
      categories.nearest[index] = nearest_by_type_[view.type_indices[index]].meaning;
    kernels_->keep_unique_meanings(view.type_indices.size(), categories.nearest.data(),
                                   categories.meanings.data());
  }

  // Updates the prototypes from the objects with indices in [`first`, `end`). `categories` must be
  // the current result of discriminate_objects() for `objects`.
  void adapt_prototypes(std::span<const Object> objects, const Categories& categories,
                        std::size_t first, std::size_t end, PrototypeRule rule) {
    const auto selected_objects = objects.subspan(first, end - first);
    const auto meanings = std::span(categories.meanings).subspan(first, end - first);
    // `no_index` has every bit set, so a bitwise OR detects it without a branch per object.
    Meaning combined_bits = 0;
    for (const Meaning meaning : meanings) combined_bits |= meaning;
    if (combined_bits == no_index)
      add_prototypes(selected_objects, &categories.nearest[first], meanings.data());
    if (rule == PrototypeRule::running_mean &&
        kernels_->update_means(prototypes_.data(), indexes_.data(), selected_objects,
                               meanings.data())) {
      reindex_drifted_prototypes(meanings);
    }
  }

 private:
  void add_prototypes(std::span<const Object> objects, const Meaning* nearest,
                      const Meaning* meanings);
  void add_prototype(const Features& features);
  void reindex_drifted_prototypes(std::span<const Meaning> meanings);
  void index_prototype(Meaning meaning);

  struct NearestPrototype {
    Meaning meaning = no_index;
    int squared_distance = std::numeric_limits<int>::max();
  };
  std::span<const Object> object_types_;
  std::vector<NearestPrototype> nearest_by_type_;  // empty until the first prototype is added
  const Kernels* kernels_ = &get_kernels();
  std::vector<Prototype> prototypes_;
  std::vector<PrototypeIndex> indexes_;
};

}  // namespace lexsweep::language_game
