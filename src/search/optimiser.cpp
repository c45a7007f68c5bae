// Bounded CMA-ES, restarted with twice the population size after convergence or stagnation (Auger
// and Hansen's IPOP). A "start" is one run of the strategy, from one initial mean.
//
// - Bounds. The strategy is unconstrained, and a smooth reflection maps its members into the unit
//   cube, so an optimum on a bound needs no special case. If the best start converges to a face
//   that can be extended, the box is extended and a new start continues from that setting. Restarts
//   still begin in `initial_box_`, which has the ranges that the model's author considers
//   plausible.
// - Noise. It is detected from the variance over a setting's seeds, or by re-evaluating the best
//   setting in a later round. The best observed loss is then biased, so the answer is the average
//   of the best start's final means, which depends on many evaluations.
// - Convergence. The fit has converged when another start has ended at the best start's loss or
//   location.
// - Incomplete settings rank below all others, and are ordered by TrialScore::invalid_count.

#include <algorithm>
#include <bit>
#include <cmath>
#include <format>
#include <numeric>
#include <ranges>

#include "search/cma_es.hpp"
#include "search/optimiser_start.hpp"

namespace lexsweep {
namespace {

// Step sizes, as proportions of a range.
constexpr double initial_step_size = 0.3, edge_step_size = 0.01, converged_step_size = 1e-7;
constexpr std::size_t max_population_growth = 64;

using Start = OptimiserStart;

// Reflects `x` into [0, 1], with a quadratic segment near each bound to keep the map
// differentiable.
double fold_coordinate(double x) {
  constexpr double margin = 0.05, width = 1 + 2 * margin;
  const double phase = std::fmod(std::abs(x + margin), 2 * width),
               y = std::min(phase, 2 * width - phase);
  const double edge_distance = std::min(y, width - y);
  const double bound_distance = edge_distance < 2 * margin
                                    ? edge_distance * edge_distance / (4 * margin)
                                    : edge_distance - margin;
  return y <= width / 2 ? bound_distance : 1 - bound_distance;
}

UnitPoint fold_point(UnitPoint point) {
  for (double& x : point) x = fold_coordinate(x);
  return point;
}

class Optimiser final : public SearchMethod {
 public:
  Optimiser(const Search& search, const std::vector<SearchParameter>& parameters)
      : search_(search), initial_box_(parameters), random_(search.seed, "search") {
    begin_start(initial_box_, initial_box_, UnitPoint(parameters.size(), 0.5),
                CmaEs::get_default_population_size(parameters.size()));
  }

  std::vector<ParameterValues> propose_settings() override {
    constexpr Index max_invalid_count_per_parameter = 200;
    const bool has_only_invalid_settings =
        best_loss_ == HUGE_VAL &&
        evaluation_count_ >= max_invalid_count_per_parameter * min_step_sizes_.size();
    if ((has_converged_ || has_only_invalid_settings) &&
        evaluation_count_ >= search_.min_evaluations)
      return {};
    proposed_.clear();
    for (const UnitPoint& member : strategy_->sample_population(random_))
      proposed_.push_back(starts_.back().box.to_values(fold_point(member)));
    if (const Start* best = std::has_single_bit(round_count_) ? find_best_start() : nullptr;
        best != nullptr && !is_noisy_)
      proposed_.push_back(best->best_setting);
    ++round_count_;
    return proposed_;
  }

  void add_scores(std::span<const TrialScore> scores) override {
    const std::size_t population_size = strategy_->get_population_size();
    const double sign = search_.goal == Search::Goal::maximize ? -1 : 1;
    evaluation_count_ += scores.size();
    std::vector<Rank> ranks;
    for (const TrialScore& score : scores) {
      const bool is_valid = score.is_complete() && !std::isnan(score.moments.mean);
      ranks.emplace_back(score.invalid_count, is_valid ? sign * score.moments.mean : HUGE_VAL);
      is_noisy_ |= score.moments.squared_deviations > 0;
    }
    if (ranks.size() > population_size) {
      is_noisy_ |= ranks.back().second != best_loss_;
      ranks.pop_back();
    }
    Start& start = starts_.back();
    for (const auto& [loss, setting] : std::views::zip(ranks | std::views::values, proposed_)) {
      if (loss < HUGE_VAL) worst_loss_ = std::max(worst_loss_, loss);
      if (loss >= start.best_loss) continue;
      start.best_loss = loss;
      start.best_setting = setting;
      best_loss_ = std::min(best_loss_, loss);
    }
    if (ranks.size() == population_size) advance_generation(ranks);
  }

