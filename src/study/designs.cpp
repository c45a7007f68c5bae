#include "study/designs.hpp"

#include <boost/random/sobol.hpp>
#include <numeric>

#include "lexsweep/random.hpp"

namespace lexsweep {

Sample sample_latin_hypercube(std::size_t dimension_count, Index point_count, std::uint64_t seed) {
  Sample sample(dimension_count, std::vector<double>(point_count));
  Random random(seed, "latin_hypercube");
  for (std::vector<double>& coordinates : sample) {
    std::ranges::iota(coordinates, 0);
    random.shuffle(std::span(coordinates));
    for (double& coordinate : coordinates)
      coordinate = (coordinate + random.uniform()) / static_cast<double>(point_count);
  }
  return sample;
}

Sample sample_sobol(std::size_t dimension_count, Index point_count, std::uint64_t seed) {
  Random random(seed, "sobol");
  std::vector<std::uint64_t> shifts(dimension_count);
  for (std::uint64_t& shift : shifts) shift = random.bits();
  boost::random::sobol sequence(dimension_count);
  Sample sample(dimension_count);
  for (Index point = 0; point < point_count; ++point) {
    for (std::size_t dimension = 0; dimension < dimension_count; ++dimension) {
      // Boost omits the origin, which the first 2^k points need for their balance property.
      const std::uint64_t bits = (point == 0 ? 0 : sequence()) ^ shifts[dimension];
      sample[dimension].push_back(static_cast<double>(bits >> 11) * 0x1p-53);
    }
  }
  return sample;
}

Sample sample_saltelli(std::size_t dimension_count, Index block_count, std::uint64_t seed) {
  const Sample base_sample = sample_sobol(2 * dimension_count, block_count, seed);
  Sample sample(dimension_count);
  for (std::size_t dimension = 0; dimension < dimension_count; ++dimension) {
    for (Index block = 0; block < block_count; ++block) {
      for (std::size_t row = 0; row < dimension_count + 2; ++row) {
        const bool is_from_b = row == 1 || row == dimension + 2;
        sample[dimension].push_back(
            base_sample[dimension + (is_from_b ? dimension_count : 0)][block]);
      }
    }
  }
  return sample;
}

}  // namespace lexsweep
