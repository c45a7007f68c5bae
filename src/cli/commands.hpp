#pragma once

#include "cli/command.hpp"
#include "job/job.hpp"
#include "migration/plan.hpp"

namespace lexsweep {

class Cluster;
class Watchdog;

// The cluster and watchdog that `run` and `verify` use. Those commands set `exit_reason`.
struct RunEnvironment {
  Cluster& cluster;
  Watchdog& watchdog;
  ExitReason exit_reason = ExitReason::complete;
};

// `environment` may be null if the command is only listed and not run.
Command make_run_command(RunEnvironment* environment);
Command make_verify_command(RunEnvironment* environment);
Command make_plan_command();
Command make_status_command();
Command make_summary_command();
Command make_claims_command();
Command make_survival_command();
Command make_best_command();
Command make_export_command();
Command make_models_command();
Command make_replay_command();
Command make_submit_command();
Command make_merge_command();
Command make_extract_command();
Command make_talk_command();
Command make_report_command();
// Internal commands for lexsweep and its Python package. They are hidden from --help.
Command make_attempt_command();
Command make_serve_command();

// Adds -o, --seeds and --set, for the commands that take a job.
void add_study_options(options::options_description& description);
// Adds the options of add_study_options, and --keep and --redo.
void add_job_options(options::options_description& description);
void add_threads_option(options::options_description& description);
// Returns the value of --threads, or 0 if it is absent. Throws InputError unless it is from 1 to
// 4096.
Index parse_thread_count(const ParsedArguments& arguments);
// Returns the value of -o, or a default path from the job's name and `shard`. Throws InputError if
// -o is invalid.
Path get_results_path(const ParsedArguments& arguments, const Job& job, Shard shard);
// Reads the job file in the first operand, and applies --seeds and --set.
Job load_job(const ParsedArguments& arguments);
void add_internal_job_options(options::options_description& description);
// Builds the Destination from the options. It includes the unmerged job array shards of the results
// file and the --reuse file.
Destination make_destination(const ParsedArguments& arguments, const Job& job);
// Probes the model for added measures and for those of its claims, updates `job.study`, and plans
// the migration without executing it. Throws if the job is incompatible with `destination`, or disk
// space is insufficient.
MigrationPlan make_checked_plan(Job& job, const Destination& destination);

// Serializes a validated `job`, which `submit` stores with its snapshot of the program.
std::string serialize_job(const Job& job);
// Reads a job that serialize_job produced from the file at `path`.
Job deserialize_job(const Path& path, ModelRegistry& models);

// Adds --measure and --at, for the commands that read results.
void add_selection_options(options::options_description& description);
// Opens the results file at `path`, and warns if its log has mismatches. Throws InputError for a
// shard, which has no axis dimensions.
ResultsFile open_unsharded_file(const Path& path);

}  // namespace lexsweep
