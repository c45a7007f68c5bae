#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "lexsweep/random.hpp"
#include "models/language_game/prototype_index.hpp"

namespace lexsweep::language_game {

// The argmax of Eq. 5, in training and in the test: the hearer selects the object with the maximum
// preference, and breaks ties uniformly at random.
struct Guess {
  // The first candidate added with the maximum preference, or `no_index`.
  int object = no_index;
  // The number of candidates with the maximum preference.
  int tie_count = 0;
  // The bit pattern of the maximum preference. Non-negative doubles have the same order as their
  // bit patterns, and integer comparison needs no branch.
  std::int64_t max_preference_bits = -1;

  // Updates the maximum with `candidate`. Returns true if `preference` equals the previous maximum.
  // A candidate with `is_excluded` set neither becomes the maximum nor ties.
  [[gnu::always_inline]] bool add_candidate(int candidate, double preference,
                                            bool is_excluded = false) {
    const auto preference_bits = std::bit_cast<std::int64_t>(preference) | std::int64_t{is_excluded}
                                                                               << 63;
    const bool is_tie = preference_bits == max_preference_bits;
    const int is_better = preference_bits > max_preference_bits ? 1 : 0;
    object += (candidate - object) * is_better;
    tie_count += (1 - tie_count) * is_better + (is_tie ? 1 : 0);
    max_preference_bits = std::max(max_preference_bits, preference_bits);
    return is_tie;
  }

  // Returns true with probability 1 / `tie_count`. Does not advance `tie_rng` if there is no tie.
  bool draw_tie_break(Random& tie_rng) const {
    return tie_count == 1 || tie_rng.below(tie_count) == 0;
  }
};

}  // namespace lexsweep::language_game
