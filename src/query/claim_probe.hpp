#pragma once

#include "job/job.hpp"

namespace lexsweep {

// Returns true if a claim of `job` has a bracket or a reduction that only a run of its model can
// validate.
bool needs_claim_probe(const Job& job);

// Checks the claims of a model with a dynamic schema against the measures of one run. Throws
// InputError with the line of an invalid claim. Does nothing for a declared schema, or if the run
// fails or takes over 10 s.
void probe_claims(const Job& job);

}  // namespace lexsweep
