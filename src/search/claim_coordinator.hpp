#pragma once

#include "search/point_coordinator.hpp"
#include "study/study.hpp"

namespace lexsweep {

// The sampler of a point whose seed count a coordinator from make_claim_coordinator chooses.
class LinkedPointSampler final : public PointSampler {
 public:
  // `precision` must outlive this object.
  explicit LinkedPointSampler(const Precision& precision) : precision_(precision) {
    requested_count = precision.min;
    required_count = std::numeric_limits<Index>::max();
  }

  void update_requests(Index /*ended_count*/) override {}
  Index get_round(Index slot) const override { return precision_.count_checks(slot) + 1; }
  Index estimate_run_count() const override { return std::max(requested_count, expected_count); }
  std::string get_warning() const override { return {}; }
  bool has_result() const override { return !has_invalid_effect; }

  Index expected_count = 0;
  bool is_used = false;  // by a claim that can add seeds
  bool has_invalid_effect = false;

 private:
  const Precision& precision_;
};

// Returns a coordinator that adds seeds until the claims of `study` are decided or precise, as its
// Precision requires. Its points must have LinkedPointSamplers. `study` must outlive the result.
std::unique_ptr<PointCoordinator> make_claim_coordinator(const Study& study);

}  // namespace lexsweep
