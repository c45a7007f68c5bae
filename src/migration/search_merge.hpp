#pragma once

#include "study/study.hpp"

namespace lexsweep {

// The rules for resuming and merging searches. Each setting that a search evaluates depends on all
// earlier results at its point, so a migration may add only points or evaluations.

// Returns whether `study` has a higher maximum or minimum evaluation count than `other`.
bool has_larger_budget(const Study& study, const Study& other);

// Sets the job's min_evaluations to the maximum of both studies. Throws InputError unless `file`
// and `job` have the same search, or neither has one.
void merge_search_settings(const Study& file, Study& job);

// Sets the search parameters of `merged`, whose axes must already be merged. Throws InputError if
// that would change the search at any point of `file` or `job`.
void merge_search_parameters(const Space& file, const Space& job, Space& merged);

// Copies the search method version and evaluation budget from `stored` to `job`, for verification.
void adopt_stored_search(const Study& stored, Study& job);

// Throws InputError if the --redo `conditions` select only some seeds or evaluations of a search in
// `job`.
void check_redoes_entire_searches(const Study& job, const StringList& conditions);

}  // namespace lexsweep
