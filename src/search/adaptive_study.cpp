#include "search/adaptive_study.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "search/sampler.hpp"
#include "study/measure_types.hpp"

namespace lexsweep {

AdaptiveStudy::AdaptiveStudy(const Study& study, const std::function<bool(Index)>& is_selected)
    : AdaptiveStudy(study, *make_sampler(study), is_selected) {}

AdaptiveStudy::AdaptiveStudy(const Study& study, const Sampler& sampler,
                             const std::function<bool(Index)>& is_selected)
    : study_(study),
      point_count_(study.space.point_count()),
      row_count_(sampler.get_slot_layout().row_count),
      first_seed_index_(sampler.get_slot_layout().first_seed_index),
      seeds_per_row_(sampler.get_slot_layout().seed_count),
      decision_measures_(sampler.get_decision_measures()),
      states_(point_count_ / row_count_),
      coordinator_(sampler.make_coordinator()) {
  std::vector<Index> rows(study.space.axes.size());
  for (Index point = 0; point < point_count_; point += row_count_) {
    if (!is_selected(point)) continue;
    study.space.get_rows(point, rows);
    states_[point / row_count_].sampler = sampler.make_point_sampler(rows);
    coordinator_->add_point(point, *states_[point / row_count_].sampler);
    stale_points_.push_back(point);
  }
  set_schema(study);
}

void AdaptiveStudy::set_schema(const Study& schema) {
  coordinator_->set_schema(schema);
  readers_.clear();
  std::vector<MeasureType> types;
  for (const std::string& name : decision_measures_) {
    readers_.emplace_back(schema, name);
    types.push_back(get_measure_type(schema, name));
  }
  if (std::exchange(types_, types) == types) return;
  for (Index point = 0; point < point_count_; point += row_count_) {
    PointState& state = states_[point / row_count_];
    if (!state.sampler) continue;
    state.sampler->set_measure_types(types_);
    if (!std::exchange(state.is_stale, true)) stale_points_.push_back(point);
  }
}

std::vector<std::size_t> AdaptiveStudy::get_decision_arrays() const {
  std::vector<std::size_t> arrays = coordinator_->get_decision_arrays();
  for (const MeasureReader& reader : readers_) {
    if (const auto array = reader.get_final_array()) arrays.push_back(*array);
  }
  return arrays;
}

Index AdaptiveStudy::get_cell(Index point, Index slot) const {
  return (first_seed_index_ + slot % seeds_per_row_) * point_count_ + point + slot / seeds_per_row_;
}

// With a precision, a seed index below `first_seed_index_` wraps to a slot beyond `capacity_`.
Index AdaptiveStudy::get_slot(Index cell) const {
  return cell % row_count_ * seeds_per_row_ + cell / point_count_ - first_seed_index_;
}

bool AdaptiveStudy::is_requested(Index cell) const {
  const PointSampler* sampler = get_point_sampler(cell % point_count_);
  return sampler != nullptr && get_slot(cell) < sampler->requested_count;
}

void AdaptiveStudy::add_results(const ResultBatch& results) {
  Index next_run = 0;
  for_each_index(results.cells, [&](Index cell) {
    const Index run = next_run++;
    if (!has_executed(results.status[run])) return;
    const Index slot = get_slot(cell), point = cell % point_count_ / row_count_ * row_count_;
    PointState& state = states_[point / row_count_];
    if (!state.sampler || slot >= capacity_) return;
    PointSampler& sampler = *state.sampler;
    if (slot >= sampler.status.size()) {
      sampler.status.resize(slot + 1, Status::pending);
      for (std::vector<double>& values : sampler.values) values.resize(slot + 1, std::nan(""));
    }
    sampler.status[slot] = results.status[run];
    for (std::size_t measure = 0; measure < readers_.size() && has_values(results.status[run]);
         ++measure)
      sampler.values[measure][slot] = readers_[measure].get_value({results, run, cell});
    coordinator_->add_run(point, slot, {results, run, cell});
    if (!std::exchange(state.is_stale, true)) stale_points_.push_back(point);
  });
}

std::vector<AdaptiveStudy::Request> AdaptiveStudy::request_runs() {
  std::vector<Request> requests;
  stale_points_.append_range(coordinator_->update_requests());
  for (const Index point : std::exchange(stale_points_, {})) advance_point(point, requests);
  return requests;
}

void AdaptiveStudy::advance_point(Index point, std::vector<Request>& requests) {
  PointState& state = states_[point / row_count_];
  PointSampler& sampler = *state.sampler;
  const auto has_ended = [&](Index slot) {
    return slot < sampler.status.size() && has_executed(sampler.status[slot]);
  };
  state.is_stale = false;
  while (has_ended(state.ended_count)) ++state.ended_count;
  while (!sampler.is_finished && state.ended_count >= sampler.required_count) {
    sampler.update_requests(state.ended_count);
    add_trials(point, sampler);
  }
  for (; state.requested_count < sampler.requested_count; ++state.requested_count) {
    if (!has_ended(state.requested_count))
      requests.push_back(
          {get_cell(point, state.requested_count), sampler.get_round(state.requested_count)});
  }
  expected_run_count_ -= std::exchange(state.expected_count, sampler.estimate_run_count());
  expected_run_count_ += state.expected_count;
}

void AdaptiveStudy::add_trials(Index point, const PointSampler& sampler) {
  if (sampler.is_finished) {
    if (auto answer = sampler.get_answer())
      finished_answers_[point / row_count_] = std::move(*answer);
    return;
  }
  const Index seed_count = study_.space.seeds.size();
  for (Index row = sampler.get_first_trial_row(); const Trial& trial : sampler.get_trials()) {
    trials[point + row] = trial;
    for (Index slot = row * seed_count;
         slot < std::min((row + 1) * seed_count, sampler.status.size()) && on_replayed; ++slot) {
      if (!has_values(sampler.status[slot])) continue;
      on_replayed(get_cell(point, slot), trial);
      break;
    }
    ++row;
  }
}

SearchAnswers AdaptiveStudy::get_answers() const {
  SearchAnswers answers;
  for (const auto& [index, state] : std::views::enumerate(states_)) {
    if (auto answer = state.sampler ? state.sampler->get_answer() : std::nullopt)
      answers.emplace(index, std::move(*answer));
  }
  return answers;
}

std::vector<Index> AdaptiveStudy::get_likely_cells() const {
  std::vector<Index> cells;
  for (Index point = 0; point < point_count_; point += row_count_) {
    const PointSampler* sampler = get_point_sampler(point);
    if (sampler == nullptr || sampler->is_finished) continue;
    const Index end = std::min(capacity_, sampler->requested_count + sampler->requested_count / 2);
    for (Index slot = sampler->requested_count; slot < end; ++slot)
      cells.push_back(get_cell(point, slot));
  }
  return cells;
}

}  // namespace lexsweep
