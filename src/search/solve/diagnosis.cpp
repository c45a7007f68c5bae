#include "search/solve/diagnosis.hpp"

#include <format>
#include <ranges>

#include "lexsweep/text.hpp"
#include "search/solve/crossing_fit.hpp"

namespace lexsweep {

std::string CrossingDiagnosis::format_range(double low_position, double high_position) const {
  const double low = parameter_.get_value(low_position), high = parameter_.get_value(high_position);
  const int digit_count = high - low > 1e-5 * std::abs(high) ? 6 : 12;
  return std::format("{0:.{2}g} to {1:.{2}g}", low, high, digit_count);
}

std::string CrossingDiagnosis::describe_crossings(
    std::span<const SampledResponse::SignRun> sign_runs) const {
  StringList ranges;
  for (const auto& [left, right] : sign_runs | std::views::pairwise)
    ranges.push_back(format_range(left.last_position, right.first_position));
  return std::format(
      "{} is not monotone: it both rises and falls, and crosses {} in each of these ranges of {}: "
      "{}. Narrow the range to hold one crossing",
      search_.measure, to_text(search_.target), parameter_.name, join(ranges, ", "));
}

std::string CrossingDiagnosis::describe_no_crossing(bool is_certain) const {
  const auto& samples = response_.get_samples();
  double residual_sum = 0;
  for (const Moments& moments : samples | std::views::values)
    residual_sum += static_cast<double>(moments.count) * response_.get_residual(moments);
  return std::format("no crossing{}: {} stays {} {} from {}",
                     !is_certain ? " was found, though noise may hide one"
                     : !response_.get_invalid_positions().empty() ? " where there are values"
                                                                  : "",
                     search_.measure, residual_sum > 0 ? "above" : "below", to_text(search_.target),
                     format_range(samples.begin()->first, samples.rbegin()->first));
}

std::string CrossingDiagnosis::describe_invalid_range(const Bounds& interval) const {
  const auto& samples = response_.get_samples();
  const std::ranges::subrange invalid_positions(
      response_.get_invalid_positions().lower_bound(interval.low),
      response_.get_invalid_positions().upper_bound(interval.high));
  const auto sample_count =
      std::distance(samples.lower_bound(interval.low), samples.upper_bound(interval.high));
  // Tolerate up to one invalid position per four samples.
  if (4 * std::ranges::distance(invalid_positions) <= sample_count) return {};
  return std::format("{} has a gap where it crosses {}: runs fail or have no value for {} from {}",
                     search_.measure, to_text(search_.target), parameter_.name,
                     format_range(invalid_positions.front(), invalid_positions.back()));
}

SearchResult CrossingDiagnosis::get_candidate() const {
  if (response_.get_samples().size() < 2)
    return {.notes = {std::format("too few settings gave a finite {}", search_.measure)}};
  const auto sign_runs = response_.find_sign_runs();
  if (sign_runs.size() > 2) return {.notes = {describe_crossings(sign_runs)}};
  const CrossingFit fit(response_);
  if (!fit.has_crossing()) return {.notes = {describe_no_crossing(fit.excludes_crossing())}};
  if (std::string description = describe_invalid_range(fit.get_interval()); !description.empty())
    return {.notes = {std::move(description)}};

  const auto [low, high] = fit.get_interval();
  SearchResult result = {{parameter_.get_value(fit.estimate_crossing())},
                         Bounds{parameter_.get_value(low), parameter_.get_value(high)}};
  if (fit.is_interval_open()) result.notes.emplace_back("the crossing may lie outside the range");
  if (fit.rejects_monotonicity()) {
    result.notes.push_back(
        std::format("{} is not monotone, but no other crossing was found", search_.measure));
  }
  return result;
}

CrossingDiagnosis::SamplePair CrossingDiagnosis::find_enclosing_samples(
    const Bounds& interval) const {
  const auto& samples = response_.get_samples();
  auto below = samples.upper_bound(interval.low), above = samples.lower_bound(interval.high);
  if (below != samples.begin()) --below;
  if (above == samples.end()) --above;
  return {below, above};
}

// Returns the response's absolute change across `window`, interpolated from the enclosing samples.
double CrossingDiagnosis::estimate_change(const Bounds& window) const {
  const auto [below, above] = find_enclosing_samples(window);
  return std::abs(above->second.mean - below->second.mean) *
         std::min(1.0, (window.high - window.low) / (above->first - below->first));
}

// In addition to `noise_tolerance`, the mean of `check` may differ from the target by the
// interpolation error: a tenth of the response's change across the interval, and at most a
// twentieth of its change across a much wider window. If the response is a step function, because
// the parameter is an integer or the measure is Boolean, the mean may differ by `jump`.
SearchResult CrossingDiagnosis::confirm_candidate(const Moments& check) const {
  constexpr double grid_gap = 1.0 / grid_gap_count;
  SearchResult result = get_candidate();
  const CrossingFit fit(response_);
  const Bounds interval = fit.get_interval();
  const double variance = response_.estimate_variance(check, response_.estimate_variance());
  // The factor 1.3 accounts for the estimation error of the candidate.
  const double noise_tolerance =
      significant_z_score * std::sqrt(1.3 * variance / static_cast<double>(check.count));
  const double excess = std::abs(response_.get_residual(check)) - noise_tolerance;

  const double estimate = fit.estimate_crossing(),
               radius = std::min(32 * (interval.high - interval.low), grid_gap / 2);
  const double resolution = estimate_change({estimate - radius, estimate + radius}) / 20;
  const auto [below, above] = find_enclosing_samples(interval);
  const Bounds end_residuals = {response_.get_residual(below->second),
                                response_.get_residual(above->second)};
  const double jump = std::max(std::abs(end_residuals.low), std::abs(end_residuals.high));
  if (excess <= std::min(std::abs(end_residuals.high - end_residuals.low) / 10, resolution))
    return result;

  const std::string jump_description =
      std::format("{} goes from {:.6g} to {:.6g} as {} goes from {}", search_.measure,
                  search_.target + end_residuals.low, search_.target + end_residuals.high,
                  parameter_.name, format_range(interval.low, interval.high));
  const bool is_narrow = interval.high - interval.low < grid_gap / 8;
  if (excess <= jump && (parameter_.is_integer || (response_.is_boolean() && is_narrow))) {
    result.notes.push_back(jump_description);
    return result;
  }
  return {.notes = {std::format(
              "no answer: fresh runs at {} = {:.6g} gave a mean of {:.6g}, not {}. {}, so it may "
              "jump there. To locate a jump, solve for 0.5 on a formula such as {} > {}. If it is "
              "only steep, raise 'evaluations' or narrow the range",
              parameter_.name, result.values.front(), check.mean, to_text(search_.target),
              jump_description, search_.measure, to_text(search_.target))}};
}

}  // namespace lexsweep
