#include "corpus/noise.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

namespace lexsweep::word_learning {

void apply_substitution_noise(std::span<Id> occurrences, std::size_t type_count, double noise,
                              Random& random) {
  if (noise == 0 || type_count < 2) return;
  // Comparing 53 random bits with `threshold` is equivalent to `random.uniform() < noise`, and
  // avoids a conversion to double for each sample.
  const auto threshold = static_cast<std::uint64_t>(std::ceil(noise * 0x1p53));
  // Collect the substitutions of each block before applying them, to avoid branch mispredictions.
  std::array<Id*, 256> substitutions;
  while (!occurrences.empty()) {
    const std::span<Id> block =
        occurrences.first(std::min(occurrences.size(), substitutions.size()));
    std::size_t substitution_count = 0;
    for (Id& occurrence : block) {
      substitutions[substitution_count] = &occurrence;
      substitution_count += static_cast<std::size_t>(random.bits() >> 11 < threshold);
    }
    for (Id* substitution : std::span(substitutions).first(substitution_count)) {
      *substitution = random.other_than(*substitution, static_cast<Id>(type_count));
    }
    occurrences = occurrences.subspan(block.size());
  }
}

}  // namespace lexsweep::word_learning
