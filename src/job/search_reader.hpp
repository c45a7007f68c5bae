#pragma once

#include "job/sweep_reader.hpp"

namespace lexsweep {

// Reads `block` into `study.search` and Space::searched, and appends the `evaluation` axis. Call it
// after read_derived_block.
void read_search(const Node& block, const Description& model, SweepReader& reader, Study& study);

// If a search parameter affects the series length, sets the study's length to the maximum at the
// parameter's endpoints, and sets `ends_early` on every series.
void reserve_max_series_length(Study& study, const Model& model, const Inputs& inputs);

}  // namespace lexsweep
