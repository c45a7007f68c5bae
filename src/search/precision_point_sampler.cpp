// The intervals are checked at fixed seed counts, each about 25% above the previous one, and a
// check reads only that many seeds. A point's final seed count is therefore independent of timing.
// A point that is far from its precision requests the seeds of several checks at once, so that
// workers are not idle while a check waits for its slowest run.
//
// Invariant: a point finishes only at a check that covers all its requested seeds.
#include "search/precision_point_sampler.hpp"

#include <algorithm>
#include <format>
#include <ranges>

namespace lexsweep {

PrecisionPointSampler::PrecisionPointSampler(const Precision& precision)
    : precision_(precision), half_widths_(std::from_range, precision.half_widths) {
  values.resize(half_widths_.size());
}

void PrecisionPointSampler::set_measure_types(const std::vector<MeasureType>& types) {
  if (types == types_) return;
  types_ = types;
  requested_count = required_count = precision_.min;
  is_finished = false;
  estimated_seed_count_ = 0;
}

std::vector<Moments> PrecisionPointSampler::compute_prefix_moments(Index seed_count) const {
  std::vector<Moments> moments;
  moments.reserve(values.size());
  for (const std::vector<double>& measure_values : values)
    moments.push_back(compute_moments(std::span(measure_values).first(seed_count)));
  return moments;
}

std::string PrecisionPointSampler::describe_imprecision(std::size_t measure,
                                                        const Moments& moments) const {
  const auto& [name, target] = half_widths_[measure];
  if (moments.count < precision_.get_min_value_count(types_[measure], moments))
    return std::format("; only {1} runs have a value of {0}", name, moments.count);
  const auto [low, high] = compute_interval(moments, types_[measure], Sampling::sequential);
  const double half_width = std::max(moments.mean - low, high - moments.mean);
  if (half_width <= target) return {};
  return std::format("; {} is known to ±{:.2g}, not ±{}", name, half_width, to_text(target));
}

bool PrecisionPointSampler::is_precise(Index seed_count) const {
  for (const auto& [measure, moments] : std::views::enumerate(compute_prefix_moments(seed_count))) {
    if (!describe_imprecision(measure, moments).empty()) return false;
  }
  return true;
}

double PrecisionPointSampler::estimate_seed_count(const std::vector<Moments>& moments,
                                                  Index seed_count) const {
  double estimate = 1;
  for (const auto& [measure, sample] : std::views::enumerate(moments)) {
    const double value_count =
        std::max(estimate_sample_size(sample, types_[measure], half_widths_[measure].second),
                 static_cast<double>(precision_.get_min_value_count(types_[measure], sample)));
    estimate = std::max(estimate, value_count * static_cast<double>(seed_count) /
                                      static_cast<double>(sample.count));
  }
  return estimate;
}

std::string PrecisionPointSampler::find_invalid_runs(Index seed_count) const {
  if (const auto failed_count =
          std::ranges::count(std::span(status).first(seed_count), Status::failed))
    return std::format("{} of {} runs failed, so the point has no mean", failed_count, seed_count);
  for (const auto& [measure, moments] : std::views::enumerate(compute_prefix_moments(seed_count))) {
    const std::string& name = half_widths_[measure].first;
    if (moments.count < seed_count && !precision_.skip_missing) {
      return std::format("{} is missing in {} of {} runs, so its mean is ambiguous. {}", name,
                         seed_count - moments.count, seed_count,
                         format_missing_value_advice(name, "seeds"));
    }
    if (!std::isfinite(moments.mean)) {
      return std::format(
          "{0} is infinite in some runs, so it has no finite mean. Limit it with a "
          "formula such as min({0}, 1000)",
          name);
    }
  }
  return {};
}

// After an earlier job, `ended_count` may exceed `requested_count`. A summary includes those extra
// seeds, so both prefixes are checked.
bool PrecisionPointSampler::try_to_finish(Index ended_count) {
  note_ = find_invalid_runs(ended_count);
  has_result_ = note_.empty();
  if (!has_result_ || (is_precise(requested_count) && is_precise(ended_count))) return true;
  if (requested_count < precision_.max) return false;
  note_ = std::format("reached the max of {} seeds", requested_count);
  for (const auto& [measure, moments] :
       std::views::enumerate(compute_prefix_moments(ended_count))) {
    note_ += describe_imprecision(measure, moments);
    has_result_ &= moments.count > 1;
  }
  return true;
}

void PrecisionPointSampler::update_requests(Index ended_count) {
  const Index checked_count = required_count;
  if (checked_count == requested_count && (is_finished = try_to_finish(ended_count))) return;
  if (!find_invalid_runs(checked_count).empty()) {
    required_count = requested_count;
    return;
  }
  const std::vector<Moments> moments = compute_prefix_moments(checked_count);
  estimated_seed_count_ = estimate_seed_count(moments, checked_count);
  required_count = precision_.get_next_check(checked_count);
  requested_count = std::max(requested_count, required_count);
  double safe_count = std::min(estimated_seed_count_ / 2, 4 * static_cast<double>(checked_count));
  for (std::size_t measure = 0; measure < types_.size(); ++measure)
    safe_count = std::max(safe_count, static_cast<double>(precision_.get_min_value_count(
                                          types_[measure], moments[measure])));
  while (requested_count < precision_.max &&
         static_cast<double>(precision_.get_next_check(requested_count)) <= safe_count)
    requested_count = precision_.get_next_check(requested_count);
}

Index PrecisionPointSampler::estimate_run_count() const {
  if (is_finished) return requested_count;
  double estimate = estimated_seed_count_;
  // Before the first check, estimate from the pilot runs, if there are at least two.
  if (const Index tried_count = estimate == 0 ? std::ranges::count_if(status, has_executed) : 0;
      tried_count >= 2)
    estimate = estimate_seed_count(compute_prefix_moments(status.size()), tried_count);
  Index check = requested_count;
  while (check < precision_.max && static_cast<double>(check) < estimate)
    check = precision_.get_next_check(check);
  return check;
}

}  // namespace lexsweep
