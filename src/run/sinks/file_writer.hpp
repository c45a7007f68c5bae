#pragma once

#include <deque>
#include <functional>
#include <future>
#include <variant>

#include "results/committer.hpp"
#include "run/sinks/sweep_sink.hpp"

namespace lexsweep {

// The last pipeline stage. It passes batches to a Committer, and rewrites the file for a new
// schema, for additional seeds, or for cells without an allocated chunk.
//
// Algorithm. Batches, answers, costs and schemas enter one FIFO queue. An entry that the file can
// store goes to the committer immediately. Any other entry starts a rewrite on another thread.
// Later entries are queued until the rewrite ends, so dispatch continues.
//
// Invariants:
// - Entries are written in the order in which they were added.
// - While `rewrite_` is valid, only its thread accesses `file_` and `committer_`.
// - After an error, entries are discarded. Only has_capacity and finish_attempt rethrow it, because
//   batches are also added during worker shutdown.
class FileWriter final : public SweepSink {
 public:
  using GetLikelyCells = std::function<std::vector<Index>()>;

  // `file` must be open for writing, and have the arrays of `schema`. Logs the start of `attempt`.
  FileWriter(ResultsFile& file, const WriteLock& lock, Attempt attempt,
             std::shared_ptr<const Study> schema, GetLikelyCells get_likely_cells,
             Path checkpoint_directory = {});
  // Commits the queued entries, so that an exception in dispatch loses no accepted result.
  ~FileWriter() override { flush(); }

  // A batch without values updates only statuses.
  void add_results(ResultBatch batch) override;
  void add_answers(SearchAnswers answers);
  void set_costs(CostTable costs);
  void set_schema(const std::shared_ptr<const Study>& schema) override;
  bool has_capacity() override;
  void request_flush() override;
  // Blocks until every queued entry has been passed to the committer.
  void flush() override;
  // Commits all entries, and logs `ended_attempt`.
  void finish_attempt(const Attempt& ended_attempt);

  // Returns true if no rewrite is running, and 10 times the last rewrite's duration has elapsed
  // since it ended.
  bool is_rewrite_due() const;

 private:
  using Schema = std::shared_ptr<const Study>;
  using Entry = std::variant<ResultBatch, SearchAnswers, CostTable, Schema>;

  template <class Alternative>
  void enqueue_entry(Alternative entry);
  void drain_queue();
  bool can_store_entry(const Entry& entry) const;
  void start_rewrite();
  void extend_file(const Study& schema, Index cell_count, std::vector<Index> likely_cells);

  ResultsFile& file_;
  const WriteLock& lock_;
  const Attempt attempt_;
  const GetLikelyCells get_likely_cells_;
  const Path checkpoint_directory_;
  Schema file_schema_, latest_schema_;
  std::unique_ptr<Committer> committer_;
  std::deque<Entry> queue_;
  Index queued_bytes_ = 0, queued_schema_count_ = 0;
  bool is_flush_requested_ = false;
  TimePoint rewrite_start_time_{}, next_rewrite_time_{};
  std::exception_ptr error_;
  std::future<void> rewrite_;  // last member, so that it is awaited before the others are destroyed
};

}  // namespace lexsweep
