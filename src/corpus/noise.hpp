#pragma once

#include <cstdint>
#include <span>

#include "corpus/corpus.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep::word_learning {

// Replaces each ID in `occurrences`, with probability `noise`, by a different ID sampled uniformly
// from [0, type_count). Does nothing if `type_count` is less than 2.
void apply_substitution_noise(std::span<Id> occurrences, std::size_t type_count, double noise,
                              Random& random);

}  // namespace lexsweep::word_learning
