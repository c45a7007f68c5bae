#include "search/cma_es.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lexsweep/math.hpp"

namespace lexsweep {
namespace {

// Draws a standard normal variate with Marsaglia's polar method.
double sample_standard_normal(Random& random) {
  while (true) {
    const double x = 2 * random.uniform() - 1, y = 2 * random.uniform() - 1, r = x * x + y * y;
    if (r > 0 && r < 1) return x * std::sqrt(-2 * portable::log(r) / r);
  }
}

double sum_elements(std::span<const double> values) {
  return std::ranges::fold_left(values, 0.0, std::plus());
}

double compute_dot_product(std::span<const double> shorter, std::span<const double> other) {
  return std::inner_product(shorter.begin(), shorter.end(), other.begin(), 0.0);
}

}  // namespace

std::size_t CmaEs::get_default_population_size(std::size_t dimension_count) {
  return 4 + static_cast<std::size_t>(3 * portable::log(static_cast<double>(dimension_count)));
}

CmaEs::CmaEs(Vector mean, double step_size, const Vector& scales, std::size_t population_size,
             Vector min_step_sizes)
    : mean_(std::move(mean)),
      min_step_sizes_(std::move(min_step_sizes)),
      sigma_(step_size),
      path_sigma_(mean_.size()),
      path_c_(mean_.size()) {
  const auto n = static_cast<double>(mean_.size()), size = static_cast<double>(population_size);
  for (std::size_t rank = 1; rank <= population_size; ++rank)
    weights_.push_back(portable::log((size + 1) / 2) - portable::log(static_cast<double>(rank)));
  const auto positive_weights = std::span(weights_).first(population_size / 2),
             negative_weights = std::span(weights_).subspan(population_size / 2);
  const double positive_sum = sum_elements(positive_weights),
               negative_sum = -sum_elements(negative_weights);
  mu_eff_ = positive_sum * positive_sum / compute_dot_product(positive_weights, positive_weights);
  c_sigma_ = (mu_eff_ + 2) / (n + mu_eff_ + 5);
  d_sigma_ = 1 + 2 * std::max(0.0, std::sqrt((mu_eff_ - 1) / (n + 1)) - 1) + c_sigma_;
  c_c_ = (4 + mu_eff_ / n) / (n + 4 + 2 * mu_eff_ / n);
  c_1_ = 2 / ((n + 1.3) * (n + 1.3) + mu_eff_);
  c_mu_ = std::min(1 - c_1_, 2 * (mu_eff_ - 1.75 + 1 / mu_eff_) / ((n + 2) * (n + 2) + mu_eff_));
  const double negative_total =
      std::min({1 + c_1_ / c_mu_,
                1 + 2 * negative_sum * negative_sum /
                        compute_dot_product(negative_weights, negative_weights) / (mu_eff_ + 2),
                (1 - c_1_ - c_mu_) / (n * c_mu_)});
  for (double& weight : positive_weights) weight /= positive_sum;
  for (double& weight : negative_weights) weight *= negative_total / negative_sum;
  for (const double scale : scales) {
    factor_.emplace_back(factor_.size() + 1).back() = scale;
    covariance_.emplace_back(covariance_.size() + 1).back() = scale * scale;
  }
}

double CmaEs::get_step_size(std::size_t coordinate) const {
  return sigma_ * std::sqrt(covariance_[coordinate].back());
}

std::vector<CmaEs::Vector> CmaEs::sample_population(Random& random) {
  normals_.assign(get_population_size(), Vector(mean_.size()));
  steps_ = normals_;
  std::vector<Vector> members(get_population_size(), mean_);
  for (std::size_t member = 0; member < get_population_size(); ++member) {
    for (std::size_t row = 0; row < mean_.size(); ++row) {
      normals_[member][row] = sample_standard_normal(random);
      steps_[member][row] = compute_dot_product(factor_[row], normals_[member]);
      members[member][row] += sigma_ * steps_[member][row];
    }
  }
  return members;
}

bool CmaEs::update_distribution(std::span<const std::size_t> ranking) {
  const auto n = static_cast<double>(mean_.size());
  const auto compute_weighted_mean = [&](const std::vector<Vector>& sample, std::size_t row) {
    double total = 0;
    for (std::size_t rank = 0; rank < get_population_size() / 2; ++rank)
      total += weights_[rank] * sample[ranking[rank]][row];
    return total;
  };
  const double gain = c_sigma_ * (2 - c_sigma_);
  for (std::size_t row = 0; row < mean_.size(); ++row)
    path_sigma_[row] = (1 - c_sigma_) * path_sigma_[row] +
                       std::sqrt(gain * mu_eff_) * compute_weighted_mean(normals_, row);
  path_variance_ = (1 - gain) * path_variance_ + gain;
  const double expected_length = std::sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n));
  const double length = std::sqrt(compute_dot_product(path_sigma_, path_sigma_)) / expected_length;
  const bool is_stalled = length / std::sqrt(path_variance_) >= 1.4 + 2 / (n + 1);
  for (std::size_t row = 0; row < mean_.size(); ++row) {
    const double step = compute_weighted_mean(steps_, row);
    mean_[row] += sigma_ * step;
    path_c_[row] = (1 - c_c_) * path_c_[row] +
                   (is_stalled ? 0 : std::sqrt(c_c_ * (2 - c_c_) * mu_eff_) * step);
  }
  adapt_covariance(ranking, is_stalled);
  sigma_ *= portable::exp(std::min(1.0, c_sigma_ / d_sigma_ * (length - 1)));
  for (std::size_t row = 0; row < mean_.size(); ++row) {
    const double min_deviation = min_step_sizes_[row] / sigma_;
    covariance_[row][row] = std::max(covariance_[row][row], min_deviation * min_deviation);
  }
  return factorise_covariance();
}

void CmaEs::adapt_covariance(std::span<const std::size_t> ranking, bool is_stalled) {
  const double decay_factor =
      1 - c_1_ - c_mu_ * sum_elements(weights_) + (is_stalled ? c_1_ * c_c_ * (2 - c_c_) : 0);
  const auto add_outer_product = [&](double old_weight, double weight, const Vector& step) {
    for (std::size_t row = 0; row < step.size(); ++row) {
      for (std::size_t column = 0; column <= row; ++column)
        covariance_[row][column] =
            old_weight * covariance_[row][column] + weight * step[row] * step[column];
    }
  };
  add_outer_product(decay_factor, c_1_, path_c_);
  for (std::size_t rank = 0; rank < get_population_size(); ++rank) {
    const Vector& z = normals_[ranking[rank]];
    // Steps with negative weights are normalized, which keeps `covariance_` positive definite.
    const double scale =
        weights_[rank] < 0 ? static_cast<double>(z.size()) / compute_dot_product(z, z) : 1;
    add_outer_product(1, c_mu_ * weights_[rank] * scale, steps_[ranking[rank]]);
  }
}

bool CmaEs::factorise_covariance() {
  for (std::size_t row = 0; row < mean_.size(); ++row) {
    for (std::size_t column = 0; column <= row; ++column) {
      const double residual =
          covariance_[row][column] -
          compute_dot_product(std::span(factor_[row]).first(column), factor_[column]);
      if (column == row && !(residual > 1e-14 * covariance_[row][row])) return false;
      factor_[row][column] =
          column == row ? std::sqrt(residual) : residual / factor_[column][column];
    }
  }
  return true;
}

}  // namespace lexsweep
