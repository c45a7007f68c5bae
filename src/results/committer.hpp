#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/checkpoint_directory.hpp"
#include "results/lock.hpp"
#include "results/results_file.hpp"

namespace lexsweep {

// Writes result batches on a dedicated thread, so that dispatch never blocks on disk I/O.
//
// Algorithm. Values are written on arrival. A commit every 1.5 s writes the log, syncs the file,
// and then writes the status bytes of those runs.
//
// Invariants:
// - A run's status is written only after its values are on disk. A kill or a power failure can
//   therefore lose a few seconds of runs, but never leaves a finished status with invalid values.
// - Only values, status bytes, answers, costs and the log are written. HDF5 metadata never changes,
//   so the file always opens.
// - check_can_write verifies the lease and the file's identity before each commit, and every 5 ms
//   while values are written. A process that is suspended just after a check can still write late,
//   but only values that any other writer would compute for the same runs.
class Committer {
 public:
  // Logs the start of `attempt`, and starts the writer thread. `file` and `lock` must outlive this.
  // The checkpoints of committed runs are deleted from `checkpoint_directory`.
  Committer(ResultsFile& file, const WriteLock& lock, Attempt attempt,
            Path checkpoint_directory = {});

  // Queues `batch` for writing. Does not block on I/O.
  void add_results(ResultBatch batch);
  void add_answers(SearchAnswers answers);
  // Queues `costs`, which replace the file's.
  void set_costs(CostTable costs);
  // Returns true while the queue exceeds max_queued_bytes. The caller should then pause dispatch.
  bool is_full() const { return queued_bytes_ > max_queued_bytes; }
  // Disables the commit interval, so that queued and later batches are committed immediately.
  void request_flush();
  // Commits all queued batches, stops the thread, and logs `ended_attempt`.
  void finish_attempt(const Attempt& ended_attempt);
  // Rethrows the writer thread's exception, if it has one.
  void rethrow_error();

 private:
  static constexpr Index max_queued_bytes = Index{32} << 20;

  void check_can_write() const;
  void write_until_stopped(const std::stop_token& stop_token);
  void commit_results();

  ResultsFile& file_;
  const WriteLock& lock_;
  const CheckpointDirectory checkpoints_;
  // Accessed only by the writer thread while it runs.
  Log log_;
  bool has_log_changed_ = false;
  ResultBatch uncommitted_;

  std::mutex mutex_;
  std::condition_variable_any queue_changed_;
  std::vector<ResultBatch> queue_;
  SearchAnswers queued_answers_;
  std::optional<CostTable> queued_costs_;
  std::atomic<Index> queued_bytes_ = 0;
  bool is_flush_requested_ = false;
  std::exception_ptr error_;
  std::jthread thread_;  // last member, so that it is joined before the others are destroyed
};

}  // namespace lexsweep
