#pragma once

#include <functional>
#include <optional>
#include <set>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "base/names.hpp"
#include "slurm/next_step.hpp"
#include "slurm/settings.hpp"

// Wrappers for sbatch, scancel, scontrol and squeue.
namespace lexsweep::slurm {

// Returns the current job ID in scontrol syntax: "12", or "12_3" for an array task. Returns an
// empty string outside Slurm.
std::string get_current_job_id();

// Returns the end time of the allocation minus a shutdown margin. Returns nullopt outside Slurm,
// without a time limit, or if squeue fails.
std::optional<TimePoint> get_allocation_deadline();

// Queries `job_id` with scontrol, retrying for up to `timeout` because an overloaded controller
// drops requests. On failure, the state is JobState::unknown.
JobInfo query_job_info(const std::string& job_id, Seconds timeout);

// Requeues `job_id`. Returns false if Slurm rejects the request or does not respond.
bool requeue_job(const std::string& job_id);
void cancel_job(const std::string& job_id);
// Cancels `job_id`, or those of its array tasks, that are pending.
void cancel_pending_job(const std::string& job_id);

struct QueuedJob {
  std::string id;  // for an array task, that of its array
  bool is_pending = false;
  std::string reason;  // why it is pending, such as "Resources"
};

// Returns the pending and running jobs of `user_ids`, or nullopt if squeue fails.
std::optional<std::vector<QueuedJob>> list_queued_jobs(const std::set<uid_t>& user_ids);

struct Submission {
  std::string job_id;  // empty if no job was queued
  int wait_status = 0;
  std::string error_output;
};

// Receives a line of output, and the job ID if sbatch has printed it.
using OnSbatchLine = std::function<void(const std::string& line, const std::string& job_id)>;

// Runs sbatch with `arguments` and the `environment` overrides, and without the current job's
// variables, which the new job's srun would inherit. Blocks until sbatch exits, and calls `on_line`
// for each line of its standard output.
Submission run_sbatch(const StringList& arguments, const StringList& environment,
                      const OnSbatchLine& on_line);

// Submits `script` as the first job of a study, and forwards sbatch's output. Calls `on_queued`
// with the job ID, which with --wait is long before it returns. Throws std::runtime_error if sbatch
// fails without queueing a job.
Submission submit_first_job(const SlurmSettings& settings, const Path& script,
                            const std::function<void(const std::string&)>& on_queued);

}  // namespace lexsweep::slurm
