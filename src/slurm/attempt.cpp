// A study continues after an attempt in one of two ways. Either Slurm requeues the job, which
// retains its ID and environment, or the job submits a successor. A successor reads the submission
// ID, its predecessor's ID and the shard count from LEXSWEEP_SUBMISSION, LEXSWEEP_PREDECESSOR and
// LEXSWEEP_SHARDS.
//
// A non-requeueable job can do neither if its node fails. It therefore submits its successor in
// advance with an `afternotok` dependency, and cancels the successor if the study ends.
//
// LEXSWEEP_SUPERSEDES lists the earlier submissions that this one takes over when it starts.
#include "slurm/attempt.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <fstream>
#include <ranges>
#include <sstream>
#include <thread>

#include "base/checkpoint_directory.hpp"
#include "base/clock.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "lexsweep/text.hpp"
#include "slurm/commands.hpp"
#include "slurm/settings.hpp"
#include "slurm/shard_directory.hpp"
#include "slurm/submissions.hpp"
#include "slurm/takeover.hpp"

namespace lexsweep::slurm {
namespace {

// The time that the ranks get to exit after SIGTERM, before the next step is chosen. Slurm sends
// SIGKILL after 30 s by default, and sooner on some clusters.
constexpr Seconds sigterm_grace_period = 4s;

Index get_integer_variable(const char* name) {
  return std::strtoull(get_environment_variable(name).c_str(), nullptr, 10);
}

std::string get_first_set_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (!get_environment_variable(name).empty()) return get_environment_variable(name);
  }
  return {};
}

class AttemptRunner {
 public:
  explicit AttemptRunner(const AttemptOptions& options)
      : options_(options),
        results_path_(resolve_symlinks(options.arguments[1])),
        shard_directory_(ShardDirectory::make_for_array(results_path_, submission_id_)) {}

  ExitStatus execute_attempt() {
    check_invocation();
    const std::string predecessor_id = get_environment_variable("LEXSWEEP_PREDECESSOR");
    if (!predecessor_id.empty() && get_integer_variable("SLURM_RESTART_COUNT") == 0 &&
        query_job_info(predecessor_id, 2s).state == JobState::cancelled) {
      return execute_step(Step::cancelled, is_array_task());
    }
    if (submissions_.is_superseded(submission_id_))
      return execute_step(Step::superseded, is_array_task());
    const std::string superseded_text = get_environment_variable("LEXSWEEP_SUPERSEDES");
    const auto superseded_ids = split_words(superseded_text);
    take_over_submissions(results_path_, {superseded_ids.begin(), superseded_ids.end()});
    job_info_ = query_job_info(job_id_, 10s);
    if (!job_info_.can_requeue)
      record_.successor_id =
          submit_successor({"--dependency=afternotok:" + job_id_, "--kill-on-invalid-dep=yes"});
    submissions_.write_record(record_name_, record_);
    if (!is_array_task())
      return execute_step(run_and_choose_step(build_launcher_command({}), results_path_), false);

    create_directories(shard_directory_.get_path());
    const std::string shard = std::format("{}/{}", task_index_, task_count_);
    Step step =
        run_and_choose_step(build_launcher_command({"--shard", shard, "--reuse", results_path_}),
                            shard_directory_.get_shard_path(task_index_));
    if (!is_terminal_step(step) || step == Step::cancelled || step == Step::superseded)
      return execute_step(step, true);
    shard_directory_.write_end_marker(task_index_, task_count_, false);
    if (!shard_directory_.have_all_tasks_ended()) return execute_step(step, true);

    // The last task to finish merges the shards in its allocation. If the merge is interrupted,
    // that task's next attempt repeats it.
    log_info(std::format("lexsweep: shard {} {}", shard, describe_step(step)));
    is_merging_ = true;
    return execute_step(
        run_and_choose_step(build_run_command({"--collect"}, results_path_), results_path_), false);
  }

 private:
  bool is_array_task() const { return task_count_ > 0; }

  void check_invocation() const {
    if (job_id_.empty())
      throw InputError("this command is for the batch script; queue a job with 'lexsweep submit'");
    if (std::ranges::contains(options_.arguments, "--overwrite")) {
      throw InputError(
          std::format("--overwrite would discard the runs at every requeue; delete {} instead",
                      results_path_.string()));
    }
    if (is_array_task() && get_environment_variable("LEXSWEEP_SHARDS").empty() &&
        get_integer_variable("SLURM_ARRAY_TASK_MAX") + 1 != task_count_) {
      throw InputError("array task IDs must be consecutive and start at 0, as in --array=0-9");
    }
  }

