#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "base/range.hpp"
#include "lexsweep/measure_type.hpp"

namespace lexsweep {

// A hypothesis about the mean of an effect: a formula that is evaluated for each seed, and may
// combine the runs of several points.
struct Claim {
  std::string name;
  // The claim holds if it holds for each of these formulas.
  StringList effects;
  // The closed interval in which the claim puts the mean. If absent, the effect is only estimated.
  std::optional<Bounds> target{};
  // Each element is AXIS or AXIS=VALUES. The verdicts along these axes are joined into one.
  StringList for_all{};
  // If false, a seed whose effect is missing leaves the claim undecided.
  bool skip_missing = false;
  std::string statement{};  // the claim in words
  // True if some of the runs that test the claim had finished when it was stated.
  bool is_post_hoc = false;

  // Returns true if `other` states the same hypothesis, under any name.
  bool has_same_definition(const Claim& other) const {
    return effects == other.effects && target == other.target && for_all == other.for_all &&
           skip_missing == other.skip_missing;
  }
  bool operator==(const Claim&) const = default;
};

// The claims of a study, and the settings that they share.
struct ClaimSet {
  std::vector<Claim> claims;
  // By axis name: the rows, ascending, of the job that stated the claims. Claims ignore the rows
  // that only other jobs added to the file. An axis without an entry is unrestricted.
  std::map<std::string, std::vector<Index>> rows;
  // The model's name for its steps, which a dynamic schema lacks until a run records a series.
  std::string step_name;
  // The number of seed counts at which `until: decided` may stop. Each gets an equal part of the
  // error probability. It never decreases, since later jobs keep the runs that the checks chose.
  Index check_count = 1;

  bool operator==(const ClaimSet&) const = default;
};

}  // namespace lexsweep
