#pragma once

#include "study/formula/syntax_tree.hpp"
#include "study/result_batch.hpp"
#include "study/study.hpp"

// The arrays that lexsweep computes in addition to a model's measures. Formulas are evaluated on
// stored values, so adding or changing a formula repeats no run.
namespace lexsweep {

// Appends an array for each formula and search parameter, and run_seed for a search, after the
// model's measures. Also infers the types of the derived measures.
void add_computed_arrays(Study& study);

// Returns the model measures that the formulas, precision or search reference, with the spelling of
// the reference.
StringList get_referenced_measures(const Study& study);

// Returns those measures, and the model measures that the claims reference.
StringList get_used_measures(const Study& study);
// Returns the distinct calls of first() in the derived measures and claims.
StringList find_events(const Study& study);
// Throws InputError if `measure` has dimensions, since it then has no scalar final value.
void check_has_no_dimensions(const Measure& measure);

// Throws InputError if `reduction` needs a series but `has_series` is false, or needs steps that
// `study` does not record.
void check_reduction_steps(const SyntaxNode& reduction, bool has_series, std::string_view step_name,
                           const Study& study);
// Returns true if `measure` is a derived measure that depends on a series, directly or indirectly.
// Its value then corresponds to no single step.
bool depends_on_series(const Study& study, std::string_view measure);

}  // namespace lexsweep
