#pragma once

#include <span>
#include <vector>

#include "lexsweep/random.hpp"

namespace lexsweep {

// One run of the covariance matrix adaptation evolution strategy (CMA-ES), without bounds.
//
// The constants and the update, with negative weights for the worse half of the population, follow
// Hansen's tutorial (arXiv:1604.00772). A Cholesky factor replaces the covariance matrix's square
// root, as in Krause, Arbones and Igel (2016), so that only IEEE arithmetic in a fixed order is
// needed.
class CmaEs {
 public:
  using Vector = std::vector<double>;

  // The step size of coordinate i starts at `step_size * scales[i]`, and each update limits it to
  // at least `min_step_sizes[i]`.
  CmaEs(Vector mean, double step_size, const Vector& scales, std::size_t population_size,
        Vector min_step_sizes);

  static std::size_t get_default_population_size(std::size_t dimension_count);

  std::vector<Vector> sample_population(Random& random);
  // `ranking` has the indices of the last population's members, best first. Returns false if the
  // covariance matrix is no longer numerically positive definite.
  bool update_distribution(std::span<const std::size_t> ranking);

  const Vector& get_mean() const { return mean_; }
  std::size_t get_population_size() const { return weights_.size(); }
  // Returns the standard deviation of the sampling distribution along `coordinate`.
  double get_step_size(std::size_t coordinate) const;

 private:
  void adapt_covariance(std::span<const std::size_t> ranking, bool is_stalled);
  bool factorise_covariance();

  Vector mean_, min_step_sizes_, weights_;
  double sigma_, mu_eff_, c_sigma_, d_sigma_, c_c_, c_1_, c_mu_;
  Vector path_sigma_, path_c_;
  double path_variance_ = 0;                 // variance of path_sigma_, initially 0
  std::vector<Vector> covariance_, factor_;  // lower triangles
  std::vector<Vector> normals_, steps_;      // last population's z, and factor_ * z
};

}  // namespace lexsweep
