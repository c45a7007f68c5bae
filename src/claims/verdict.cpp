#include "claims/verdict.hpp"

#include <cmath>
#include <format>
#include <ranges>

namespace lexsweep {

std::string_view to_text(Verdict verdict) {
  return std::array{"fails", "undecided", "holds"}[std::to_underlying(verdict)];
}

void EffectSample::add_seeds(const SeedValues& seeds) {
  Moments added = compute_moments(seeds.values);
  missing_count += seeds.values.size() - added.count;
  if (added.count > 0 && (std::isinf(added.min) || std::isinf(added.max))) {
    std::vector<double> finite_values;
    for (const double value : seeds.values) {
      if (std::isfinite(value)) finite_values.push_back(value);
      if (std::isinf(value)) infinite_sum += value;
    }
    infinite_count += added.count - finite_values.size();
    added = compute_moments(finite_values);
  }
  moments.merge(added);
  failed_count += seeds.failed_count;
  is_requested |= seeds.is_requested;
  are_terms_binary &= seeds.are_terms_binary;
}

std::string VerdictRule::find_invalid_seeds(const EffectSample& sample) const {
  const Index seed_count =
      sample.moments.count + sample.infinite_count + sample.missing_count + sample.failed_count;
  if (sample.failed_count > 0 && !skip_failed_) {
    return std::format("{} of {} seeds have a failed run, so the effect has no mean",
                       sample.failed_count, seed_count);
  }
  if (sample.infinite_count > 0) {
    return std::format(
        "the effect is infinite for {} of {} seeds, so it has no finite mean. Limit it with a "
        "formula such as min(first(x < 2), 100), or test a proportion such as first(x < 2) <= 100",
        sample.infinite_count, seed_count);
  }
  if (sample.missing_count > 0 && !claim_.skip_missing) {
    return std::format(
        "the effect is missing for {} of {} seeds, so its mean is ambiguous. Give those runs a "
        "value with a formula such as coalesce(x, 1000), or add skip_missing: true to the claim",
        sample.missing_count, seed_count);
  }
  return {};
}

Estimate VerdictRule::estimate_case(const EffectSample& sample, const EffectEvaluator& evaluator,
                                    Index group_size) const {
  if (sample.failed_count > 0 && !skip_failed_) return {};
  if (sample.infinite_count > 0) return {sample.infinite_sum};
  if (sample.moments.count == 0) return {};
  const auto to_type = [](const ValueRange& range) {
    return range.is_boolean() ? MeasureType::boolean()
                              : MeasureType::bounded(range.low, range.high);
  };
  const ValueRange& range = evaluator.get_range(sample.are_terms_binary);
  Moments moments = sample.moments;
  moments.is_binary = false;  // `range` has already taken that into account
  if (evaluator.has_several_terms()) {
    // Any of the points may have a rare outcome, which can move the effect in either direction.
    const double deviation = std::max(moments.mean - moments.min, moments.max - moments.mean);
    moments.min = moments.mean - deviation;
    moments.max = moments.mean + deviation;
  }
  // Student's interval is too narrow for a combination of Boolean values, which may be rare.
  const Sampling sampling = range.is_from_boolean ? Sampling::sequential : study_.sampling;
  const double alpha =
      default_alpha / static_cast<double>(group_size * study_.claim_set.check_count);
  Estimate estimate = {moments.mean, compute_interval(moments, to_type(range), sampling, alpha)};
  estimate.has_min_count =
      !study_.precision ||
      moments.count >= study_.precision->get_min_value_count(to_type(evaluator.get_range(false)),
                                                             sample.moments);
  if (claim_.target && estimate.has_min_count && (sample.missing_count == 0 || claim_.skip_missing))
    estimate.verdict = compare_with_target(estimate.interval);
  return estimate;
}

Verdict VerdictRule::compare_with_target(const Bounds& interval) const {
  // Rounding error must not decide the verdict of an effect that equals an edge of the target.
  const double tolerance = 1e-12 * std::max(std::abs(interval.low), std::abs(interval.high));
  const double low = claim_.target->low - tolerance, high = claim_.target->high + tolerance;
  if (interval.low >= low && interval.high <= high) return Verdict::holds;
  return interval.high < low || interval.low > high ? Verdict::fails : Verdict::undecided;
}

std::size_t VerdictRule::find_worst_case(std::span<const Estimate> estimates) const {
  const Bounds target = claim_.target.value_or(Bounds{0, 0});
  const auto get_rank = [&](const Estimate& estimate) {
    const double slack = std::min(estimate.effect - target.low, target.high - estimate.effect);
    return std::pair(estimate.verdict, std::isnan(slack) ? -HUGE_VAL : slack);
  };
  return std::ranges::min_element(estimates, {}, get_rank) - estimates.begin();
}

}  // namespace lexsweep
