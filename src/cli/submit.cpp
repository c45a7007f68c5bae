#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <format>
#include <iostream>

#include "base/log.hpp"
#include "base/process.hpp"
#include "base/source_location.hpp"
#include "cli/commands.hpp"
#include "external/program_snapshot.hpp"
#include "query/queued_jobs.hpp"
#include "search/sampler.hpp"
#include "slurm/batch_script.hpp"
#include "slurm/commands.hpp"
#include "slurm/submissions.hpp"

namespace lexsweep {
namespace {

namespace fs = std::filesystem;

void add_submit_options(options::options_description& description) {
  add_job_options(description);
  const auto make_string_option = [](const char* name) {
    return options::value<std::string>()->value_name(name);
  };
  const auto make_list_option = [](const char* name) {
    return options::value<StringList>()->value_name(name);
  };
  description.add_options()                                                                  //
      ("ntasks", make_string_option("N"), "MPI ranks, for each shard if there is an array")  //
      ("cpus-per-task", make_string_option("N"), "threads in each rank")                     //
      ("time", make_string_option("D"),
       "the time limit for one attempt: 1h30m, 2-12:00:00, or minutes")                  //
      ("partition", make_string_option("NAME"), "Slurm's partition")                     //
      ("account", make_string_option("NAME"), "Slurm's account")                         //
      ("array", make_string_option("N"), "run N shards as a job array, and merge them")  //
      ("sbatch", make_list_option("NAME[=VALUE]"),
       "any other long option of sbatch; may be repeated")  //
      ("setup", make_list_option("LINE"),
       "a shell line to run first, such as 'module load openmpi'")  //
      ("launcher", make_string_option("COMMAND"),
       "the MPI launch command (default: srun --mpi=pmix)")  //
      ("dry-run", "print the batch script, and write nothing");
}

// Returns the job's `slurm` settings, overridden by the command-line options.
SlurmSettings get_slurm_settings(const ParsedArguments& arguments, const Job& job) {
  SlurmSettings slurm = job.slurm;
  const auto set_option = [&](const std::string& name, const std::string& text) {
    SourceLocation("--" + name).with_location([&] { slurm.set_option(name, text); });
  };
  if (!slurm.options.contains("job-name")) set_option("job-name", job.name);
  for (const std::string& option : arguments.get_option<StringList>("sbatch")) {
    const std::size_t equals = std::min(option.find('='), option.size());
    set_option(normalize_sbatch_option(option.substr(0, equals)),
               option.substr(std::min(equals + 1, option.size())));
  }
  for (const char* name : {"ntasks", "cpus-per-task", "time", "partition", "account", "array"}) {
    if (arguments.has_option(name)) set_option(name, arguments.get_option(name));
  }
  for (const std::string& line : arguments.get_option<StringList>("setup"))
    slurm.setup_commands.push_back(line);
  if (arguments.has_option("launcher")) slurm.launcher = arguments.get_option("launcher");
  return slurm;
}

int execute_submit_command(const ParsedArguments& arguments) {
  Job job = load_job(arguments);
  if (!job.earlier_jobs.empty())
    throw InputError(
        "submit takes one job. Submit each of the job's 'earlier_jobs' with the same -o, in order, "
        "and then remove that key");
  const Destination destination = make_destination(arguments, job);
  const Path results_path = fs::absolute(destination.path);
  make_checked_plan(job, destination);
  if (has_results(results_path)) check_writable(results_path);
  log_messages(collect_diagnostics(job.study, *job.model));

  // The submission directory holds a snapshot of the program, the job, its inputs and its model
  // files.
  const Path directory =
      std::format("{}.submitted-{}-{}", results_path.string(), std::time(nullptr), ::getpid());
  StringList run_arguments = {directory / "job", results_path, "--frozen"};
  if (destination.edit.keep) run_arguments.emplace_back("--keep");
  for (const std::string& condition : destination.edit.redo)
    run_arguments.push_back("--redo=" + condition);
  SlurmSettings settings = get_slurm_settings(arguments, job);
  if (settings.options.contains("array")) make_sampler(job.study)->check_can_be_sharded();
  coordinate_with_queued_jobs(job.study, destination.edit, results_path, settings);
  const std::string script = render_batch_script(settings, directory, run_arguments);
  if (arguments.has_option("dry-run")) {
    std::cout << script;
    return exit_complete;
  }
  fs::create_directory(directory);
  fs::permissions(directory, fs::perms::owner_all);  // the job's inputs may be private
  slurm::Submission submission;
  try {
    copy_program(directory);
    write_file(directory / "job", serialize_job(job));
    write_file(directory / "run.sbatch", script);
    record_submitted_job(job.study, destination.edit, directory);
    submission = slurm::submit_first_job(
        settings, directory / "run.sbatch",
        [&](const std::string& job_id) { slurm::Submissions::write_job_id(directory, job_id); });
  } catch (const std::exception&) {
    fs::remove_all(directory);
    throw;
  }
  log_event(EventKind::info,
            std::format("Results go to {}\nKeep {} until the study is complete.",
                        results_path.string(), directory.filename().string()),
            {{"job_id", submission.job_id}});
  // With `sbatch --wait`, this is the first job's exit status. Retain the directory, since a
  // successor job may need it.
  return WIFEXITED(submission.wait_status) ? WEXITSTATUS(submission.wait_status) : exit_failed;
}

}  // namespace

Command make_submit_command() {
  return {"submit",
          "JOB",
          "Queue a job under Slurm.\n"
          "It resumes automatically after time limits, pre-emption and lost ranks, until it is "
          "complete.",
          add_submit_options,
          execute_submit_command,
          add_internal_job_options};
}

}  // namespace lexsweep
