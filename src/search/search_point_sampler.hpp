#pragma once

#include "search/method.hpp"
#include "search/point_sampler.hpp"
#include "study/search_answer.hpp"

namespace lexsweep {

// Requests the settings of one search in rounds, and then checks its candidate on independent
// seeds.
class SearchPointSampler final : public PointSampler {
 public:
  // `rows` has the point's index on each axis. `study` must have a search, and outlive this object.
  SearchPointSampler(const Study& study, std::span<const Index> rows);

  void update_requests(Index ended_count) override;
  Index get_round(Index /*slot*/) const override { return round_; }
  Index estimate_run_count() const override;
  std::string get_warning() const override { return get_answer()->note; }
  bool has_result() const override { return has_result_; }

  std::span<const Trial> get_trials() const override { return trials_; }
  Index get_first_trial_row() const override { return evaluation_count_; }
  std::optional<SearchAnswer> get_answer() const override;

 private:
  Index count_failed_runs(Index row) const;
  TrialScore compute_score(Index row) const;
  Trial make_trial(Index seed_offset, const ParameterValues& setting) const;
  void score_round();
  void propose_round();
  void finish_search(SearchResult result);
  SearchResult evaluate_check();

  const Space& space_;
  const Search& search_;
  // the entries of Space::searched that apply to this point
  std::vector<std::size_t> parameter_indices_;
  std::unique_ptr<SearchMethod> method_;  // null if `parameter_indices_` is empty
  std::vector<Trial> trials_;
  Index round_ = 0, evaluation_count_ = 0;
  Index failed_setting_count_ = 0, missing_setting_count_ = 0;
  bool is_checking_ = false;  // `trials_` contains only the candidate
  bool has_result_ = true;
  bool is_check_missing_values_ = false;
  SearchResult result_;
};

}  // namespace lexsweep
