#pragma once

#include <atomic>
#include <memory>

#include "study/result_batch.hpp"

namespace lexsweep {

// Measures the runs of one worker thread, and appends their costs to its ResultBatch.
//
// Reading the clock takes longer than an empty run, so while tiles are shorter than 2 us they are
// timed in groups of up to 1024. One thread samples the process's resident memory every 25 ms. A
// sample also ends each meter's group, so a long run among short ones is timed separately.
class CostMeter {
 public:
  CostMeter();
  CostMeter(const CostMeter&) = delete;
  CostMeter& operator=(const CostMeter&) = delete;
  ~CostMeter();

  void start_batch();
  // Call this after a tile of `run_count` runs has been appended to `results`.
  // `resumed_duration` is its time in earlier attempts.
  void end_tile(Index run_count, Seconds resumed_duration, ResultBatch& results) {
    group_start_time_ -= resumed_duration;
    if (++tile_count_ >= group_size_ || sampled_peak_bytes_.load(std::memory_order_relaxed) != 0)
      end_group(run_count, results);
  }
  // Assigns the time since the previous group to the runs in `results` that have no cost. The last
  // `last_run_count` of them are one tile.
  void end_group(Index last_run_count, ResultBatch& results);

 private:
  class MemorySampler;

  std::shared_ptr<MemorySampler> sampler_;
  std::atomic<Index> sampled_peak_bytes_ = 0;  // 0 if there is no sample since the previous group
  Index resident_bytes_ = 0, tile_count_ = 0, group_size_ = 1;
  TimePoint group_start_time_{};
};

}  // namespace lexsweep
