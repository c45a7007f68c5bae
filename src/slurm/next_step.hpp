#pragma once

#include <optional>
#include <string>

#include "base/exit_reason.hpp"

// The policy that selects the next step after an attempt. It performs no I/O.
namespace lexsweep::slurm {

enum class JobState {
  unknown,  // scontrol failed or timed out
  running,
  pending,         // queued or requeued
  ended_by_slurm,  // time limit, pre-emption or node failure
  cancelled,
};

struct JobInfo {
  JobState state = JobState::unknown;
  bool can_requeue = true, was_preempted = false;
  int restart_count = 0;
  std::string time_limit{}, partition{};
};

// Parses the output of `scontrol show job`. An empty string gives JobState::unknown.
JobInfo parse_job_info(const std::string& scontrol_output);

struct AttemptResult {
  // Empty if `run` wrote no exit reason, because it was killed or lost a rank.
  std::optional<ExitReason> exit_reason;
  JobInfo job{};
  int initial_restart_count = 0;
  // The number of consecutive attempts that made no progress, including this one.
  int idle_attempt_count = 0;
  bool is_superseded = false;
};

constexpr int max_idle_attempts = 3;

// The enumerators before `requeue` are terminal: they end the study.
enum class Step {
  complete,
  complete_with_failures,
  cancelled,
  bad_input,
  no_progress,
  shards_missing,  // the shards are merged, but some array tasks aborted or were cancelled
  superseded,      // a later submission has taken over
  requeue,
  submit_successor,
  already_requeued,  // Slurm has requeued the job, so no action is needed
};

constexpr bool is_terminal_step(Step step) { return step < Step::requeue; }

// Returns whether `attempt`, if it made no progress, counts towards `max_idle_attempts`.
bool is_idle_attempt(const AttemptResult& attempt);
Step choose_next_step(const AttemptResult& attempt);

// Returns the log text for `step`, which follows the subject "the study" or "shard I/N".
const char* describe_step(Step step);
ExitStatus to_exit_status(Step step);

}  // namespace lexsweep::slurm
