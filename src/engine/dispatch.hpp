#pragma once

#include <deque>
#include <functional>
#include <variant>
#include <vector>

#include "study/result_batch.hpp"
#include "study/space.hpp"

// The master's dispatch loop, and its three interfaces: RunSource, Workers and ResultSink. A sweep,
// the spot check, `plan` and evaluate() differ only in their implementations of these.
namespace lexsweep {

struct Batch {
  Index worker = 0;
  Ranges positions;  // ascending; see Order
  // After this duration the worker releases its unstarted runs, so that one long run or slow node
  // does not delay them.
  Seconds time_budget{};
  Trials trials{};  // in a search, the trial of each point in the batch
};

// The results and wall-clock duration of a batch that `worker` has completed.
struct BatchResult {
  Index worker = 0;
  ResultBatch results;
  Seconds duration{};
};

// Unstarted runs that a worker has released, for example after exceeding Batch::time_budget.
struct ReleasedRuns {
  Index worker = 0;
  Ranges positions;
};

using WorkerEvent = std::variant<BatchResult, ReleasedRuns>;

// The reason why dispatch_runs() returned before its source was finished.
enum class StopReason { none, signal, time_limit, all_failing, unresponsive_rank, mismatch };

// The location and liveness of each worker. The defaults are those of a single process.
class WorkerRanks {
 public:
  virtual ~WorkerRanks() = default;
  virtual Index get_rank(Index /*worker*/) const { return 0; }
  // Whether the rank of `worker` has not responded for a few seconds.
  virtual bool is_silent(Index /*worker*/) const { return false; }
};

// Produces batches. It receives every result, so later batches can depend on earlier results.
class RunSource {
 public:
  virtual ~RunSource() = default;
  // Whether a batch is available now. More may become available until is_finished() is true.
  virtual bool has_work() const = 0;
  virtual bool is_finished() const = 0;
  // Removes and returns the next batch for `worker`. Requires has_work().
  virtual Batch take_batch(Index worker) = 0;
  // Returns false if `batch_result` must be discarded, because a duplicate has superseded it.
  virtual bool complete_batch(const BatchResult& batch_result) = 0;
  // Receives unstarted runs that a worker has released, which must be dispatched again.
  virtual void requeue_runs(const ReleasedRuns& released_runs) = 0;

  // Sets the current time, since a source reads no clock.
  virtual void set_time(TimePoint /*time*/) {}
  // Whether reissue_batches() replaces the batches of an unresponsive rank.
  virtual bool can_reissue() const { return false; }
  // Returns duplicates of overdue batches, and removes their workers from `idle_workers`.
  virtual std::vector<Batch> reissue_batches(std::deque<Index>& /*idle_workers*/,
                                             const WorkerRanks& /*ranks*/) {
    return {};
  }
};

// Consumes the results of completed batches.
class ResultSink {
 public:
  virtual ~ResultSink() = default;
  virtual void add_results(ResultBatch results) = 0;
  // Returns false to apply backpressure: no new batch is started. Throws if the sink has failed.
  virtual bool has_capacity() { return true; }
  // Requests that buffered results be written without delay, since SIGKILL may follow a stop.
  virtual void request_flush() {}
};

// A set of workers, indexed from 0. Each runs at most one batch at a time.
class Workers : public WorkerRanks {
 public:
  virtual Index get_worker_count() const = 0;
  // Starts `batch` on `batch.worker`, which must be idle.
  virtual void start_batch(Batch batch) = 0;
  // Returns pending events, blocking for at most 10 ms. If `has_capacity` is false, results may
  // remain queued.
  virtual std::vector<WorkerEvent> collect_events(bool has_capacity) = 0;
  // Returns the reason why the workers must stop, such as an unresponsive rank, or
  // StopReason::none.
  virtual StopReason get_failure() const { return StopReason::none; }
  // Cancels running batches, and passes their completed runs to `on_result`. No batch may be
  // started afterwards.
  virtual void shut_down(const std::function<void(BatchResult)>& on_result) = 0;

 protected:
  // Calls collect_events once, and passes each BatchResult to `on_result`.
  void forward_results(const std::function<void(BatchResult)>& on_result);
};

using StopCheck = std::function<StopReason()>;

// Dispatches batches from `source` to `workers`, and their results to `sink`. Returns
// StopReason::none once `source` is finished. `workers` can then be reused, unless `source` can
// reissue, in which case some may still run duplicates. If it stops early or throws, it has shut
// `workers` down.
StopReason dispatch_runs(RunSource& source, Workers& workers, ResultSink& sink,
                         const StopCheck& should_stop);

// Returns `signal` after a stop signal, `time_limit` once now() reaches `deadline`, and otherwise
// `none`.
StopReason poll_stop_reason(TimePoint deadline);

}  // namespace lexsweep
