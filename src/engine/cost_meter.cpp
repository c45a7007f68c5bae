#include "engine/cost_meter.hpp"

#include <algorithm>
#include <mutex>
#include <thread>

#include "base/memory.hpp"

namespace lexsweep {

// Raises `sampled_peak_bytes_` of every meter in the process to the current resident size.
class CostMeter::MemorySampler {
 public:
  static std::shared_ptr<MemorySampler> get_instance() {
    static std::mutex mutex;
    static std::weak_ptr<MemorySampler> instance;
    const std::scoped_lock guard(mutex);
    std::shared_ptr<MemorySampler> sampler = instance.lock();
    if (!sampler) instance = sampler = std::make_shared<MemorySampler>();
    return sampler;
  }

  void add_meter(CostMeter* meter) {
    const std::scoped_lock guard(mutex_);
    meters_.push_back(meter);
  }
  void remove_meter(CostMeter* meter) {
    const std::scoped_lock guard(mutex_);
    std::erase(meters_, meter);
  }

 private:
  void sample_until_stopped(const std::stop_token& stop_token) {
    while (sleep_unless_stopped(25ms, stop_token)) {
      const Index resident_bytes = read_resident_bytes();
      const std::scoped_lock guard(mutex_);
      for (CostMeter* meter : meters_) {
        if (meter->sampled_peak_bytes_ < resident_bytes)
          meter->sampled_peak_bytes_ = resident_bytes;
      }
    }
  }

  std::mutex mutex_;
  std::vector<CostMeter*> meters_;
  std::jthread thread_{[this](const std::stop_token& token) { sample_until_stopped(token); }};
};

CostMeter::CostMeter()
    : sampler_(MemorySampler::get_instance()), resident_bytes_(read_resident_bytes()) {
  sampler_->add_meter(this);
}

CostMeter::~CostMeter() { sampler_->remove_meter(this); }

void CostMeter::start_batch() {
  if (sampled_peak_bytes_.exchange(0) != 0) resident_bytes_ = read_resident_bytes();
  tile_count_ = 0;
  group_start_time_ = now();
}

void CostMeter::end_group(Index last_run_count, ResultBatch& results) {
  constexpr Seconds short_tile_duration = 2us, long_group_duration = 10ms;
  constexpr Index max_group_size = 1024;
  const TimePoint end_time = now();
  const Seconds duration = end_time - std::exchange(group_start_time_, end_time);
  const Index tile_count = std::exchange(tile_count_, 0);
  if (tile_count > 1 && duration > long_group_duration)
    results.add_cost(results.run_count() - last_run_count, 0s, resident_bytes_);
  const Index sampled_bytes = sampled_peak_bytes_.exchange(0);
  if (sampled_bytes != 0) resident_bytes_ = read_resident_bytes();
  results.add_cost(results.run_count(), duration, std::max(sampled_bytes, resident_bytes_));
  if (tile_count == 0) return;
  group_size_ = duration < short_tile_duration * static_cast<double>(tile_count)
                    ? std::min(2 * group_size_, max_group_size)
                    : 1;
}

}  // namespace lexsweep
