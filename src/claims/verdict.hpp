#pragma once

#include "claims/claim_cases.hpp"
#include "claims/effect_evaluator.hpp"
#include "stats/moments.hpp"

namespace lexsweep {

// Ordered so that a joined verdict is the minimum of its cases' verdicts.
enum class Verdict { fails, undecided, holds };

std::string_view to_text(Verdict verdict);

// The statistics of one case over its seeds.
struct EffectSample {
  void add_seeds(const SeedValues& seeds);

  Moments moments;  // of the finite values
  double infinite_sum = 0;
  Index infinite_count = 0, missing_count = 0, failed_count = 0;
  bool is_requested = false, are_terms_binary = true;
};

struct Estimate {
  double effect = std::nan("");
  Bounds interval = {std::nan(""), std::nan("")};
  Verdict verdict = Verdict::undecided;
  bool has_min_count = false;  // a stopping rule may use the interval
};

// Computes the intervals and verdicts of a claim.
//
// The error probability of 5% is divided equally between the cases of a group, and between the
// checks of `until: decided`. So every interval that could determine a verdict holds at once in 95%
// of studies.
class VerdictRule {
 public:
  // The arguments must outlive this. If `skip_failed`, seeds with a failed run are ignored.
  VerdictRule(const Study& study, const Claim& claim, bool skip_failed = false)
      : study_(study), claim_(claim), skip_failed_(skip_failed) {}

  // Returns why `sample` can have no verdict, or an empty string.
  std::string find_invalid_seeds(const EffectSample& sample) const;
  // Returns the estimate of a case that `evaluator` evaluates, in a group of `group_size` cases.
  Estimate estimate_case(const EffectSample& sample, const EffectEvaluator& evaluator,
                         Index group_size) const;
  // Returns the index of the case that determines the verdict of a group: of those with the minimum
  // verdict, the one whose effect is furthest outside the target, or else closest to its edge.
  std::size_t find_worst_case(std::span<const Estimate> estimates) const;

 private:
  Verdict compare_with_target(const Bounds& interval) const;

  const Study& study_;
  const Claim& claim_;
  bool skip_failed_;
};

}  // namespace lexsweep
