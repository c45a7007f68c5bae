#pragma once

#include "base/source_location.hpp"
#include "job/yaml_tree.hpp"
#include "study/study.hpp"

namespace lexsweep {

// The lines of a claim, for error messages.
struct ClaimLocation {
  SourceLocation effect, for_all;
};

// Reads `block`, the job's `claims` map, into Study::claim_set, and checks the formulas' syntax.
// Returns the location of each claim.
std::vector<ClaimLocation> read_claims_block(const Node& block, Study& study);

// Throws InputError at `locations[index]` if the claim at that index names anything that `study`
// lacks. Call it after the study's arrays and series have been set. With `is_schema_open`, unknown
// measures and labels are accepted.
void check_claims(const Study& study, std::span<const ClaimLocation> locations,
                  bool is_schema_open);

}  // namespace lexsweep
