#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "study/costs.hpp"

namespace lexsweep {

// An element of the array `lexsweep_costs`, which has one for each point with a requested cell. Its
// little-endian layout is part of the results format.
struct CostRecord {
  std::uint32_t index = 0;  // in CostTable::entries
  std::uint32_t run_count = 0;
  float mean_seconds = 0, max_seconds = 0, peak_bytes = 0, cancelled_seconds = 0;
};
static_assert(sizeof(CostRecord) == 24);

// Returns the table of `space` with the values of `records`. Ignores invalid records, since no
// result depends on them.
CostTable decode_costs(const Space& space, std::span<const CostRecord> records);
// Sets the values of each of `records` to those of its entry in `table`.
void encode_costs(const CostTable& table, std::span<CostRecord> records);

}  // namespace lexsweep
