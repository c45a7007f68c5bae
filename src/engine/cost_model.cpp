#include "engine/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <ranges>

#include "study/values.hpp"

namespace lexsweep {
namespace {

constexpr std::size_t max_sample_size = 256, max_term_count = 128;
constexpr double unfinished_run_factor = 1.5;

// Solves the positive definite system whose rows are `rows`, with the constants in the last column.
std::vector<double> solve_linear_system(std::vector<std::vector<double>> rows) {
  for (std::size_t pivot = 0; pivot < rows.size(); ++pivot) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
      for (std::size_t column = pivot; column <= rows.size(); ++column)
        rows[row][column] -= factor * rows[pivot][column];
    }
  }
  std::vector<double> solution;
  for (const auto& [index, row] : std::views::enumerate(rows))
    solution.push_back(row.back() / row[index]);
  return solution;
}

// Retains at most `max_count` evenly spaced elements of `items`.
void downsample_items(auto& items, std::size_t max_count) {
  if (items.size() <= max_count) return;
  for (std::size_t index = 0; index < max_count; ++index)
    items[index] = items[index * (items.size() - 1) / (max_count - 1)];
  items.resize(max_count);
}

}  // namespace

CostModel::CostModel(const Space& space) {
  Index stride = 1;
  for (const std::size_t axis : list_cost_axes(space) | std::views::reverse) {
    for (const Column& column : space.axes[axis].columns) add_factor(column, stride);
    stride *= space.axes[axis].size();
  }
}

void CostModel::add_factor(const Column& column, Index stride) {
  constexpr std::size_t max_knot_count = 5, max_category_count = 32;
  std::vector<Value> levels = column.values;
  std::ranges::sort(levels);
  levels.erase(std::ranges::unique(levels).begin(), levels.end());
  const bool is_numeric = std::ranges::all_of(
      levels, [](const Value& level) { return std::isfinite(to_number(level)); });
  Factor factor = {stride, term_count_,
                   is_numeric ? std::min(levels.size(), max_knot_count) : levels.size()};
  const std::size_t end_term = term_count_ + factor.knot_count + (is_numeric ? 2 : 0);
  if (levels.size() < 2 || factor.knot_count > max_category_count || end_term > max_term_count)
    return;
  const double low = to_number(levels.front()), high = to_number(levels.back());
  for (const Value& value : column.values) {
    const double rank =
        static_cast<double>(std::ranges::lower_bound(levels, value) - levels.begin()) /
        static_cast<double>(levels.size() - 1);
    factor.knot_positions.push_back(
        static_cast<float>(rank * static_cast<double>(factor.knot_count - 1)));
    if (!is_numeric) continue;
    const double scaled = std::log(to_number(value) / low) / std::log(high / low);
    factor.logarithms.push_back(
        static_cast<float>((low > 0 && std::isfinite(scaled) ? scaled : rank) - 0.5));
  }
  term_count_ = end_term;
  factors_.push_back(std::move(factor));
}

// Calls visit(term, value) for the non-zero terms of `entry`. All terms have the same penalty, so a
// larger scale makes a term's weight cheaper.
void CostModel::for_each_term(Index entry, auto visit) const {
  constexpr double intercept_scale = 1e4, linear_scale = 100;
  visit(0, intercept_scale);
  for (const Factor& factor : factors_) {
    const Index row = entry / factor.stride % factor.knot_positions.size();
    const double position = factor.knot_positions[row];
    const std::size_t knot = std::min(static_cast<std::size_t>(position), factor.knot_count - 2);
    const double fraction = position - static_cast<double>(knot);
    const double knot_scale = factor.logarithms.empty() ? 4 : 1;
    visit(factor.first_term + knot, knot_scale * (1 - fraction));
    visit(factor.first_term + knot + 1, knot_scale * fraction);
    if (factor.logarithms.empty()) continue;
    visit(factor.first_term + factor.knot_count,
          linear_scale * (position / static_cast<double>(factor.knot_count - 1) - 0.5));
    visit(factor.first_term + factor.knot_count + 1, linear_scale * factor.logarithms[row]);
  }
}

double CostModel::predict_logarithm(const std::vector<double>& weights, Index entry) const {
  double sum = 0;
  for_each_term(entry, [&](std::size_t term, double value) { sum += weights[term] * value; });
  return sum;
}

