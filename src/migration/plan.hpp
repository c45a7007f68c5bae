#pragma once

#include <vector>

#include "migration/source.hpp"

// A migration creates a results file from zero or more sources: it merges their studies, maps their
// cells into the merged study, and copies their runs. Creating a file, adding seeds, points or
// measures, redoing runs, merging shards and extending a file during a sweep are all migrations.
// The functions here plan a migration and write nothing; rewrite_file executes the plan.

namespace lexsweep {

// The output file of a job, and the sources whose finished runs it may reuse.
struct Destination {
  Path path;
  Shard shard{};
  bool overwrite = false;
  Path reuse_path{};
  // Unmerged job array shards of `path` or `reuse_path`.
  std::vector<Path> array_shards{};
  // True if the shards are deleted after the migration. They are then compared with the other
  // sources even if they add no run.
  bool deletes_shards = false;
  ModelEdit edit{};
  // The shard of an adaptive study, whose cells are not known in advance. Its file has the
  // unsharded layout, and only the points of this shard are computed.
  Shard point_shard{};

  bool is_shard() const { return !shard.is_unsharded() || !point_shard.is_unsharded(); }
};

struct MigrationPlan {
  // The study of the output file. It is a superset of the job.
  std::shared_ptr<const Study> study;
  Shard shard{};
  // The merge of the job and every source. It equals `study` if the output is unsharded.
  std::shared_ptr<const Study> merged_study{};
  // If several sources contain the same run, the values of the first are copied.
  std::vector<Source> sources{};
  // Whether the first source is the existing output file.
  bool continues_file = false;
  bool needs_rewrite = true;
  // Set if --keep or --redo has an effect that must be logged.
  std::optional<ModelEdit> edit{};
  // Whether a source has no record of some model files, or of how its inputs were parsed, as in
  // files from lexsweep 0.1. The spot check then has no time limit of its own.
  bool has_unrecorded_dependencies = false;
  // Whether a source has an earlier Study::revision than the job.
  bool has_earlier_revision = false;
  // Shards that cannot be merged with the job. They are neither copied nor deleted.
  std::vector<Path> ignored_shards{};
  // For a rewrite: the cells requested by any job (empty means all), and further cells to allocate
  // storage for.
  CellSet requested_cells{};
  std::vector<Index> likely_cells{};
  // The job, adapted to its sources: a moved input file has its stored path, and a measure that
  // only a lexsweep upgrade added is omitted. Null for plan_merge and plan_extension.
  std::shared_ptr<const Study> job{};

  StoragePlan get_storage_plan() const { return {*study, shard, requested_cells, likely_cells}; }
};

// Plans the migration that lets `job` run in `destination`. Throws InputError, with the difference
// and advice, if a source cannot be merged with `job`.
MigrationPlan plan_resume(const Study& job, const Model& model, const Destination& destination);

// Returns a read-only plan whose only source is the file at `path`, ignoring model and input edits.
// Do not pass it to rewrite_file. Throws InputError if `job` cannot be merged with the file.
MigrationPlan plan_verification(const Study& job, const Model& model, const Path& path);

// Plans a merge of `source_paths`, and of `output` if it has results. `find_model` returns a
// study's model, or null if this program lacks it. Throws InputError if the sources are
// incompatible.
MigrationPlan plan_merge(const std::vector<Path>& source_paths, const Path& output,
                         const std::function<const Model*(const Study&)>& find_model);

// Plans the extension of `file` during a sweep. `study` must have all cells of `file` at the same
// indices, and may add seeds, measures, labels and steps. A sparse file also allocates storage for
// `likely_cells`.
MigrationPlan plan_extension(ResultsFile file, std::shared_ptr<const Study> study,
                             std::vector<Index> likely_cells);

// Calls `visit` once for each cell of `job` that is done in some source of `plan`. Partial runs are
// excluded.
void for_each_reused_run(const MigrationPlan& plan, const Study& job,
                         const std::function<void(Index cell)>& visit);

}  // namespace lexsweep
