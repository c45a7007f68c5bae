#include "results/cost_record.hpp"

#include <algorithm>
#include <array>

namespace lexsweep {

CostTable decode_costs(const Space& space, std::span<const CostRecord> records) {
  CostTable table(space);
  for (const auto& [index, run_count, mean, max, peak_bytes, cancelled] : records) {
    const auto is_valid = [](float value) { return value >= 0 && value < 1e18F; };
    if (index < table.entries.size() &&
        std::ranges::all_of(std::array{mean, max, peak_bytes, cancelled}, is_valid))
      table.entries[index] = {double{mean} * run_count, run_count, max, peak_bytes, cancelled};
  }
  return table;
}

void encode_costs(const CostTable& table, std::span<CostRecord> records) {
  for (CostRecord& record : records) {
    if (record.index >= table.entries.size()) continue;
    const PointCost& cost = table.entries[record.index];
    record = {record.index,     cost.run_count,  static_cast<float>(cost.get_mean_seconds()),
              cost.max_seconds, cost.peak_bytes, cost.cancelled_seconds};
  }
}

}  // namespace lexsweep
