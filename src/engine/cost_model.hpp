#pragma once

#include <map>
#include <vector>

#include "study/costs.hpp"

namespace lexsweep {

// Predicts the duration of a run at each point, including points that have no finished run.
//
// Algorithm. A timed point has its mean. The others come from a ridge regression of log duration on
// the axes' parameters, without interactions. A numeric parameter has linear terms in its rank and
// its logarithm, which extrapolate, and a piecewise linear term in its rank. Any other parameter
// has a term for each value. A point whose unfinished run has outlasted its prediction is assumed
// to take half as long again, and joins the sample.
class CostModel {
 public:
  explicit CostModel(const Space& space);

  // Returns the expected seconds per run for each entry of `costs`, or an empty vector if there is
  // no evidence. `elapsed_seconds` has the age of an unfinished run, by entry.
  std::vector<double> predict_seconds(const CostTable& costs,
                                      const std::map<Index, double>& elapsed_seconds = {}) const;

 private:
  // One parameter of an axis. Its vectors are indexed by row.
  struct Factor {
    Index stride = 1;  // the distance in entries between consecutive rows
    std::size_t first_term = 0, knot_count = 0;
    std::vector<float> knot_positions{};  // from 0 to knot_count - 1
    std::vector<float> logarithms{};      // scaled to [-0.5, 0.5]; empty unless numeric
  };
  using Sample = std::vector<std::pair<Index, double>>;  // entries and their seconds

  void add_factor(const Column& column, Index stride);
  void for_each_term(Index entry, auto visit) const;
  double predict_logarithm(const std::vector<double>& weights, Index entry) const;
  std::vector<double> fit_weights(const Sample& sample) const;

  std::vector<Factor> factors_;
  std::size_t term_count_ = 1;  // term 0 is the intercept
};

// Some runs of equal duration.
struct RunGroup {
  double seconds = 0, count = 0;
};

// Returns the time that `worker_count` workers need for `queued_runs`, longest first, after the
// runs in progress, which need `running_seconds` more.
Seconds estimate_makespan(std::vector<RunGroup> queued_runs, std::vector<double> running_seconds,
                          Index worker_count);

}  // namespace lexsweep