std::vector<double> CostModel::fit_weights(const Sample& sample) const {
  // Negligible durations are raised, since their logarithms would dominate the fit.
  const double min_seconds = 1e-9 + 1e-4 * std::ranges::max(sample | std::views::values);
  std::vector equations(term_count_, std::vector<double>(term_count_ + 1));
  for (std::size_t term = 0; term < term_count_; ++term) equations[term][term] = 1;
  for (const auto& [entry, seconds] : sample) {
    for_each_term(entry, [&](std::size_t row, double row_value) {
      equations[row].back() += row_value * std::log(std::max(seconds, min_seconds));
      for_each_term(entry, [&](std::size_t column, double value) {
        equations[row][column] += row_value * value;
      });
    });
  }
  return solve_linear_system(std::move(equations));
}

std::vector<double> CostModel::predict_seconds(
    const CostTable& costs, const std::map<Index, double>& elapsed_seconds) const {
  constexpr double max_extrapolation_factor = 100;
  std::vector<double> predictions(costs.entries.size());
  Sample sample, unfinished;
  for (const auto& [entry, cost] : std::views::enumerate(costs.entries)) {
    const auto running = cost.run_count > 0 ? elapsed_seconds.end() : elapsed_seconds.find(entry);
    const double elapsed = std::max<double>(cost.cancelled_seconds,
                                            running == elapsed_seconds.end() ? 0 : running->second);
    if (cost.run_count > 0) {
      sample.emplace_back(entry, predictions[entry] = cost.get_mean_seconds());
    } else if (elapsed > 0) {
      unfinished.emplace_back(entry, elapsed);
    }
  }
  if (sample.size() == predictions.size()) return predictions;
  if (sample.empty() && unfinished.empty()) return {};
  downsample_items(sample, max_sample_size);
  std::vector<double> weights = sample.empty() ? std::vector<double>() : fit_weights(sample);
  Sample overdue;
  for (const auto& [entry, elapsed] : unfinished) {
    if (sample.empty() || elapsed > std::exp(predict_logarithm(weights, entry)))
      overdue.emplace_back(entry, unfinished_run_factor * elapsed);
  }
  downsample_items(overdue, max_sample_size / 4);
  sample.append_range(overdue);
  if (!overdue.empty()) weights = fit_weights(sample);

  // The exponential of a mean logarithm underestimates the mean, so the sample's total is restored.
  double actual_total = 0, predicted_total = 0;
  for (const auto& [entry, seconds] : sample) {
    actual_total += seconds;
    predicted_total += std::exp(predict_logarithm(weights, entry));
  }
  const double limit = max_extrapolation_factor * std::ranges::max(sample | std::views::values);
  for (const auto& [entry, cost] : std::views::enumerate(costs.entries)) {
    if (cost.run_count > 0) continue;
    predictions[entry] = std::min(
        limit, std::exp(predict_logarithm(weights, entry)) * actual_total / predicted_total);
  }
  for (const auto& [entry, elapsed] : unfinished) {
    if (predictions[entry] < elapsed) predictions[entry] = unfinished_run_factor * elapsed;
  }
  return predictions;
}

// Only runs above an eighth of the mean load are assigned individually, so the work is bounded. The
// shorter runs can fill any imbalance.
Seconds estimate_makespan(std::vector<RunGroup> queued_runs, std::vector<double> running_seconds,
                          Index worker_count) {
  double mean_load = std::ranges::fold_left(running_seconds, 0.0, std::plus());
  for (const RunGroup& group : queued_runs) mean_load += group.seconds * group.count;
  mean_load /= static_cast<double>(worker_count);
  std::erase_if(queued_runs, [&](const RunGroup& group) { return group.seconds <= mean_load / 8; });
  std::ranges::sort(queued_runs, std::greater(), &RunGroup::seconds);
  running_seconds.resize(worker_count);
  double makespan = std::max(mean_load, std::ranges::max(running_seconds));
  std::priority_queue loads(std::greater<>(), std::move(running_seconds));
  for (const RunGroup& group : queued_runs) {
    for (auto count = static_cast<Index>(group.count); count > 0; --count) {
      const double load = loads.top() + group.seconds;
      loads.pop();
      loads.push(load);
      makespan = std::max(makespan, load);
    }
  }
  return Seconds(makespan);
}

}  // namespace lexsweep
