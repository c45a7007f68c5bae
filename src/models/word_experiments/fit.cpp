#include "models/word_experiments/fit.hpp"

#include "lexsweep/math.hpp"

namespace lexsweep::word_experiments {

double Fit::add_condition(const Condition& condition, std::span<const double> predictions) {
  if (condition.mean_subject_count == 0) return NAN;
  double error_sum = 0, weighted_error_sum = 0;
  for (const Item& item : condition.items) {
    if (std::isnan(item.accuracy)) continue;
    const double error =
        pairs_.emplace_back(&item, predictions[item.row]).prediction - item.accuracy;
    error_sum += error * error;
    weighted_error_sum += item.subject_count / condition.mean_subject_count * (error * error);
  }
  error_sum_ += error_sum;
  weighted_error_sum_ += condition.mean_subject_count * weighted_error_sum;
  total_weight_ += condition.mean_subject_count;
  return weighted_error_sum;
}

double Fit::compute_correlation() const {
  if (pairs_.empty()) return NAN;
  // Subtract the first pair's values, so that constant data has a variance of exactly 0.
  double sum_x = 0, sum_y = 0, sum_xx = 0, sum_yy = 0, sum_xy = 0;
  for (const auto& [item, prediction] : pairs_) {
    const double dx = prediction - pairs_.front().prediction,
                 dy = item->accuracy - pairs_.front().item->accuracy;
    sum_x += dx, sum_y += dy, sum_xx += dx * dx, sum_yy += dy * dy, sum_xy += dx * dy;
  }
  const auto n = static_cast<double>(pairs_.size());
  const double variance_product = (sum_xx - sum_x * sum_x / n) * (sum_yy - sum_y * sum_y / n);
  return variance_product > 0 ? (sum_xy - sum_x * sum_y / n) / std::sqrt(variance_product) : NAN;
}

double Fit::compute_log_likelihood() const {
  if (pairs_.empty()) return NAN;
  // `lapse_rate` is the probability of a uniform guess, so each choice has a nonzero probability.
  constexpr double lapse_rate = 0.01;
  std::vector<double> logs;
  logs.reserve(2 * pairs_.size());
  for (const auto& [item, prediction] : pairs_) {
    const double probability =
        (1 - lapse_rate) * prediction + lapse_rate / static_cast<double>(item->choices.size());
    logs.insert(logs.end(), {probability, std::max(1 - probability, 1e-300)});
  }
  portable::apply_log(logs);
  double total = 0;
  for (const double* log_cursor = logs.data(); const ItemPrediction& pair : pairs_) {
    total += pair.item->subject_count *
             (pair.item->accuracy * log_cursor[0] + (1 - pair.item->accuracy) * log_cursor[1]);
    log_cursor += 2;
  }
  return total;
}

}  // namespace lexsweep::word_experiments
