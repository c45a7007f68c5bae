#pragma once

#include <functional>
#include <unordered_map>

#include "base/log.hpp"
#include "claims/verdict.hpp"

namespace lexsweep {

// A claim whose runs arrive over time, and which requests the seeds that it still needs. `group`
// is an index in ClaimCases::groups. A run's slot is the index of its seed, from
// Precision::first_seed.
class SequentialClaim {
 public:
  // The study of `scope` must have a Precision. `half_width` is the precision that the effect
  // requires, or infinity. `scope` must outlive this.
  SequentialClaim(const EffectScope& scope, const Claim& claim, double half_width);
  SequentialClaim(const SequentialClaim&) = delete;
  SequentialClaim& operator=(const SequentialClaim&) = delete;

  Index get_group_count() const { return cases_.groups.size(); }
  // Returns the points whose runs `group` reads, which may repeat.
  std::vector<Index> get_group_points(Index group) const;

  // Sets the array layout of later runs. Returns true if the range of an effect has changed, which
  // invalidates earlier decisions. `schema` must remain valid until the next call.
  bool set_schema(const Study& schema);
  std::vector<std::size_t> get_arrays() const;
  // Stores the terms of `run`. Returns false if it must be repeated to supply them.
  bool add_run(Index point, Index slot, const RunReference& run);

  void reset_group(Index group);
  // Updates each case of `group` with the seeds that all its points have. Those runs must have been
  // added.
  void check_group(Index group, const std::function<Index(Index point)>& get_seed_count);
  // Calls `request` for each point of each case that needs more seeds. `expected_count` estimates
  // the final seed count.
  using RequestSeeds = std::function<void(Index point, Index seed_count, Index expected_count)>;
  void request_seeds(Index group, const RequestSeeds& request) const;

  // Returns the index of a case of `group` whose seeds allow no verdict, or nullopt.
  std::optional<Index> find_invalid_case(Index group) const;
  // Returns why `group` has stopped without the verdict or precision that it needs, or nullopt.
  std::optional<LogMessage> get_message(Index group) const;

 private:
  Estimate estimate_case(Index case_index, const EffectSample& sample, Index group) const;
  Verdict get_group_verdict(Index group) const;
  bool is_sufficient(const Estimate& estimate, bool needs_verdict) const;
  // Returns the first check at which the case would be sufficient if its mean and variance stayed
  // the same, or Precision::max, with the verdict at that check.
  std::pair<Index, Verdict> predict_last_check(Index case_index, Index group,
                                               bool needs_verdict) const;

  const EffectScope& scope_;
  const Precision& precision_ = *scope_.study.precision;
  ClaimCases cases_;
  const double half_width_;
  const bool needs_verdict_ = precision_.until_decided && cases_.claim.target;
  const VerdictRule rule_{scope_.study, cases_.claim};
  std::vector<EffectEvaluator> evaluators_;                   // by effect
  std::vector<std::unordered_map<Index, TermTable>> tables_;  // by effect and point
  // By case.
  std::vector<Index> seed_counts_;
  std::vector<EffectSample> samples_;
  std::vector<Estimate> estimates_;
};

}  // namespace lexsweep
