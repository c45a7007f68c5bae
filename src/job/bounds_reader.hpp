#pragma once

#include "job/yaml_tree.hpp"
#include "study/study.hpp"

namespace lexsweep {

// Sets Study::bounds from `model.measure_bounds` and from `block`, the job's `bounds` map, which
// may be null and takes precedence. Call it after read_derived_block.
void read_measure_bounds(const Node* block, const Description& model, Study& study);

}  // namespace lexsweep
