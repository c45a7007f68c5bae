#pragma once

#include "engine/scheduler.hpp"
#include "results/status_counts.hpp"
#include "run/run_selector.hpp"
#include "search/adaptive_study.hpp"
#include "study/trials.hpp"

namespace lexsweep {

// The RunSelector of an adaptive study. It resumes by replaying the file's finished runs.
class AdaptiveRunSelector final : public RunSelector {
 public:
  // Resumes the points of `job_space`, and requests partial runs and retryable failed runs again.
  // If `job_space` is null, only reads the state of every requested point. Throws InputError if the
  // replay does not reproduce a stored search setting. Points outside `point_shard` are ignored.
  AdaptiveRunSelector(const ResultsFile& file, const Space* job_space, Shard point_shard = {});

  // Returns an estimate of the number of runs that have yet to end.
  Index estimate_remaining_runs() const;
  // Returns that estimate for `point`.
  Index count_remaining_runs(Index point) const;

  StatusCounts count_runs(const ResultsFile& file) const override;
  bool has_updates() const override {
    return status_updates_.run_count() > 0 || !changed_answers_.empty();
  }
  Index estimate_attempt_size(Index ended_count) const override {
    return ended_count + estimate_remaining_runs();
  }
  Index count_future_runs(Index point) const override { return adaptive_.count_future_runs(point); }
  std::vector<LogMessage> get_point_messages(std::size_t max_count) const override;

  WorkQueue build_work_queue(const ResultsFile& /*file*/, const Order& /*order*/) const override {
    return WorkQueue({0, 0});
  }
  void attach_scheduler(Scheduler& scheduler, const Order& order) override;

  bool needs_results() const override { return true; }
  void set_schema(const std::shared_ptr<const Study>& schema) override {
    adaptive_.set_schema(*(schema_ = schema));
  }
  void store_settings(ResultBatch& batch) const override {
    store_trials(*schema_, adaptive_.trials, batch);
  }
  void add_results(const ResultBatch& batch) override;

  ResultBatch take_status_updates() override { return std::exchange(status_updates_, {}); }
  SearchAnswers take_changed_answers() override;
  SearchAnswers get_answers() const override { return adaptive_.get_answers(); }
  std::vector<Index> get_likely_cells() const override { return adaptive_.get_likely_cells(); }

 private:
  void read_finished_runs(const ResultsFile& file, bool is_resuming);
  void queue_status_update(Index cell, Status status);
  void schedule_requests();

  const std::shared_ptr<const Study> study_;
  const bool has_trials_ = has_stored_trials(*study_);
  std::shared_ptr<const Study> schema_ = study_;
  AdaptiveStudy adaptive_;
  std::vector<AdaptiveStudy::Request> requests_;
  std::vector<Index> partial_cells_;  // cells, ascending
  ResultBatch status_updates_;
  SearchAnswers changed_answers_;
  Index ended_count_ = 0;
  Scheduler* scheduler_ = nullptr;
  const Order* order_ = nullptr;
};

}  // namespace lexsweep