  StringList build_run_command(const StringList& extra_arguments, const Path& output_path) const {
    StringList command = {std::filesystem::read_symlink("/proc/self/exe"),
                          "run",
                          "-o",
                          output_path,
                          "--submission",
                          submission_id_};
    command.insert(command.end(), options_.arguments.begin() + 2, options_.arguments.end());
    command.insert(command.end(), extra_arguments.begin(), extra_arguments.end());
    command.insert(command.end(), {"--", options_.arguments.front()});
    return command;
  }

  StringList build_launcher_command(const StringList& extra_arguments) const {
    const std::string launcher = get_environment_variable("LEXSWEEP_LAUNCHER").empty()
                                     ? SlurmSettings().launcher
                                     : get_environment_variable("LEXSWEEP_LAUNCHER");
    const auto launcher_argv = split_words(launcher);
    StringList command = build_run_command(
        extra_arguments,
        is_array_task() ? shard_directory_.get_shard_path(task_index_) : results_path_);
    command.insert(command.begin(), launcher_argv.begin(), launcher_argv.end());
    return command;
  }

  // Runs `command` and returns the ExitReason that rank 0 writes to `exit_file`, or nullopt if
  // there is none. The launcher's exit status cannot distinguish a lost rank from a failed run.
  std::optional<ExitReason> run_until_exit(const StringList& command, const Path& exit_file) {
    // SLURM_EXPORT_ENV=ALL makes srun forward these variables even with `--export=NONE`. Since
    // Slurm 22.05, srun needs SRUN_CPUS_PER_TASK to inherit --cpus-per-task. It is not set for
    // mpirun, which starts one daemon per node with srun: all ranks on a node would be confined to
    // one task's CPUs.
    const bool uses_srun = std::ranges::contains(command, "srun", [](const std::string& argument) {
      return Path(argument).filename().string();
    });
    StringList environment = {"LEXSWEEP_EXIT_FILE=" + exit_file.string(), "SLURM_EXPORT_ENV=ALL",
                              "SLURM_KILL_BAD_EXIT=1", "SLURM_CLUSTERS"};
    if (uses_srun && get_integer_variable("SLURM_CPUS_PER_TASK") > 0)
      environment.push_back("SRUN_CPUS_PER_TASK=" +
                            get_environment_variable("SLURM_CPUS_PER_TASK"));
    std::error_code ignored_error;
    remove(exit_file, ignored_error);
    try {
      launcher_process_ = std::make_unique<Process>(
          command, ProcessOptions{.environment = environment, .captures_output = false});
    } catch (const std::system_error& error) {
      log_error(error.what());
      return std::nullopt;
    }
    bool was_signal_forwarded = false, is_superseded = false;
    TimePoint next_poll_time = now();
    for (TimePoint deadline = no_deadline; !launcher_process_->has_exited() && now() < deadline;
         std::this_thread::sleep_for(50ms)) {
      if (now() > next_poll_time) {
        next_poll_time = now() + 1s;
        is_superseded = submissions_.is_superseded(submission_id_);
        // A launcher can hang after rank 0 has finished, if it has lost a host.
        if (exists(exit_file, ignored_error)) deadline = std::min(deadline, now() + 10s);
      }
      if ((get_stop_signal() != 0 || is_superseded) && !std::exchange(was_signal_forwarded, true))
        ::kill(launcher_process_->get_pid(), SIGUSR1);
      if (get_stop_signal() == SIGTERM) deadline = std::min(deadline, now() + sigterm_grace_period);
    }
    int exit_code = 0;
    const bool has_exit_code = static_cast<bool>(std::ifstream(exit_file) >> exit_code);
    remove(exit_file, ignored_error);
    return has_exit_code ? std::optional(static_cast<ExitReason>(exit_code)) : std::nullopt;
  }

