#pragma once

#include <cstdint>

#include "lexsweep/random.hpp"
#include "models/word_learning/settings.hpp"

namespace lexsweep::word_learning {

// Generates passes over `corpus` with the shuffling and noise of `settings`, independently of the
// learner. Both arguments must outlive this object.
class Presentation {
 public:
  Presentation(const Corpus& corpus, const Settings& settings, std::uint64_t seed);

  // Returns the next pass, which the next call overwrites.
  const Situations& generate_next_pass();

 private:
  void shuffle_situations();

  const Corpus& corpus_;
  const Settings& settings_;
  Random order_rng_, speech_rng_, object_rng_;
  Situations pass_;
};

}  // namespace lexsweep::word_learning
