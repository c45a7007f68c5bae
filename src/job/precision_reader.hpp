#pragma once

#include "job/claims_reader.hpp"
#include "job/yaml_tree.hpp"
#include "study/study.hpp"

namespace lexsweep {

// Returns true if `seeds` specifies a stopping rule instead of explicit seeds.
bool is_precision_request(const Node& seeds);
// Reads `seeds` into `study.precision`, and sets the study's seeds to all that it may request. A
// precision for a formula adds a claim, and its location to `claim_locations`. Call it after
// read_derived_block and read_claims_block.
void read_precision(const Node& seeds, const Description& model, Study& study,
                    std::vector<ClaimLocation>& claim_locations);
// Applies the default `min` seed count for the types of the precision's measures, and sets
// ClaimSet::check_count. Call it after the study's arrays have been set.
void resolve_min_seeds(Study& study);

}  // namespace lexsweep
