#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/range.hpp"

namespace lexsweep {

// Points in the unit hypercube, indexed by dimension and then by point.
using Sample = std::vector<std::vector<double>>;

// Returns a Latin hypercube sample: each of `point_count` equal strata of every dimension contains
// one point.
Sample sample_latin_hypercube(std::size_t dimension_count, Index point_count, std::uint64_t seed);

// Returns the first `point_count` points of a Sobol sequence with a random digital shift.
// Increasing `point_count` only appends points.
Sample sample_sobol(std::size_t dimension_count, Index point_count, std::uint64_t seed);

// Returns `block_count` blocks of `dimension_count` + 2 points: A, B, and then, for each dimension,
// A with that coordinate replaced by B's.
Sample sample_saltelli(std::size_t dimension_count, Index block_count, std::uint64_t seed);

}  // namespace lexsweep
