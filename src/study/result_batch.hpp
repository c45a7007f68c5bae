#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/range.hpp"
#include "lexsweep/model.hpp"

namespace lexsweep {

// The state of a cell. A `partial` run finished before a measure was added to the study, and must
// be repeated to record that measure. An `unrequested` cell is in the grid, but no job requests it.
enum class Status : std::int8_t { pending = 0, done = 1, failed = 2, partial = 3, unrequested = 4 };

constexpr bool has_values(Status status) {
  return status == Status::done || status == Status::partial;
}

constexpr bool has_executed(Status status) {
  return has_values(status) || status == Status::failed;
}

struct Failure {
  Index cell = 0;
  std::string message;
  // True if the run terminated its process. It is then retried only in a child process.
  bool has_crashed = false;
};

// In a recorded series with labels, this NaN bit pattern pads a label's series after its last step.
constexpr std::uint64_t series_padding_bits = 0x7ff8'0000'0000'0e0d;

inline bool is_series_padding(double value) {
  return std::bit_cast<std::uint64_t>(value) == series_padding_bits;
}

// Measure values with their shapes, from a model that declares no measures. See dynamic_schema.hpp.
struct DynamicValues {
  struct Entry {
    Index run_index, shape_index;
    Range value_range;
  };
  std::vector<Measure> shapes;
  std::vector<Entry> entries;  // in run order
  std::vector<double> values;

  // Appends `recorded_values`, with the layout `shape`, for the run at `run_index` in the batch.
  void add_entry(Index run_index, const Measure& shape, std::span<const double> recorded_values);
};

// The resources that each of some consecutive runs of a batch has used.
struct RunCost {
  Index end = 0;  // the index in the batch after the last of those runs
  Seconds duration{};
  Index peak_bytes = 0;  // the resident memory of the process that computed them
};

// The values of a batch of runs, indexed by stored array. Each inner vector is in run order.
using ArrayValues = std::vector<std::vector<double>>;

// The results of a batch of runs.
struct ResultBatch {
  Ranges cells;
  // `status` and each array in `values` are in the order of `cells`.
  std::vector<Status> status;
  ArrayValues values;
  // The error messages of a subset of the failed runs.
  std::vector<Failure> failures;
  // Each entry applies from the end of the previous one. Empty unless RunOptions::measures_costs.
  std::vector<RunCost> costs{};
  // The checkpoints of the runs, which are deleted when the batch is committed.
  std::vector<std::string> checkpoint_names{};
  // For a dynamic schema: holds the values until fill_value_arrays moves them into `values`.
  DynamicValues dynamic_values{};

  Index run_count() const { return status.size(); }
  // Returns the number of leading runs that have an entry in `costs`.
  Index get_timed_count() const { return costs.empty() ? 0 : costs.back().end; }
  // Divides `duration` equally among the runs that have no cost, up to the index `end`.
  void add_cost(Index end, Seconds duration, Index peak_bytes);
  // Returns the sum of the runs' durations.
  Seconds get_total_duration() const;
  // Returns the size of the cells, statuses and values in bytes.
  Index get_byte_count() const {
    Index total = status.size() + cells.size() * sizeof(Range);
    for (const auto& array : values) total += array.size() * sizeof(double);
    return total + dynamic_values.values.size() * sizeof(double);
  }
};

// Appends the runs of `other` to `batch`.
void append_batch(ResultBatch& batch, const ResultBatch& other);

// Returns true if `first` and `second` are element-wise equal, with any NaN equal to any other NaN.
bool are_values_equal(std::span<const double> first, std::span<const double> second);

}  // namespace lexsweep
