// Selects the settings of `solve`.
//
// 1. Grid. The first round evaluates evenly spaced settings, including both bounds.
// 2. Exploration. Until a crossing is detected, it alternately bisects the widest gap, and a gap
//    adjacent to the sample that is closest to the target.
// 3. Refinement. Without noise it bisects. With noise it evaluates quantiles of the crossing's
//    posterior. In a gap with invalid positions it bisects towards their boundaries, since the
//    crossing may be adjacent to them.
//
// It finishes early once further settings cannot change the result, for example if the response
// crosses the target more than once. Every setting has distinct seeds, so the samples are
// independent. With one seed per setting, noise is detectable only by repeating a setting.
#include <algorithm>
#include <array>
#include <ranges>

#include "search/solve/crossing_fit.hpp"
#include "search/solve/diagnosis.hpp"

namespace lexsweep {
namespace {

constexpr double min_gap_width = 1e-10;
// Exploration stops after this many rounds without a crossing, even below the evaluation limit.
constexpr Index max_exploration_count = 200;

class Solver final : public SearchMethod {
 public:
  Solver(Search search, SearchParameter parameter, Index seed_count)
      : search_(std::move(search)),
        parameter_(std::move(parameter)),
        has_one_seed_(seed_count == 1),
        response_(search_.target) {}

  std::vector<ParameterValues> propose_settings() override {
    proposed_ = round_count_ == 0 ? get_grid_positions() : choose_positions();
    ++round_count_;
    std::vector<ParameterValues> settings;
    settings.reserve(proposed_.size());
    for (const double position : proposed_) settings.push_back({parameter_.get_value(position)});
    return settings;
  }

  void add_scores(std::span<const TrialScore> scores) override {
    for (const auto& [position, score] : std::views::zip(proposed_, scores)) {
      if (score.is_complete() && std::isfinite(score.moments.squared_deviations)) {
        response_.add_sample(position, score.moments);
      } else {
        response_.add_invalid_position(position);
      }
    }
  }

  bool shares_seeds() const override { return false; }
  Index estimate_evaluation_count() const override { return max_axis_rows; }
  SearchResult get_candidate() const override { return diagnosis_.get_candidate(); }
  SearchResult confirm_candidate(const Moments& check) const override {
    return diagnosis_.confirm_candidate(check);
  }

 private:
  // For an integer parameter, rounds `position` to the midpoint of that integer's subinterval.
  double round_position(double position) const {
    return parameter_.is_integer ? parameter_.get_proportion(parameter_.get_value(position))
                                 : position;
  }

  std::vector<double> get_grid_positions() const {
    std::vector<double> positions;
    for (Index index = 0; index <= grid_gap_count; ++index) {
      const double position = round_position(static_cast<double>(index) / grid_gap_count);
      if (positions.empty() || position != positions.back()) positions.push_back(position);
    }
    return positions;
  }

  std::vector<double> choose_positions() const {
    const bool needs_repeats = has_one_seed_ && !response_.is_boolean();
    const bool is_noise_unknown = needs_repeats && !response_.is_noisy();
    const std::optional<double> position = choose_position();
    if (is_noise_unknown && (!position || round_count_ % 8 == 1)) {
      if (std::vector<double> repeats = find_unconfirmed_positions(); !repeats.empty())
        return repeats;
    }
    if (!position) return {};
    return std::vector(needs_repeats && !is_noise_unknown ? 2 : 1, *position);
  }

  // Returns the positions that determine the result and have only one run.
  std::vector<double> find_unconfirmed_positions() const {
    if (response_.get_samples().empty()) return {};
    std::set<double> positions = {find_closest_position()};
    for (const auto& [left, right] : response_.find_sign_runs() | std::views::pairwise)
      positions.insert({left.last_position, right.first_position});
    std::erase_if(positions, [&](double position) {
      return response_.get_samples().at(position).count > 1 ||
             response_.get_invalid_positions().contains(position);
    });
    return {positions.begin(), positions.end()};
  }

  std::optional<double> choose_position() const {
    if (response_.get_samples().size() < 2) return choose_exploration_position();
    if (response_.find_sign_runs().size() > 2) return std::nullopt;
    const CrossingFit fit(response_);
    if (fit.has_crossing())
      return response_.is_noisy() ? refine_with_noise(fit) : bisect_interval(fit);
    if (fit.excludes_crossing()) return choose_exploration_position();
    // Noise may mask a crossing, so the sample closest to the target gets more runs.
    const std::optional<double> unexplored =
        round_count_ % 3 == 0 ? std::nullopt : choose_exploration_position();
    return unexplored.value_or(find_closest_position());
  }

