#pragma once

#include <map>
#include <memory>

#include "migration/plan.hpp"

namespace lexsweep {

// Raises the soft RLIMIT_NOFILE. A job array can have thousands of shards, and each stays open
// until it is copied.
void raise_open_file_limit();

// Builds a MigrationPlan. It reads files, but writes none and runs no model. The functions of
// plan.hpp add their command's checks, and call its methods in this order:
//
// 1. set_newest_study.
// 2. add_source for each file, which merges its study with the others.
// 3. take_merged_study, from which the caller sets `plan.study`.
// 4. finish_plan, which computes the requested cells of that study.
class Planner {
 public:
  // `model` is null if this program lacks the sources' model.
  explicit Planner(const Model* model) : model_(model) {}

  // Sets the study to which older sources are migrated. Call it only before the first source is
  // added.
  void set_newest_study(std::shared_ptr<const Study> study);
  // Appends `file` to `plan.sources`. If its study cannot be merged, throws an InputError that
  // names the difference, and leaves the planner unchanged.
  void add_source(ResultsFile file);
  // Returns the merge of the newest study and every source. Its `added_measures` are the measures
  // that some finished run lacks.
  Study take_merged_study();
  // Returns the plan. Throws InputError if the rewrite would lose a user object.
  MigrationPlan finish_plan() &&;

  MigrationPlan plan;

 private:
  const Model* model_;
  std::shared_ptr<const Study> newest_study_;
  Study merged_study_;
  StringList added_measures_;
  // Maps each stored study to the result of upgrade_study. Shards of one study share an entry.
  std::map<std::shared_ptr<const Study>, std::shared_ptr<const Study>> upgraded_studies_;
};

}  // namespace lexsweep
