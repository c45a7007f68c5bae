#include "engine/scheduler.hpp"

#include <algorithm>
#include <limits>

#include "study/study.hpp"

namespace lexsweep {
namespace {

constexpr Index max_batch_bytes = 1 << 20;
constexpr Index max_growth_factor = 64;
constexpr Index requeue_block_count = 16;
constexpr Index no_position_limit = std::numeric_limits<Index>::max();

}  // namespace

// Batch durations scale with `worker_count`, which bounds the master's message rate.
Scheduler::Scheduler(WorkQueue queue, Tiling tiling, Index worker_count, Index bytes_per_run)
    : queue_(std::move(queue)),
      tiling_(tiling),
      tracker_(worker_count, tiling),
      throughputs_(worker_count),
      total_count_(queue_.size()),
      max_batch_size_(ceil_div(max_batch_bytes, bytes_per_run)),
      target_duration_(std::max<Seconds>(400ms, 50us * worker_count)),
      min_duration_(std::max<Seconds>(5ms, 20us * worker_count)) {}

void Scheduler::add_position(Index position, Index round) {
  constexpr Index rounds_per_deferral = Index{1} << 40;
  const Index deferral = planner_ != nullptr ? planner_->get_deferral(position) : 0;
  queue_.add_position(position, round + deferral * rounds_per_deferral);
  ++total_count_;
  has_rounds_ = true;
}

Index Scheduler::compute_batch_size(const Throughput& throughput) const {
  if (throughput.run_count == 0) return 1;
  const auto count_runs_in_duration = [&](Seconds duration) {
    return static_cast<Index>(duration / std::max<Seconds>(throughput.run_duration, 1ns));
  };
  // Limiting a batch to half the queued runs per worker makes batches shrink as the queue drains.
  Index size_limit =
      std::max(queue_.size() / (2 * throughputs_.size()), count_runs_in_duration(min_duration_));
  // The next round depends on this one, so even a short round is distributed over the workers.
  if (has_rounds_) {
    const Seconds min_useful_duration = 20us * (throughputs_.size() + 3);
    size_limit =
        std::min(size_limit, std::max(ceil_div(total_count_ - finished_count_, throughputs_.size()),
                                      count_runs_in_duration(min_useful_duration)));
  }
  return std::max<Index>(1, std::min({count_runs_in_duration(target_duration_), size_limit,
                                      throughput.run_count * max_growth_factor, max_batch_size_}));
}

Ranges Scheduler::take_positions(const Throughput& throughput) {
  const Index worker_count = throughputs_.size(), tile_size = tiling_.tile_size;
  // Split tiles if there are fewer tiles than workers, so that none is idle. At the end of a long
  // sweep `block_size` is at least half a tile, since each block repeats the shared work.
  const Index block_size =
      std::max({Index{1}, queue_.size() / worker_count,
                std::min(ceil_div(tile_size, 2), total_count_ / worker_count)});
  Ranges positions;
  if (planner_ != nullptr) {
    planner_->update_plan(queue_, tracker_, time_);
    if (planner_->take_priority_runs(queue_, block_size, positions)) return positions;
  }
  const Index first_position = queue_.peek_position();
  const Index long_tile =
      (planner_ != nullptr ? planner_->find_long_tile(first_position) : std::nullopt)
          .value_or(no_position_limit);
  if (block_size < tile_size || long_tile == first_position) {
    queue_.take_positions(block_size, tiling_.get_tile_end(first_position), positions);
    return positions;
  }
  queue_.take_positions(std::max(compute_batch_size(throughput), tile_size) - tile_size + 1,
                        std::min(long_tile, queue_.get_requeued_end().value_or(no_position_limit)),
                        positions);
  queue_.take_positions(tile_size, tiling_.get_tile_end(positions.back().end - 1), positions);
  return positions;
}

void Scheduler::add_trials(Batch& batch) const {
  if (trials_ == nullptr || trials_->empty()) return;
  std::vector<Index> rows(max_axes);
  for_each_index(batch.positions, [&](Index position) {
    const auto match =
        trials_->find(order_->decode_position(position, rows) % order_->point_count());
    if (match != trials_->end()) batch.trials.insert(*match);
  });
}

Batch Scheduler::take_batch(Index worker) {
  const Throughput& throughput = throughputs_[worker];
  Batch batch = {worker, take_positions(throughput)};
  const Seconds expected_duration =
      throughput.run_duration * static_cast<double>(get_total_size(batch.positions));
  batch.time_budget =
      1.5 * std::min(expected_duration, target_duration_) + std::max<Seconds>(min_duration_, 10ms);
  add_trials(batch);
  tracker_.add_batch(batch, time_);
  return batch;
}

bool Scheduler::complete_batch(const BatchResult& batch_result) {
  const auto& [worker, results, duration] = batch_result;
  // A worker's first batch includes the start of its process.
  const std::optional<Seconds> turnaround =
      throughputs_[worker].run_count > 0 ? std::optional(time_ - tracker_.get_start_time(worker))
                                         : std::nullopt;
  if (!complete_batch(worker, results.run_count(), duration,
                      std::min(duration, results.get_total_duration())))
    return false;
  if (planner_ != nullptr) planner_->add_results(results, turnaround);
  return true;
}

bool Scheduler::complete_batch(Index worker, Index run_count, Seconds duration,
                               Seconds finished_duration) {
  if (can_reissue_)
    tracker_.add_speed_sample(
        worker, duration > 1.5 * get_expected_duration(tracker_.get_positions(worker)));
  if (!tracker_.complete_batch(worker, run_count, finished_duration)) return false;
  finished_count_ += run_count;
  busy_duration_ += duration;
  if (run_count > 0) throughputs_[worker] = {duration / static_cast<double>(run_count), run_count};
  return true;
}

// Released runs may all be slow, so they are split into blocks for different workers.
void Scheduler::requeue_runs(const ReleasedRuns& released_runs) {
  if (!tracker_.release_runs(released_runs)) return;
  const Index block_size = ceil_div(get_total_size(released_runs.positions), requeue_block_count);
  for (const Range& range : released_runs.positions) {
    for (Index begin = range.begin; begin < range.end; begin += block_size) {
      queue_.requeue_range({begin, std::min(begin + block_size, range.end)});
    }
  }
}

// A large batch has only short runs, so the overall mean is accurate enough for it.
Seconds Scheduler::get_expected_duration(const Ranges& positions) const {
  constexpr Index max_summed_count = 256;
  const Index run_count = get_total_size(positions);
  if (planner_ != nullptr && !planner_->get_costs().entries.empty() &&
      run_count <= max_summed_count)
    return planner_->get_expected_duration(positions);
  if (finished_count_ == 0) return no_timeout;
  return busy_duration_ * static_cast<double>(run_count) / static_cast<double>(finished_count_);
}

void Scheduler::set_time(TimePoint time) {
  time_ = time;
  if (planner_ != nullptr) planner_->update_plan(queue_, tracker_, time_);
}

std::vector<Batch> Scheduler::reissue_batches(std::deque<Index>& idle_workers,
                                              const WorkerRanks& ranks) {
  if (!can_reissue_ || time_ < next_reissue_time_) return {};
  next_reissue_time_ = time_ + 100ms + 10us * throughputs_.size();
  std::vector<Batch> batches = tracker_.duplicate_batches(
      idle_workers, ranks, time_, !has_work(),
      [&](const Ranges& positions) { return get_expected_duration(positions); });
  for (Batch& batch : batches) add_trials(batch);
  return batches;
}

}  // namespace lexsweep
