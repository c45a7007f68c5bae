#pragma once

#include "job/sweep_reader.hpp"

namespace lexsweep {

// Reads `block`, the job's `derived` map, into `study` in dependency order. Call it after the axes
// have been read. Throws InputError for an invalid or cyclic formula.
void read_derived_block(const Node& block, const Description& model, SweepReader& reader,
                        Study& study);

// Throws InputError if a formula in `block` reduces or selects steps that `study` does not record.
// Call it after `study.series` has been set.
void check_formula_steps(const Node& block, const Description& model, const Study& study);

// Resolves `name`, the measure of a precision or search, to its spelling in the model or in
// `derived`. Throws InputError if it is unknown, is a parameter or has dimensions.
std::string read_objective(const Node& name, const Description& model, const Study& study);

}  // namespace lexsweep
