#include "models/word_learning/presentation.hpp"

#include <numeric>
#include <vector>

#include "corpus/noise.hpp"

namespace lexsweep::word_learning {

Presentation::Presentation(const Corpus& corpus, const Settings& settings, std::uint64_t seed)
    : corpus_(corpus),
      settings_(settings),
      order_rng_(seed, "order"),
      speech_rng_(seed, "speech noise"),
      object_rng_(seed, "object noise") {}

const Situations& Presentation::generate_next_pass() {
  if (settings_.shuffle) {
    shuffle_situations();
  } else {
    pass_ = corpus_.situations;
  }
  apply_substitution_noise(pass_.get_words(), corpus_.words.size(), settings_.speech_noise,
                           speech_rng_);
  apply_substitution_noise(pass_.get_objects(), corpus_.objects.size(), settings_.object_noise,
                           object_rng_);
  return pass_;
}

void Presentation::shuffle_situations() {
  std::vector<std::size_t> order(corpus_.situations.size());
  std::ranges::iota(order, 0);
  order_rng_.shuffle(std::span(order));
  pass_ = {};
  for (const std::size_t index : order) pass_.add_situation(corpus_.situations[index]);
}

}  // namespace lexsweep::word_learning