  // Runs `command`, which writes to `output_path`, updates the stored count of idle attempts, and
  // returns the next step.
  Step run_and_choose_step(const StringList& command, const Path& output_path) {
    const auto checkpoints = CheckpointDirectory::make_for_results(results_path_);
    const auto initial_save_time = checkpoints.summarize_checkpoints().last_save_time;
    const Index initial_progress = options_.measure_progress(output_path);
    const Path exit_file =
        std::format("{}.exit-{}", output_path.string(), get_environment_variable("SLURM_JOB_ID"));
    AttemptResult result = {run_until_exit(command, exit_file)};
    // Retry for 30 s while another merge holds the lease, to avoid a requeue.
    for (const TimePoint deadline = now() + 30s; is_merging_ &&
                                                 result.exit_reason == ExitReason::busy &&
                                                 now() < deadline && get_stop_signal() == 0;) {
      result.exit_reason = run_until_exit(command, exit_file);
    }
    // The merge finished, but runs are missing. The shard logs report the cause.
    if (is_merging_ && result.exit_reason == ExitReason::stopped && get_stop_signal() == 0 &&
        !exists(shard_directory_.get_path()))
      return Step::shards_missing;

    result.is_superseded = submissions_.is_superseded(submission_id_);
    if (!is_terminal_step(choose_next_step(result))) {
      result.job = query_job_info(job_id_, get_stop_signal() == SIGTERM ? 3s : 30s);
      result.initial_restart_count = static_cast<int>(get_integer_variable("SLURM_RESTART_COUNT"));
      record_.idle_attempt_count += is_idle_attempt(result) ? 1 : 0;
      if (options_.measure_progress(output_path) > initial_progress ||
          checkpoints.summarize_checkpoints().last_save_time > initial_save_time)
        record_.idle_attempt_count = 0;
      result.idle_attempt_count = record_.idle_attempt_count;
      submissions_.write_record(record_name_, record_);
    }
    is_waiting_for_writer_ = result.exit_reason == ExitReason::busy;
    return choose_next_step(result);
  }

  // Resubmits the script with this job's resources and sbatch options, plus `extra_arguments`.
  // Returns the new job ID, or an empty string if four sbatch calls fail.
  std::string submit_successor(const StringList& extra_arguments) const {
    StringList arguments;
    const auto add_option = [&](const char* option, const std::string& value) {
      if (!value.empty()) arguments.push_back(std::format("--{}={}", option, value));
    };
    add_option("time", job_info_.time_limit);
    add_option("partition", job_info_.partition);
    add_option("account", get_environment_variable("SLURM_JOB_ACCOUNT"));
    add_option("qos", get_environment_variable("SLURM_JOB_QOS"));
    add_option("ntasks", get_environment_variable("SLURM_NTASKS"));
    add_option("cpus-per-task", get_environment_variable("SLURM_CPUS_PER_TASK"));
    if (!job_info_.can_requeue) arguments.emplace_back("--no-requeue");
    std::istringstream sbatch_options(get_environment_variable("LEXSWEEP_SBATCH"));
    for (std::string line; std::getline(sbatch_options, line);) arguments.push_back(line);
    if (is_array_task()) add_option("array", std::to_string(task_index_));
    arguments.insert(arguments.end(), extra_arguments.begin(), extra_arguments.end());
    arguments.insert(arguments.end(), {"--export=ALL", "--parsable", options_.script});
    arguments.insert(arguments.end(), options_.arguments.begin(), options_.arguments.end());

    const StringList environment = {"LEXSWEEP_SUBMISSION=" + submission_id_,
                                    "LEXSWEEP_PREDECESSOR=" + job_id_,
                                    std::format("LEXSWEEP_SHARDS={}", task_count_),
                                    "SBATCH_WAIT",
                                    "SLURM_CLUSTERS",
                                    "SBATCH_CLUSTERS"};
    for (int try_count = 1;; ++try_count, std::this_thread::sleep_for(1s)) {
      const Submission submission =
          run_sbatch(arguments, environment, [](const auto&... /*line_and_id*/) {});
      if (!submission.job_id.empty()) return submission.job_id;
      if (try_count < 4) continue;
      log_error("cannot submit a successor: " + submission.error_output);
      return {};
    }
  }

