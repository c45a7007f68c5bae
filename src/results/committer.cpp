#include "results/committer.hpp"

#include "base/clock.hpp"

namespace lexsweep {
namespace {

constexpr Seconds commit_interval = 1500ms;
// Small batches accumulate for up to this interval, to avoid one thread wakeup per batch.
constexpr Seconds poll_interval = 50ms;

}  // namespace

Committer::Committer(ResultsFile& file, const WriteLock& lock, Attempt attempt,
                     Path checkpoint_directory)
    : file_(file),
      lock_(lock),
      checkpoints_(std::move(checkpoint_directory)),
      log_(file.read_log()) {
  // An attempt creates a new Committer after each rewrite of its file, but is logged only once.
  if (log_.attempts.empty() || log_.attempts.back() != attempt)
    log_.attempts.push_back(std::move(attempt));
  check_can_write();
  file_.write_log(log_);
  thread_ =
      std::jthread([this](const std::stop_token& stop_token) { write_until_stopped(stop_token); });
}

void Committer::check_can_write() const {
  lock_.check_lease();
  file_.check_file_unchanged();
}

void Committer::rethrow_error() {
  const std::scoped_lock guard(mutex_);
  if (error_) std::rethrow_exception(error_);
}

void Committer::add_results(ResultBatch batch) {
  if (batch.run_count() == 0) return;
  const std::scoped_lock guard(mutex_);
  queued_bytes_ += batch.get_byte_count();
  queue_.push_back(std::move(batch));
  if (is_flush_requested_ || queued_bytes_ > max_queued_bytes / 8) queue_changed_.notify_one();
}

void Committer::add_answers(SearchAnswers answers) {
  if (answers.empty()) return;
  const std::scoped_lock guard(mutex_);
  answers.merge(queued_answers_);  // a newer answer replaces a queued one
  queued_answers_ = std::move(answers);
}

void Committer::set_costs(CostTable costs) {
  const std::scoped_lock guard(mutex_);
  queued_costs_ = std::move(costs);
}

void Committer::request_flush() {
  const std::scoped_lock guard(mutex_);
  is_flush_requested_ = true;
  queue_changed_.notify_one();
}

void Committer::finish_attempt(const Attempt& ended_attempt) {
  thread_.request_stop();
  thread_.join();
  rethrow_error();
  check_can_write();
  log_.attempts.back() = ended_attempt;
  file_.write_log(log_);
  file_.sync();
}

void Committer::commit_results() {
  if (uncommitted_.run_count() == 0) return;
  if (std::exchange(has_log_changed_, false)) {
    check_can_write();
    file_.write_log(log_);
  }
  file_.sync();
  check_can_write();
  // The status bytes survive a process kill immediately, and a power failure after the next sync.
  const ResultBatch batch = std::exchange(uncommitted_, {});
  file_.write_status(batch);
  if (!batch.checkpoint_names.empty()) file_.sync();
  for (const std::string& name : batch.checkpoint_names) checkpoints_.remove_checkpoint(name);
}

void Committer::write_until_stopped(const std::stop_token& stop_token) try {
  TimePoint last_commit_time = now();
  for (bool is_closing = false; !is_closing;) {
    std::unique_lock guard(mutex_);
    queue_changed_.wait_for(guard, stop_token, poll_interval, [&] {
      // `is_flush_requested_` is never reset, so testing it alone would busy-loop.
      return !queue_.empty() || (is_flush_requested_ && uncommitted_.run_count() > 0);
    });
    std::vector<ResultBatch> batches = std::exchange(queue_, {});
    const SearchAnswers answers = std::exchange(queued_answers_, {});
    const std::optional<CostTable> costs = std::exchange(queued_costs_, {});
    is_closing = stop_token.stop_requested();
    const bool should_flush = is_closing || is_flush_requested_;
    guard.unlock();

    if (!answers.empty() || costs) check_can_write();
    file_.write_answer_records(answers);
    if (costs) file_.write_costs(*costs);
    TimePoint last_check_time{};
    for (ResultBatch& batch : batches) {
      // Rate-limit the check, which costs more than writing a small batch.
      if (now() > last_check_time + 5ms) {
        check_can_write();
        last_check_time = now();
      }
      file_.write_values(batch);
      queued_bytes_ -= batch.get_byte_count();
      for (const Range& cells : batch.cells) append_range(uncommitted_.cells, cells);
      uncommitted_.status.insert(uncommitted_.status.end(), batch.status.begin(),
                                 batch.status.end());
      uncommitted_.checkpoint_names.append_range(batch.checkpoint_names);
      for (Failure& failure : batch.failures) log_.add_entry(std::move(failure));
      has_log_changed_ |= !batch.failures.empty();
      batch = {};
    }
    if (should_flush || now() - last_commit_time >= commit_interval ||
        uncommitted_.get_byte_count() > max_queued_bytes / 2) {
      last_commit_time = now();
      commit_results();
    }
  }
} catch (...) {
  const std::scoped_lock guard(mutex_);
  error_ = std::current_exception();
}

}  // namespace lexsweep
