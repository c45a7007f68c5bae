#include "slurm/commands.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <iostream>
#include <set>
#include <sstream>
#include <thread>

#include "base/clock.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep::slurm {
namespace {

// Runs `command` with SLURM_CLUSTERS unset, so that it addresses the local cluster. A job ID is
// valid only on the cluster that runs the job.
std::string run_on_local_cluster(const StringList& command, Seconds timeout) {
  return capture_output(command, timeout, {.environment = {"SLURM_CLUSTERS"}});
}

// Returns the output of `command`, retrying every 500 ms. After `timeout`, logs the error and
// returns nullopt.
std::optional<std::string> run_with_retries(const StringList& command, Seconds timeout) {
  for (const TimePoint deadline = now() + timeout;; std::this_thread::sleep_for(500ms)) {
    try {
      return run_on_local_cluster(command, std::max<Seconds>(timeout, 10s));
    } catch (const std::runtime_error& error) {
      if (now() < deadline) continue;
      log_error(error.what());
      return std::nullopt;
    }
  }
}

// Returns whether the environment variable `name` describes a job, step or rank, rather than the
// site's Slurm configuration.
bool is_job_variable(std::string_view name) {
  static const std::set<std::string_view> site_variables = {
      "SLURM_CONF",     "SLURM_CONF_SERVER", "SLURM_JWT",  "SLURM_CLUSTERS",
      "SLURM_MPI_TYPE", "SLURM_TIME_FORMAT", "SLURM_ROOT", "SLURM_HOME"};
  return is_rank_variable(name) ||
         (!site_variables.contains(name) &&
          (name.starts_with("SLURM_") || name.starts_with("SLURMD_") || name.starts_with("SRUN_")));
}

}  // namespace

// An array job ID without a task suffix would address all tasks of the array.
std::string get_current_job_id() {
  const std::string array_id = get_environment_variable("SLURM_ARRAY_JOB_ID"),
                    task_id = get_environment_variable("SLURM_ARRAY_TASK_ID");
  return array_id.empty() || task_id.empty() ? get_environment_variable("SLURM_JOB_ID")
                                             : array_id + "_" + task_id;
}

std::optional<TimePoint> get_allocation_deadline() try {
  const std::string job_id = get_current_job_id();
  if (job_id.empty()) return std::nullopt;
  // SLURM_JOB_END_TIME is missing before Slurm 23.02.
  const Seconds remaining_time =
      parse_duration(run_on_local_cluster({"squeue", "-h", "-j", job_id, "-o", "%L"}, 10s));
  return now() + remaining_time -
         std::min(std::clamp<Seconds>(remaining_time / 10, 10s, 120s), remaining_time / 2);
} catch (const std::runtime_error&) {
  return std::nullopt;  // no time limit, or squeue failed; Slurm's SIGTERM still stops the sweep
}

JobInfo query_job_info(const std::string& job_id, Seconds timeout) {
  return parse_job_info(
      run_with_retries({"scontrol", "show", "job", job_id}, timeout).value_or(""));
}

bool requeue_job(const std::string& job_id) {
  return run_with_retries({"scontrol", "requeue", job_id}, 2s).has_value();
}

void cancel_job(const std::string& job_id) { run_with_retries({"scancel", job_id}, 2s); }

void cancel_pending_job(const std::string& job_id) {
  run_with_retries({"scancel", "--quiet", "--state=PENDING", job_id}, 2s);
}

std::optional<std::vector<QueuedJob>> list_queued_jobs(const std::set<uid_t>& user_ids) try {
  const std::string output = capture_output(
      {"squeue", "--noheader", "--all", "--user=" + join(user_ids, ","), "--format=%F %t %r"}, 10s,
      {.environment = {"SQUEUE_STATES", "SQUEUE_PARTITION", "SQUEUE_ACCOUNT", "SQUEUE_QOS",
                       "SQUEUE_NAMES"}});
  // Running, completing, configuring, suspended or being signalled; see squeue(1).
  const StringList allocated_states = {"R", "CG", "CF", "S", "SI"};
  std::vector<QueuedJob> jobs;
  std::istringstream lines(output);
  for (std::string id, state, reason; lines >> id >> state && std::getline(lines, reason);)
    jobs.push_back(
        {id, !std::ranges::contains(allocated_states, state), std::string(trim(reason))});
  return jobs;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

Submission run_sbatch(const StringList& arguments, const StringList& environment,
                      const OnSbatchLine& on_line) {
  ProcessOptions options = {.environment = environment};
  for (const std::string& name :
       get_current_job_id().empty() ? StringList() : list_environment_variables()) {
    if (is_job_variable(name)) options.environment.push_back(name);
  }
  StringList command = {"sbatch"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  Process process(command, options);
  Submission result;
  while (const auto line = process.read_line(no_timeout)) {
    // sbatch prints "Submitted batch job 12", or with --parsable "12" or "12;cluster".
    constexpr std::string_view id_prefix = "Submitted batch job ";
    const std::string id_text = line->substr(line->starts_with(id_prefix) ? id_prefix.size() : 0);
    const std::string digits = id_text.substr(0, id_text.find_first_not_of("0123456789"));
    if (!digits.empty()) result.job_id = digits;
    on_line(*line, result.job_id);
  }
  result.wait_status = process.close_and_wait();
  result.error_output = process.take_error_output();
  return result;
}

// Options are passed on the command line as well as in the script, because environment variables
// such as SBATCH_ACCOUNT override #SBATCH directives.
Submission submit_first_job(const SlurmSettings& settings, const Path& script,
                            const std::function<void(const std::string&)>& on_queued) {
  StringList arguments = settings.get_arguments(SlurmSettings::OptionScope::every_job);
  for (std::string& argument : settings.get_arguments(SlurmSettings::OptionScope::first_job_only)) {
    // --quiet would suppress the job ID, which confirms that a job was queued.
    if (argument != "--quiet") arguments.push_back(std::move(argument));
  }
  arguments.push_back(script);
  // The caller may be running inside another lexsweep job, whose variables must not be inherited.
  const StringList removed_variables = {"LEXSWEEP_SUBMISSION", "LEXSWEEP_PREDECESSOR",
                                        "LEXSWEEP_SHARDS", "LEXSWEEP_EXIT_FILE"};
  Submission submission = run_sbatch(arguments, removed_variables,
                                     [&](const std::string& line, const std::string& job_id) {
                                       if (!job_id.empty()) on_queued(job_id);
                                       std::cout << line << '\n' << std::flush;
                                     });
  if (submission.job_id.empty() && submission.wait_status != 0) {
    throw std::runtime_error(std::format("sbatch {}: {}", describe_exit(submission.wait_status),
                                         submission.error_output));
  }
  if (!submission.error_output.empty()) log_warning(submission.error_output);
  return submission;
}

}  // namespace lexsweep::slurm
