#include <algorithm>

#include "base/clock.hpp"
#include "base/log.hpp"
#include "base/source_location.hpp"
#include "cli/commands.hpp"
#include "query/claim_probe.hpp"
#include "query/claims.hpp"
#include "run/sweep.hpp"
#include "slurm/commands.hpp"
#include "slurm/shard_directory.hpp"
#include "transport/watchdog.hpp"

namespace lexsweep {
namespace {

void add_run_options(options::options_description& description) {
  add_job_options(description);
  add_threads_option(description);
  description.add_options()  //
      ("time-limit", options::value<std::string>()->value_name("D"),
       "commit and exit 75 after duration D: 90s, 1h30m, 2-12:00:00; a bare number is minutes")  //
      ("shard", options::value<std::string>()->value_name("I/N"),
       "run only shard I of N, counted from 0")  //
      ("reuse", options::value<std::string>()->value_name("FILE"),
       "also start from the finished runs of FILE, if that exists")  //
      ("overwrite", "discard the results file's runs, and start again");
}

void add_internal_run_options(options::options_description& description) {
  add_internal_job_options(description);
  description.add_options()                                           //
      ("frozen", "JOB is a job snapshot that `submit` wrote")         //
      ("collect", "merge a job array's shards, and compute nothing")  //
      ("submission", options::value<std::string>(), "the id of a submitted study's first job");
}

// Arranges for abandoned shards to be deleted once they are merged. Otherwise they would restore
// runs that a later --redo discards.
void include_abandoned_shards(SweepOptions& sweep_options) {
  Destination& destination = sweep_options.destination;
  if (destination.is_shard() || destination.overwrite) return;
  std::vector<slurm::ShardDirectory> directories =
      slurm::ShardDirectory::find_directories(destination.path);
  std::erase_if(directories, [&](const slurm::ShardDirectory& directory) {
    const auto is_source = [&](const Path& shard) {
      return std::ranges::contains(destination.array_shards, shard);
    };
    return !directory.is_abandoned() || !std::ranges::all_of(directory.list_shards(), is_source);
  });
  destination.deletes_shards = !directories.empty();
  sweep_options.on_sources_merged = [directories](const std::vector<Path>& ignored_shards) {
    for (const slurm::ShardDirectory& directory : directories) {
      std::error_code ignored_error;
      if (!std::ranges::contains(ignored_shards, directory.get_path(), &Path::parent_path))
        remove_all(directory.get_path(), ignored_error);
    }
  };
}

ExitReason run_job(Cluster& cluster, Job& job, SweepOptions sweep_options,
                   bool should_probe_measures) {
  sweep_options.probes_measures = should_probe_measures;
  sweep_options.sweep_location = job.sweep_location;
  if (needs_claim_probe(job)) sweep_options.on_locked = [job] { probe_claims(job); };
  include_abandoned_shards(sweep_options);
  return run_sweep(cluster, std::move(job.study), job.model, job.command, sweep_options)
      .get_exit_reason();
}

int execute_run_command(RunEnvironment& environment, const ParsedArguments& arguments) {
  SweepOptions sweep_options;
  if (arguments.has_option("time-limit")) {
    sweep_options.deadline = now() + SourceLocation("--time-limit").with_location([&] {
      return parse_duration(arguments.get_option("time-limit"));
    });
  }
  sweep_options.thread_count = parse_thread_count(arguments);
  sweep_options.only_merges = arguments.has_option("collect");
  sweep_options.deadline = std::min(
      sweep_options.deadline, slurm::get_allocation_deadline().value_or(sweep_options.deadline));
  environment.watchdog.set_deadline(sweep_options.deadline);

  Job job = arguments.has_option("frozen")
                ? deserialize_job(arguments.operands.front(), arguments.models)
                : load_job(arguments);
  log_messages(collect_diagnostics(job.study, *job.model));
  sweep_options.destination = make_destination(arguments, job);
  if (arguments.has_option("submission") && arguments.has_option("shard"))
    sweep_options.checkpoint_owner = sweep_options.destination.reuse_path;
  if (!job.earlier_jobs.empty() && sweep_options.destination.is_shard())
    throw InputError("a job with 'earlier_jobs' cannot be split into shards");
  // --redo selects only among the runs of this job, so skip the earlier jobs.
  if (arguments.has_option("redo")) job.earlier_jobs.clear();
  for (Job& earlier_job : job.earlier_jobs) {
    environment.exit_reason = run_job(environment.cluster, earlier_job, sweep_options, true);
    if (environment.exit_reason == ExitReason::stopped) return exit_stopped;
    sweep_options.destination.overwrite = false;
    sweep_options.destination.array_shards.clear();
  }
  environment.exit_reason =
      run_job(environment.cluster, job, sweep_options, !arguments.has_option("frozen"));
  if (environment.exit_reason == ExitReason::complete && !sweep_options.destination.is_shard()) {
    if (const std::string text = summarize_verdicts(ResultsFile(sweep_options.destination.path));
        !text.empty())
      log_info(text);
  }
  return to_exit_status(environment.exit_reason);
}

}  // namespace

Command make_run_command(RunEnvironment* environment) {
  return {"run",
          "JOB",
          "Compute the runs that the results file lacks.\n"
          "Start it under mpirun or 'srun --mpi=pmix' to use many machines. Stop it at any time; "
          "the same\ncommand resumes. A job with more seeds or values extends the file.",
          add_run_options,
          [environment](const ParsedArguments& arguments) {
            return execute_run_command(*environment, arguments);
          },
          add_internal_run_options};
}

}  // namespace lexsweep