  bool shares_seeds() const override { return true; }

  Index estimate_evaluation_count() const override {
    constexpr Index typical_count_per_parameter = 700;
    if (search_.min_evaluations > evaluation_count_) return search_.min_evaluations;
    return std::max(typical_count_per_parameter * min_step_sizes_.size(),
                    evaluation_count_ + evaluation_count_ / 4);
  }

  SearchResult get_candidate() const override {
    const Start* best = find_best_start();
    if (best == nullptr)
      return {
          .notes = {std::format("every setting failed, or gave no finite {}", search_.measure)}};
    SearchResult result = {.values = get_setting(*best),
                           .is_converged = has_converged_ && do_starts_agree()};
    if (best_loss_ == worst_loss_) {
      result.notes = {std::format("{} is the same at every setting tried", search_.measure)};
      return result;
    }
    const SearchBox& box = starts_.back().box;
    for (const SearchBox::Edge& edge : find_edges(*best, box)) {
      result.notes.push_back(std::format(
          "{} is at the {} bound{}", box.get_parameters()[edge.parameter].name,
          edge.is_upper ? "upper" : "lower",
          box.is_at_limit(edge) ? "" : " of the range searched so far, so give it a wider one"));
    }
    for (const auto& [parameter, value] :
         std::views::zip(initial_box_.get_parameters(), result.values)) {
      const double proportion = parameter.get_proportion(value);
      if (proportion > -1e-6 && proportion < 1 + 1e-6) continue;
      result.notes.push_back(std::format("{} is outside its usual range of {} to {}",
                                         parameter.name, to_text(parameter.interval.from),
                                         to_text(parameter.interval.to)));
    }
    if (!result.is_converged)
      result.notes.push_back(std::format("not converged in {} evaluations", evaluation_count_));
    return result;
  }

 private:
  using Rank = std::pair<Index, double>;  // a setting's invalid run count and loss

  // The initial step sizes are proportional to the ranges of `scale_box`, which lies within `box`.
  void begin_start(SearchBox box, const SearchBox& scale_box, UnitPoint mean,
                   std::size_t population_size) {
    // An integer parameter needs a minimum step size, or rounding would fix it at one value.
    min_step_sizes_.clear();
    for (const SearchParameter& parameter : box.get_parameters()) {
      const double value_count = parameter.interval.to - parameter.interval.from + 1;
      min_step_sizes_.push_back(parameter.is_integer ? 0.2 / value_count : 0);
    }
    strategy_ = std::make_unique<CmaEs>(std::move(mean), initial_step_size,
                                        box.get_relative_widths(scale_box), population_size,
                                        min_step_sizes_);
    starts_.push_back({.box = std::move(box),
                       .step_sizes = std::vector(min_step_sizes_.size(), initial_step_size)});
    flat_round_count_ = 0;
  }

  // With noise, a start is scored by its final generations, once it has at least five.
  bool uses_final_state(const Start& start) const {
    return is_noisy_ && start.means.size() >= 5 && start.get_final_loss() < HUGE_VAL;
  }
  double get_loss(const Start& start) const {
    return uses_final_state(start) ? start.get_final_loss() : start.best_loss;
  }
  ParameterValues get_setting(const Start& start) const {
    return uses_final_state(start) ? start.get_final_setting() : start.best_setting;
  }

  // Searches `starts_` from `first_index`. Returns null if no setting has had a loss below
  // infinity.
  const Start* find_best_start(std::size_t first_index = 0) const {
    const auto best = std::ranges::min_element(
        std::span(starts_).subspan(first_index), {},
        [&](const Start& start) { return std::pair(!uses_final_state(start), get_loss(start)); });
    return best->best_setting.empty() ? nullptr : &*best;
  }