  // Returns the position with the minimum residual: signed if there is exactly one sign run, so
  // that the opposite sign ranks first, and otherwise absolute.
  double find_closest_position() const {
    const auto sign_runs = response_.find_sign_runs();
    const int sign = sign_runs.size() == 1 ? sign_runs.front().sign : 0;
    return std::ranges::min_element(response_.get_samples(), {},
                                    [&](const auto& entry) {
                                      const double residual = response_.get_residual(entry.second);
                                      return sign == 0 ? std::abs(residual) : sign * residual;
                                    })
        ->first;
  }

  // Returns the midpoint of the widest of `gaps` whose midpoint is an untried setting, or nullopt.
  std::optional<double> split_widest_gap(std::span<const Bounds> gaps) const {
    std::optional<double> midpoint;
    double max_width = min_gap_width;
    for (const auto& [low, high] : gaps) {
      const double position = round_position((low + high) / 2);
      if (high - low <= max_width || position <= low || position >= high) continue;
      max_width = high - low;
      midpoint = position;
    }
    return midpoint;
  }

  // Returns the gaps between tried positions, including invalid ones, for which `is_included` is
  // true.
  std::vector<Bounds> find_gaps(auto is_included) const {
    std::vector<Bounds> gaps;
    for (const auto& [low, high] : response_.get_tried_positions() | std::views::pairwise) {
      if (is_included(low, high)) gaps.push_back({low, high});
    }
    return gaps;
  }

  std::optional<double> choose_exploration_position() const {
    if (round_count_ >= max_exploration_count) return std::nullopt;
    if (round_count_ % 2 == 0 && !response_.get_samples().empty()) {
      const double closest = find_closest_position();
      const auto midpoint = split_widest_gap(
          find_gaps([&](double low, double high) { return low == closest || high == closest; }));
      if (midpoint) return midpoint;
    }
    return split_widest_gap(find_gaps([](double /*low*/, double /*high*/) { return true; }));
  }

  // Returns the midpoint of the widest gap in `range` that is adjacent to a sample with a nonzero
  // residual, or nullopt.
  std::optional<double> split_beside_samples(const Bounds& range) const {
    const auto is_off_target = [&](double position) {
      const auto sample = response_.get_samples().find(position);
      return sample != response_.get_samples().end() && response_.get_residual(sample->second) != 0;
    };
    return split_widest_gap(find_gaps([&](double low, double high) {
      return low >= range.low && high <= range.high && (is_off_target(low) || is_off_target(high));
    }));
  }

  std::optional<double> bisect_interval(const CrossingFit& fit) const {
    return split_beside_samples(fit.get_interval());
  }

  std::optional<double> refine_with_noise(const CrossingFit& fit) const {
    const std::vector<Bounds> gaps = fit.get_plausible_gaps();
    if (gaps.size() == 1) return split_beside_samples(gaps.front());
    // The interval narrows only if its tails are sampled as well as its median. The outer gaps get
    // extra weight, since only samples at the bounds can show that there is no crossing.
    constexpr std::array probabilities = {0.5, 0.1, 0.9};
    const double position = round_position(fit.get_quantile(
        probabilities[round_count_ % probabilities.size()], /*outer_weight=*/0.05));
    const auto gap = std::ranges::lower_bound(gaps, position, {}, &Bounds::high);
    const auto& invalid_positions = response_.get_invalid_positions();
    if (gap == gaps.end() ||
        invalid_positions.lower_bound(gap->low) == invalid_positions.upper_bound(gap->high))
      return position;
    return split_beside_samples(*gap).value_or(find_closest_position());
  }

  const Search search_;
  const SearchParameter parameter_;
  const bool has_one_seed_;
  SampledResponse response_;
  const CrossingDiagnosis diagnosis_{search_, parameter_, response_};
  std::vector<double> proposed_;  // positions
  Index round_count_ = 0;
};

}  // namespace

std::unique_ptr<SearchMethod> make_solver(const Search& search, const SearchParameter& parameter,
                                          Index seed_count) {
  return std::make_unique<Solver>(search, parameter, seed_count);
}

}  // namespace lexsweep
