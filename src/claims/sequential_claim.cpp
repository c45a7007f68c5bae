#include "claims/sequential_claim.hpp"

#include <format>
#include <ranges>

#include "lexsweep/text.hpp"

namespace lexsweep {

SequentialClaim::SequentialClaim(const EffectScope& scope, const Claim& claim, double half_width)
    : scope_(scope),
      cases_(scope, claim),
      half_width_(half_width),
      tables_(cases_.effects.size()),
      seed_counts_(cases_.cases.size()),
      samples_(cases_.cases.size()),
      estimates_(cases_.cases.size()) {}

std::vector<Index> SequentialClaim::get_group_points(Index group) const {
  std::vector<Index> points;
  for_each_index({cases_.groups[group]}, [&](Index index) {
    points.append_range(cases_.get_run_points(scope_, cases_.cases[index]));
  });
  return points;
}

bool SequentialClaim::set_schema(const Study& schema) {
  const std::vector<EffectEvaluator> old_evaluators = std::exchange(evaluators_, {});
  for (Effect& effect : cases_.effects) evaluators_.emplace_back(scope_, effect, schema);
  return !std::ranges::equal(old_evaluators, evaluators_,
                             [](const auto& first, const auto& second) {
                               return first.get_range(false) == second.get_range(false) &&
                                      first.get_range(true) == second.get_range(true);
                             });
}

std::vector<std::size_t> SequentialClaim::get_arrays() const {
  std::vector<std::size_t> arrays;
  for (const EffectEvaluator& evaluator : evaluators_) arrays.append_range(evaluator.get_arrays());
  return arrays;
}

bool SequentialClaim::add_run(Index point, Index slot, const RunReference& run) {
  bool has_ended = true;
  for (const auto& [effect, evaluator, tables] :
       std::views::zip(cases_.effects, evaluators_, tables_)) {
    TermTable& table = tables[point];
    if (slot >= table.status.size()) table.resize(slot + 1, effect);
    evaluator.read_runs(run.batch, {{RunIndices{run.cell, run.index, slot}}}, table);
    has_ended &= has_executed(table.status[slot]);
  }
  return has_ended;
}

void SequentialClaim::reset_group(Index group) {
  for_each_index({cases_.groups[group]}, [&](Index index) {
    seed_counts_[index] = 0;
    samples_[index] = {};
  });
}

Estimate SequentialClaim::estimate_case(Index case_index, const EffectSample& sample,
                                        Index group) const {
  return rule_.estimate_case(sample, evaluators_[cases_.cases[case_index].effect],
                             cases_.groups[group].size());
}

void SequentialClaim::check_group(Index group, const std::function<Index(Index)>& get_seed_count) {
  SeedValues values;
  for_each_index({cases_.groups[group]}, [&](Index index) {
    const auto [effect, case_point] = cases_.cases[index];
    const Index seed_count = std::ranges::min(cases_.get_run_points(scope_, cases_.cases[index]) |
                                              std::views::transform(get_seed_count));
    if (seed_count == seed_counts_[index]) return;
    std::vector<Index> points;
    cases_.effects[effect].get_input_points(scope_, case_point, points);
    std::vector<PointRuns> runs;
    runs.reserve(points.size());
    for (const Index point : points) runs.push_back({&tables_[effect][point]});
    evaluators_[effect].evaluate_seeds(
        points, runs, {std::exchange(seed_counts_[index], seed_count), seed_count}, values);
    samples_[index].add_seeds(values);
    estimates_[index] = estimate_case(index, samples_[index], group);
  });
}

Verdict SequentialClaim::get_group_verdict(Index group) const {
  const Range& cases = cases_.groups[group];
  return std::ranges::min(std::span(estimates_).subspan(cases.begin, cases.size()), {},
                          &Estimate::verdict)
      .verdict;
}

bool SequentialClaim::is_sufficient(const Estimate& estimate, bool needs_verdict) const {
  const double half_width =
      std::max(estimate.effect - estimate.interval.low, estimate.interval.high - estimate.effect);
  return (!needs_verdict || estimate.verdict != Verdict::undecided) &&
         (std::isinf(half_width_) || (estimate.has_min_count && half_width <= half_width_));
}

std::pair<Index, Verdict> SequentialClaim::predict_last_check(Index case_index, Index group,
                                                              bool needs_verdict) const {
  for (Index check = precision_.get_next_check(seed_counts_[case_index]);;
       check = precision_.get_next_check(check)) {
    EffectSample sample = samples_[case_index];
    sample.moments.count = sample.moments.count * check / seed_counts_[case_index];
    sample.moments.squared_deviations *=
        static_cast<double>(check) / static_cast<double>(seed_counts_[case_index]);
    const Estimate estimate = estimate_case(case_index, sample, group);
    if (check == precision_.max || is_sufficient(estimate, needs_verdict))
      return {check, estimate.verdict};
  }
}

// A case that is far from its last check skips some checks, so that fewer rounds wait for their
// slowest run. It stays below half the prediction, which may be too high.
void SequentialClaim::request_seeds(Index group, const RequestSeeds& request) const {
  if (find_invalid_case(group)) return;
  const bool needs_verdict = needs_verdict_ && get_group_verdict(group) == Verdict::undecided;
  std::vector<std::pair<Index, Index>> last_checks;  // a case, and its predicted seed count
  Index first_failure = precision_.max;
  for_each_index({cases_.groups[group]}, [&](Index index) {
    if (seed_counts_[index] == precision_.max || is_sufficient(estimates_[index], needs_verdict))
      return;
    const auto [check, verdict] = predict_last_check(index, group, needs_verdict);
    last_checks.emplace_back(index, check);
    // One failing case decides the group, after which the others need no seeds.
    if (verdict == Verdict::fails && std::isinf(half_width_))
      first_failure = std::min(first_failure, check);
  });
  for (const auto& [index, last_check] : last_checks) {
    const Index expected_count = std::min(last_check, first_failure);
    const Index seed_count = std::max(
        precision_.get_next_check(seed_counts_[index]),
        precision_.round_down_to_check(std::min(expected_count / 2, 4 * seed_counts_[index])));
    for (const Index point : cases_.get_run_points(scope_, cases_.cases[index]))
      request(point, seed_count, expected_count);
  }
}

std::optional<Index> SequentialClaim::find_invalid_case(Index group) const {
  for (Index index = cases_.groups[group].begin; index < cases_.groups[group].end; ++index) {
    if (!rule_.find_invalid_seeds(samples_[index]).empty()) return index;
  }
  return std::nullopt;
}

std::optional<LogMessage> SequentialClaim::get_message(Index group) const {
  if (const std::optional<Index> index = find_invalid_case(group)) {
    return LogMessage{EventKind::failure,
                      std::format("No result for {}: {}", cases_.describe_case(scope_, *index),
                                  rule_.find_invalid_seeds(samples_[*index]))};
  }
  const bool needs_verdict = needs_verdict_ && get_group_verdict(group) == Verdict::undecided;
  for (Index index = cases_.groups[group].begin; index < cases_.groups[group].end; ++index) {
    const Estimate& estimate = estimates_[index];
    if (is_sufficient(estimate, needs_verdict)) continue;
    return LogMessage{
        EventKind::warning,
        std::format("{} reached the max of {} seeds, and is {}: its interval is {:.3g} to {:.3g}",
                    cases_.describe_case(scope_, index), precision_.max,
                    is_sufficient(estimate, false) ? "undecided"
                                                   : "less precise than ±" + to_text(half_width_),
                    estimate.interval.low, estimate.interval.high)};
  }
  return std::nullopt;
}

}  // namespace lexsweep