  // Returns the maximum distance from a face at which `start` counts as on it, as a proportion of
  // the range of `parameter`.
  double get_edge_tolerance(const Start& start, std::size_t parameter) const {
    const double step_size = start.step_sizes[parameter];
    if (!uses_final_state(start)) return std::clamp(step_size, 1e-6, edge_step_size);
    // Noise makes the mean drift even at a small step size, and separates the starts' final means.
    double separation = 0;
    for (const Start& other : starts_) {
      if (!uses_final_state(other)) continue;
      separation = std::max(
          separation, std::abs(other.means.back()[parameter] - start.means.back()[parameter]));
    }
    return std::clamp(
        std::max({step_size, 3 * start.get_drift(parameter), std::min(20 * separation, 0.03)}),
        1e-6, 0.08);
  }

  std::vector<SearchBox::Edge> find_edges(const Start& start, const SearchBox& box) const {
    std::vector<double> tolerances(start.step_sizes.size());
    for (std::size_t parameter = 0; parameter < tolerances.size(); ++parameter)
      tolerances[parameter] = get_edge_tolerance(start, parameter);
    return box.find_edges(get_setting(start), tolerances);
  }

  void advance_generation(const std::vector<Rank>& ranks) {
    std::vector<std::size_t> ranking(ranks.size());
    std::ranges::iota(ranking, 0);
    std::ranges::stable_sort(ranking, {}, [&](std::size_t member) { return ranks[member]; });
    const Rank best = ranks[ranking.front()], worst = ranks[ranking.back()];
    const bool is_flat =
        best == worst ||
        (best.first == worst.first && worst.second - best.second <= 1e-12 * std::abs(best.second));
    flat_round_count_ = is_flat ? flat_round_count_ + 1 : 0;
    const bool is_covariance_valid = is_flat || strategy_->update_distribution(ranking);
    Start& start = starts_.back();
    start.best_losses.push_back(best.second);
    start.median_losses.push_back(ranks[ranking[(ranks.size() - 1) / 2]].second);
    start.means.push_back(fold_point(strategy_->get_mean()));
    for (std::size_t index = 0; index < start.step_sizes.size(); ++index)
      start.step_sizes[index] = strategy_->get_step_size(index);
    if (!(loss_scale_ > 0) && start.median_losses.back() < HUGE_VAL)
      loss_scale_ = start.median_losses.back() - best.second;

    const bool has_ended = !is_covariance_valid || flat_round_count_ == 3 ||
                           has_step_sizes_below(converged_step_size) || is_stagnant(start) ||
                           has_reached_best_start(start);
    if (try_widen_box(has_ended) || !has_ended) return;
    has_converged_ = do_starts_agree();
    UnitPoint mean(min_step_sizes_.size());
    for (double& coordinate : mean) coordinate = random_.uniform();
    begin_start(start.box, initial_box_, start.box.map_point(initial_box_, mean),
                std::min(2 * ranks.size(),
                         max_population_growth * CmaEs::get_default_population_size(mean.size())));
  }

  // Until `has_ended`, only a parameter with a step size of at most `edge_step_size` can be at an
  // edge.
  bool try_widen_box(bool has_ended) {
    Start& start = starts_.back();
    if (start.best_setting.empty() || best_loss_ == worst_loss_ ||
        std::ranges::none_of(start.box.get_parameters(), [](const SearchParameter& parameter) {
          return parameter.limits.has_value();
        }))
      return false;
    if (!has_ended && std::ranges::min(start.step_sizes) > edge_step_size) return false;
    std::vector<SearchBox::Edge> edges = find_edges(start, start.box);
    std::erase_if(edges, [&](const SearchBox::Edge& edge) {
      return !has_ended && start.step_sizes[edge.parameter] > edge_step_size;
    });
    if (edges.empty()) return false;
    SearchBox box = start.box;
    bool has_widened = false;
    for (const SearchBox::Edge& edge : edges) has_widened |= box.extend_edge(edge);
    // Ignore starts in smaller boxes, whose losses may be lower only because of noise.
    if (!has_widened || &start != find_best_start(first_start_in_box_)) return false;
    start.was_widened = true;
    first_start_in_box_ = starts_.size();
    has_converged_ = false;
    const UnitPoint mean = box.to_unit_point(get_setting(start));
    begin_start(std::move(box), start.box, mean, strategy_->get_population_size());
    return true;
  }

