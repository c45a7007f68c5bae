#pragma once

#include "migration/plan.hpp"

namespace lexsweep {

// Applies --keep and --redo to a migration plan, after an edit to the model or an input file.

// Returns advice for an error message on how to discard the runs of the source at `path`.
std::string get_discard_advice(const Path& path, const Destination& destination);

// Returns whether every finished run of `file` lies in `job_space`. `job` provides the parameter
// defaults.
bool has_all_finished_runs(const Space& job_space, const Study& job, const ResultsFile& file);

// Throws InputError if a model or input file differs between `file` and `job`, and
// `destination.edit` has neither --keep nor --redo.
void check_edits(const ResultsFile& file, const Study& job, const Destination& destination);

// Sets Source::is_redone from the conditions in `edit.redo`. Throws InputError if they are invalid,
// or select finished runs that the job would not recompute.
void select_redone_runs(MigrationPlan& plan, const ModelEdit& edit);

// Sets `plan.edit`, `plan.has_unrecorded_dependencies` and `plan.has_earlier_revision`.
void record_edits(MigrationPlan& plan, ModelEdit edit);

}  // namespace lexsweep
