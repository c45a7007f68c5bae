#pragma once

#include "search/point_sampler.hpp"
#include "study/study.hpp"

namespace lexsweep {

// Requests seeds until the score interval of each measure is within Precision::half_widths.
class PrecisionPointSampler final : public PointSampler {
 public:
  // `precision` must outlive this object.
  explicit PrecisionPointSampler(const Precision& precision);

  void update_requests(Index ended_count) override;
  Index get_round(Index slot) const override { return precision_.count_checks(slot) + 1; }
  Index estimate_run_count() const override;
  std::string get_warning() const override { return note_; }
  bool has_result() const override { return has_result_; }
  // A change of `types` resets the requests, so that the decisions are replayed.
  void set_measure_types(const std::vector<MeasureType>& types) override;

 private:
  // Returns each measure's moments over the first `seed_count` slots.
  std::vector<Moments> compute_prefix_moments(Index seed_count) const;
  // Returns the reason why `measure` does not meet its precision, or an empty string if it does.
  std::string describe_imprecision(std::size_t measure, const Moments& moments) const;
  bool is_precise(Index seed_count) const;
  double estimate_seed_count(const std::vector<Moments>& moments, Index seed_count) const;
  // Returns a message if the first `seed_count` slots have failed, missing or infinite values that
  // invalidate the mean, and otherwise an empty string.
  std::string find_invalid_runs(Index seed_count) const;
  bool try_to_finish(Index ended_count);

  const Precision& precision_;
  const std::vector<std::pair<std::string, double>> half_widths_;
  std::vector<MeasureType> types_;
  double estimated_seed_count_ = 0;  // at the last check; 0 before the first
  std::string note_;
  bool has_result_ = true;
};

}  // namespace lexsweep