  bool has_step_sizes_below(double limit) const {
    return std::ranges::equal(starts_.back().step_sizes, min_step_sizes_,
                              [&](double step_size, double min_step_size) {
                                return step_size <= std::max(limit, 1.01 * min_step_size);
                              });
  }

  bool is_stagnant(const Start& start) const {
    const std::size_t generation_count = start.best_losses.size(),
                      window = 10 + 30 * min_step_sizes_.size() / strategy_->get_population_size();
    if (generation_count < window) return false;
    // Stagnant if the loss range is small relative to the distance from `best_loss_`, or to
    // `min_loss`.
    const double min_loss = std::ranges::min(std::span(start.best_losses).last(window));
    const double range = std::ranges::max(std::span(start.median_losses).last(window)) - min_loss;
    if (!is_noisy_ && range <= std::max(0.1 * (min_loss - best_loss_), 1e-9 * std::abs(min_loss)))
      return true;
    const std::size_t segment_size = std::max(window, generation_count / 5);
    const auto is_improving = [&](std::span<const double> losses) {
      return compute_lower_median(losses.last(segment_size)) <
             compute_lower_median(losses.last(3 * segment_size).first(segment_size));
    };
    return generation_count >= 4 * segment_size && !is_improving(start.best_losses) &&
           !is_improving(start.median_losses);
  }

  double get_loss_tolerance() const {
    return 1e-4 * std::min(std::abs(best_loss_), loss_scale_) + 1e-12 * loss_scale_;
  }

  // Whether `first` and `second` have the same loss, within noise, or the same location.
  bool are_equivalent(const Start& first, const Start& second) const {
    if (first.best_setting.empty() || second.best_setting.empty()) return false;
    const bool has_variance = uses_final_state(first) && uses_final_state(second);
    const double variance =
        has_variance ? first.get_final_loss_variance() + second.get_final_loss_variance() : 0;
    if (std::abs(get_loss(first) - get_loss(second)) <=
        get_loss_tolerance() + 2 * std::sqrt(variance))
      return true;
    return std::ranges::equal(
        initial_box_.to_unit_point(get_setting(first)),
        initial_box_.to_unit_point(get_setting(second)),
        [&](double x, double y) { return std::abs(x - y) <= (is_noisy_ ? 0.02 : 1e-4); });
  }

  // Whether `start` has reached the optimum of an earlier start, so that further refinement is
  // redundant.
  bool has_reached_best_start(const Start& start) const {
    if (is_noisy_ || starts_.size() == 1) return false;
    const Start* best = find_best_start();
    if (best == nullptr || best == &start || best->was_widened) return false;
    return are_equivalent(start, *best) &&
           (has_step_sizes_below(1e-3) ||
            start.median_losses.back() - best_loss_ <= get_loss_tolerance());
  }

  bool do_starts_agree() const {
    const Start* best = find_best_start();
    if (best == nullptr) return false;
    std::size_t start_count = 0;
    bool has_agreement = false;
    for (const Start& start : starts_) {
      if (start.was_widened) continue;
      ++start_count;
      has_agreement |= &start != best && are_equivalent(start, *best);
    }
    // Starts on a plateau agree trivially, so a constant loss requires more starts.
    return has_agreement && start_count >= (best_loss_ == worst_loss_ ? 6 : is_noisy_ ? 2 : 3);
  }

  const Search search_;
  const SearchBox initial_box_;
  Random random_;
  std::vector<double> min_step_sizes_;
  std::unique_ptr<CmaEs> strategy_;
  std::vector<Start> starts_;              // back() is the current start
  std::vector<ParameterValues> proposed_;  // the population, then optionally the best setting
  double best_loss_ = HUGE_VAL, worst_loss_ = -HUGE_VAL;
  double loss_scale_ = 0;  // median minus best loss, in the first generation where they differ
  Index round_count_ = 0, flat_round_count_ = 0, evaluation_count_ = 0;
  std::size_t first_start_in_box_ = 0;  // index of the first start since the last extension
  bool is_noisy_ = false, has_converged_ = false;
};

}  // namespace

std::unique_ptr<SearchMethod> make_optimiser(const Search& search,
                                             const std::vector<SearchParameter>& parameters) {
  return std::make_unique<Optimiser>(search, parameters);
}

}  // namespace lexsweep
