// Each round uses new seeds, so that the search does not overfit to particular seeds. They are the
// job's seeds, offset by a multiple of Seeds::span(). An offset of one span is reserved for the
// check: the runs that measure the candidate.
#include "search/search_point_sampler.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "lexsweep/text.hpp"

namespace lexsweep {

SearchPointSampler::SearchPointSampler(const Study& study, std::span<const Index> rows)
    : space_(study.space), search_(*study.search) {
  values.resize(1);
  std::vector<SearchParameter> parameters;
  for (const auto& [index, parameter] : std::views::enumerate(space_.searched)) {
    if (!space_.is_searched_at(parameter, rows)) continue;
    parameter_indices_.push_back(index);
    parameters.push_back(parameter);
  }
  if (parameters.empty()) return;
  method_ = search_.goal == Search::Goal::solve
                ? make_solver(search_, parameters.front(), space_.seeds.size())
                : make_optimiser(search_, parameters);
}

Trial SearchPointSampler::make_trial(Index seed_offset, const ParameterValues& setting) const {
  Trial trial = {seed_offset, std::vector(space_.searched.size(), std::nan(""))};
  for (const auto& [index, value] : std::views::zip(parameter_indices_, setting))
    trial.values[index] = value;
  return trial;
}

Index SearchPointSampler::count_failed_runs(Index row) const {
  const Index seed_count = space_.seeds.size();
  return std::ranges::count(std::span(status).subspan(row * seed_count, seed_count),
                            Status::failed);
}

TrialScore SearchPointSampler::compute_score(Index row) const {
  const Index seed_count = space_.seeds.size(), first_slot = row * seed_count;
  const Moments moments = compute_moments(std::span(values[0]).subspan(first_slot, seed_count));
  const bool skips_missing = search_.skip_missing && moments.count > 0;
  return {moments, skips_missing ? count_failed_runs(row) : seed_count - moments.count};
}

void SearchPointSampler::score_round() {
  std::vector<TrialScore> scores;
  for (; scores.size() < trials_.size(); ++evaluation_count_) {
    if (scores.emplace_back(compute_score(evaluation_count_)).is_complete()) continue;
    ++(count_failed_runs(evaluation_count_) > 0 ? failed_setting_count_ : missing_setting_count_);
  }
  method_->add_scores(scores);
  trials_.clear();
}

void SearchPointSampler::propose_round() {
  const Index remaining_count = space_.axes.back().size() - 1 - evaluation_count_;
  if (!method_ || remaining_count == 0) return;
  for (const ParameterValues& setting :
       method_->propose_settings() | std::views::take(remaining_count)) {
    const Index block = method_->shares_seeds() ? round_ : evaluation_count_ + trials_.size();
    trials_.push_back(make_trial(block == 0 ? 0 : (block + 1) * space_.seeds.get_span(), setting));
  }
}

void SearchPointSampler::update_requests(Index /*ended_count*/) {
  if (is_checking_) return finish_search(evaluate_check());
  if (!trials_.empty()) score_round();
  propose_round();
  ++round_;
  if (trials_.empty()) {
    const SearchResult candidate = method_ ? method_->get_candidate() : SearchResult();
    if (method_ && candidate.values.empty()) return finish_search(candidate);
    trials_.push_back(make_trial(space_.seeds.get_span(), candidate.values));
    is_checking_ = true;
  }
  requested_count = required_count = (evaluation_count_ + trials_.size()) * space_.seeds.size();
}

SearchResult SearchPointSampler::evaluate_check() {
  const TrialScore check = compute_score(evaluation_count_);
  if (check.is_complete())
    return method_ ? method_->confirm_candidate(check.moments) : SearchResult();
  has_result_ = false;
  // A fit keeps its best setting after an incomplete check, but `solve` discards its crossing.
  SearchResult result =
      method_ && search_.goal != Search::Goal::solve ? method_->get_candidate() : SearchResult();
  const Index seed_count = space_.seeds.size();
  const Index failed_count = count_failed_runs(evaluation_count_);
  result.notes.push_back(
      failed_count > 0
          ? std::format("{} of {} fresh runs at the answer failed", failed_count, seed_count)
          : std::format("{} is missing in {} of {} fresh runs at the answer", search_.measure,
                        check.invalid_count, seed_count));
  is_check_missing_values_ = failed_count == 0;
  return result;
}

void SearchPointSampler::finish_search(SearchResult result) {
  is_finished = true;
  has_result_ &= !method_ || !result.values.empty();
  const char* consequence = search_.goal == Search::Goal::solve ? "were not used" : "ranked last";
  if (failed_setting_count_ > 0) {
    result.notes.push_back(std::format("{} of {} settings had failed runs, and {}",
                                       failed_setting_count_, evaluation_count_, consequence));
  }
  if (missing_setting_count_ > 0) {
    result.notes.push_back(std::format("{} of {} settings had runs with no value of {}, and {}",
                                       missing_setting_count_, evaluation_count_, search_.measure,
                                       consequence));
  }
  if ((missing_setting_count_ > 0 || is_check_missing_values_) && !search_.skip_missing) {
    result.notes.back() += ". " + format_missing_value_advice(search_.measure, "search") +
                           "; either starts a new search";
  }
  result_ = std::move(result);
}

std::optional<SearchAnswer> SearchPointSampler::get_answer() const {
  const bool has_provisional_answer = method_ && search_.goal != Search::Goal::solve;
  const SearchResult result = is_finished              ? result_
                              : has_provisional_answer ? method_->get_candidate()
                                                       : SearchResult();
  SearchAnswer answer = {.is_finished = is_finished,
                         .evaluation_count = evaluation_count_,
                         .interval = result.interval};
  for (const auto& [index, value] : std::views::zip(parameter_indices_, result.values))
    answer.values[space_.searched[index].name] = value;
  if (!is_finished) return answer;
  if (is_checking_ && (!method_ || !result.values.empty())) answer.check_row = evaluation_count_;
  answer.is_converged = result.is_converged;
  answer.note = join(result.notes, "; ");
  return answer;
}

Index SearchPointSampler::estimate_run_count() const {
  if (is_finished || is_checking_) return requested_count;
  const Index row_count =
      std::min(space_.axes.back().size(), method_ ? method_->estimate_evaluation_count() + 1 : 1);
  return std::max(requested_count, row_count * space_.seeds.size());
}

}  // namespace lexsweep
