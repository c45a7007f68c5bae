#pragma once

#include <functional>

#include "search/sampler.hpp"
#include "study/measure_reader.hpp"

namespace lexsweep {

// Selects the next runs of a study with a precision or a search. It reads no clock and does no I/O.
//
// Each point has a PointSampler, which updates its requests as soon as its required runs have
// ended, so points progress independently, unless a PointCoordinator links them. Decisions are not
// stored: a study is resumed by passing the finished runs to add_results() and replaying the
// decisions.
//
// Invariant: the requested runs depend only on the runs' values, never on their completion order.
class AdaptiveStudy {
 public:
  struct Request {
    Index cell, round;
  };

  // `study` must outlive this object. `is_selected` filters the points to sample. In a search, it
  // receives the point index of each search's first evaluation.
  AdaptiveStudy(const Study& study, const std::function<bool(Index point)>& is_selected);
  AdaptiveStudy(const AdaptiveStudy&) = delete;
  AdaptiveStudy& operator=(const AdaptiveStudy&) = delete;

  // Sets the array layout of later result batches, whose measures may have been extended or changed
  // type. `schema` must remain valid until the next call.
  void set_schema(const Study& schema);
  // Returns the indices of the arrays that add_results() reads.
  std::vector<std::size_t> get_decision_arrays() const;
  // Passes `results` to the point samplers. Pending and unrequested runs are ignored.
  void add_results(const ResultBatch& results);
  // Declares a failed run of an earlier attempt, which is retried if it is requested.
  void add_failed_run(Index cell) {
    if (get_slot(cell) < capacity_)
      coordinator_->add_failed_run(cell % point_count_, get_slot(cell));
  }
  // Updates each point sampler that has new results, and returns the newly requested runs.
  std::vector<Request> request_runs();

  // Whether a point sampler has requested `cell`.
  bool is_requested(Index cell) const;
  // Returns the cells that unfinished points are likely to request next.
  std::vector<Index> get_likely_cells() const;
  Index get_expected_run_count() const { return expected_run_count_; }
  // Returns the number of runs that the sampler of `point` is expected to request later.
  Index count_future_runs(Index point) const {
    const PointState& state = states_[point / row_count_];
    return state.expected_count - std::min(state.expected_count, state.requested_count);
  }
  // Returns null if `point` is not selected.
  const PointSampler* get_point_sampler(Index point) const {
    return states_[point / row_count_].sampler.get();
  }
  // Returns the answers of the searches that have finished since the last call.
  SearchAnswers take_finished_answers() { return std::exchange(finished_answers_, {}); }
  // Returns the current answer of every search, including unfinished ones.
  SearchAnswers get_answers() const;
  // Returns the warnings that concern several points.
  std::vector<LogMessage> get_shared_messages() const { return coordinator_->get_messages(); }
  // Returns the difference between the point indices of consecutive point samplers.
  Index get_point_stride() const { return row_count_; }
  Index get_cell(Index point, Index slot) const;

  // The trials of all requested runs.
  Trials trials;
  // Called for each replayed trial that has a finished run, for comparison with the stored trial.
  std::function<void(Index cell, const Trial&)> on_replayed;

 private:
  struct PointState {
    std::unique_ptr<PointSampler> sampler;
    Index ended_count = 0, requested_count = 0, expected_count = 0;
    bool is_stale = true;
  };
  AdaptiveStudy(const Study& study, const Sampler& sampler,
                const std::function<bool(Index)>& is_selected);
  Index get_slot(Index cell) const;
  void advance_point(Index point, std::vector<Request>& requests);
  void add_trials(Index point, const PointSampler& sampler);

  const Study& study_;
  const Index point_count_, row_count_, first_seed_index_;
  const Index seeds_per_row_;  // with a precision, this may exceed the stored seed count
  const Index capacity_ = row_count_ * seeds_per_row_;
  StringList decision_measures_;
  std::vector<MeasureType> types_;
  std::vector<MeasureReader> readers_;
  SearchAnswers finished_answers_;
  std::vector<PointState> states_;
  std::unique_ptr<PointCoordinator> coordinator_;
  std::vector<Index> stale_points_;
  Index expected_run_count_ = 0;
};

}  // namespace lexsweep