  // Stores what `status` needs after `step`. A complete study leaves no records.
  void record_step(Step step, const std::string& subject, bool is_shard_step) {
    if (step == Step::complete || step == Step::complete_with_failures ||
        step == Step::superseded) {
      submissions_.remove_record(record_name_);
      const auto queued_jobs = is_shard_step || step == Step::superseded
                                   ? std::nullopt
                                   : submissions_.find_queued_jobs();
      if (!queued_jobs) return;
      std::set active_ids(std::from_range, *queued_jobs | std::views::keys);
      active_ids.erase(submission_id_);
      return submissions_.remove_inactive_records(active_ids);
    }
    const bool lacks_successor = step == Step::submit_successor && record_.successor_id.empty();
    if (is_terminal_step(step) || lacks_successor) {
      record_.end_reason = std::format(
          "{} {}", subject, lacks_successor ? "could not submit a successor" : describe_step(step));
      record_.end_time = get_utc_timestamp();
      record_.has_aborted = step != Step::cancelled;
    }
    submissions_.write_record(record_name_, record_);
  }

  // Logs and executes `step`, which applies to this task's shard if `is_shard_step` and to the
  // study otherwise. Returns the job's exit status.
  ExitStatus execute_step(Step step, bool is_shard_step) {
    const std::string subject =
        is_shard_step ? std::format("shard {}/{}", task_index_, task_count_) : "the study";
    const auto log_step = [&] {
      log_info(std::format("lexsweep: {} {}", subject, describe_step(step)));
    };
    log_step();
    if ((step == Step::cancelled || step == Step::superseded) && is_shard_step)
      shard_directory_.write_end_marker(task_index_, task_count_, true);
    if (step == Step::requeue && !requeue_job(job_id_)) {
      step = Step::submit_successor;
      log_step();
    }
    const bool should_keep_successor =
        step == Step::submit_successor && !is_waiting_for_writer_ &&
        !record_.successor_id.empty() &&
        query_job_info(record_.successor_id, 1s).state != JobState::cancelled;
    if (!record_.successor_id.empty() && !should_keep_successor) cancel_job(record_.successor_id);
    if (step == Step::submit_successor && !should_keep_successor) {
      StringList scheduling_options = {"--dependency=afterany:" + job_id_};
      if (is_waiting_for_writer_) scheduling_options.emplace_back("--begin=now+2minutes");
      record_.successor_id = submit_successor(scheduling_options);
    }
    if (step == Step::submit_successor) {
      log_info(
          record_.successor_id.empty()
              ? std::format("lexsweep: {} cannot continue without a successor; aborting", subject)
              : std::format("lexsweep: {} continues in job {}", subject, record_.successor_id));
    }
    record_step(step, subject, is_shard_step);
    // Wait up to 25 s for the ranks to commit their last runs and exit.
    for (const TimePoint deadline = now() + 25s;
         launcher_process_ && !launcher_process_->has_exited() && now() < deadline;) {
      std::this_thread::sleep_for(50ms);
    }
    return step == Step::submit_successor && record_.successor_id.empty() ? exit_failed
                                                                          : to_exit_status(step);
  }

  const AttemptOptions& options_;
  const std::string job_id_ = get_current_job_id();
  // The job ID of the study's first job.
  const std::string submission_id_ =
      get_first_set_variable({"LEXSWEEP_SUBMISSION", "SLURM_ARRAY_JOB_ID", "SLURM_JOB_ID"});
  // A successor is a single-task array, so it reads the original task count from LEXSWEEP_SHARDS.
  const Index task_index_ = get_integer_variable("SLURM_ARRAY_TASK_ID");
  const Index task_count_ = get_integer_variable(get_environment_variable("LEXSWEEP_SHARDS").empty()
                                                     ? "SLURM_ARRAY_TASK_COUNT"
                                                     : "LEXSWEEP_SHARDS");
  const Path results_path_;
  const ShardDirectory shard_directory_;
  const Submissions submissions_{results_path_};
  const std::string record_name_ =
      is_array_task() ? std::format("{}_{}", submission_id_, task_index_) : submission_id_;
  AttemptRecord record_ = {
      submission_id_, get_first_set_variable({"SLURM_ARRAY_JOB_ID", "SLURM_JOB_ID"}),
      submissions_.read_record(record_name_).value_or(AttemptRecord()).idle_attempt_count};
  JobInfo job_info_;
  std::unique_ptr<Process> launcher_process_;
  bool is_merging_ = false, is_waiting_for_writer_ = false;
};

}  // namespace

ExitStatus run_attempt(const AttemptOptions& options) {
  if (options.arguments.size() < 2)
    throw InputError("usage: sbatch run.sbatch JOB RESULTS [OPTION...]");
  install_stop_handlers();
  return AttemptRunner(options).execute_attempt();
}

}  // namespace lexsweep::slurm
