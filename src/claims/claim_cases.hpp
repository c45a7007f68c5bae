#pragma once

#include "claims/effect.hpp"

namespace lexsweep {

// Throws InputError unless `target` is a non-empty interval with a finite edge.
void check_target(const Bounds& target);

// A compiled claim, with the cases that its verdicts need.
struct ClaimCases {
  struct Case {
    std::size_t effect;  // in `effects`
    Index point;         // see Effect
  };

  // Enumerates the cases within `scope`. Omits any that only compares points with themselves, as
  // x - x[a=0] does at a=0. Throws InputError for an invalid effect or `for_all`.
  ClaimCases(const EffectScope& scope, Claim stated_claim);

  // Returns the points whose runs `effect_case` reads, which may repeat.
  std::vector<Index> get_run_points(const EffectScope& scope, const Case& effect_case) const;
  // Returns the points whose runs any case reads, in ascending order.
  std::vector<Index> get_used_points(const EffectScope& scope) const;
  // Formats the claim's name and the rows of a case, as in "cues_help at omega_a=0.5".
  std::string describe_case(const EffectScope& scope, Index case_index) const;

  Claim claim;
  std::vector<Effect> effects;
  // The free axes of the effects, partitioned by whether `for_all` names them.
  std::vector<std::size_t> remaining_axes, joined_axes;
  std::vector<Case> cases;
  // The indices in `cases` of each verdict's cases. They have the same rows on `remaining_axes`.
  Ranges groups;
};

}  // namespace lexsweep
