#pragma once

#include <span>

#include "migration/source.hpp"

namespace lexsweep {

// Sets the claims of `study`, whose space and series must be final. They are those of `job`, or if
// it is null or has none, those of `sources`. A claim is post hoc if a source has runs that test
// it, unless that source records the claim as stated before them, and it still covers the same
// runs. Throws InputError if `job` is null and two sources define a claim differently.
void merge_claims(Study& study, const Study* job, std::span<const Source> sources);

}  // namespace lexsweep
