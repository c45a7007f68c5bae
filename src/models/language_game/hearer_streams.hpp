#pragma once

#include "models/language_game/lexicon.hpp"

namespace lexsweep::language_game {

// The hearer's random streams, for tie-breaking and speech noise. Training uses `part` 0 and the
// test of generation g uses `part` g, so that skipping a test changes no other result.
struct HearerStreams {
  HearerStreams(std::uint64_t seed, std::uint64_t part)
      : tie_rng(seed, "ties", part), speech_rng(seed, "speech_noise", part) {}

  // Returns `spoken_word`, or with probability `noise_probability` a different word drawn uniformly
  // from the invented words.
  Word apply_speech_noise(Word spoken_word, double noise_probability, Word invented_word_count) {
    const bool is_misheard = speech_rng.chance(noise_probability) && invented_word_count > 1;
    return is_misheard ? speech_rng.other_than(spoken_word, invented_word_count) : spoken_word;
  }

  Random tie_rng, speech_rng;
};

}  // namespace lexsweep::language_game
