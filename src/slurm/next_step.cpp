#include "slurm/next_step.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <map>

#include "lexsweep/text.hpp"

namespace lexsweep::slurm {
namespace {

using Fields = std::map<std::string, std::string>;

bool was_preempted(Fields& fields) {
  const std::string& time = fields["PreemptTime"];
  return fields["JobState"] == "PREEMPTED" || (!time.empty() && time != "None");
}

// A terminating job has the state COMPLETING whatever the cause, so Reason and PreemptTime
// distinguish a cancellation.
JobState parse_job_state(Fields& fields) {
  const std::string &state = fields["JobState"], &reason = fields["Reason"];
  if (state.empty()) return JobState::unknown;
  if (state == "RUNNING" || state == "SUSPENDED" || state == "SIGNALING") return JobState::running;
  if (state == "PENDING" || state.starts_with("REQUEUE")) return JobState::pending;
  if (state == "CANCELLED") return JobState::cancelled;
  const bool has_cause = reason == "TimeLimit" || reason == "NodeDown" || reason == "OutOfMemory" ||
                         was_preempted(fields);
  return state != "COMPLETING" || has_cause ? JobState::ended_by_slurm : JobState::cancelled;
}

// Splits `text` at newlines. Unlike read_lines, accepts invalid UTF-8, which paths in scontrol
// output may contain.
std::vector<std::string> split_at_newlines(const std::string& text) {
  std::vector<std::string> lines;
  return boost::algorithm::split(lines, text, boost::algorithm::is_any_of("\n"));
}

bool was_requeued(const AttemptResult& attempt) {
  return attempt.job.state == JobState::pending ||
         attempt.job.restart_count > attempt.initial_restart_count;
}

}  // namespace

JobInfo parse_job_info(const std::string& scontrol_output) {
  Fields fields;
  for (const std::string& line : split_at_newlines(scontrol_output)) {
    // Skip the first line: it contains the job name, which could be parsed as a KEY=VALUE field.
    if (line.starts_with("JobId=") && !line.contains(" JobState=")) continue;
    for (const std::string_view token : split_words(line)) {
      const std::size_t equals_index = token.find('=');
      if (equals_index != std::string_view::npos)
        fields.emplace(token.substr(0, equals_index), token.substr(equals_index + 1));
    }
  }
  return {parse_job_state(fields),
          fields["Requeue"] != "0",
          was_preempted(fields),
          static_cast<int>(std::strtol(fields["Restarts"].c_str(), nullptr, 10)),
          fields["TimeLimit"],
          fields["Partition"]};
}

// Pre-emption and lease contention do not indicate that the study cannot progress.
bool is_idle_attempt(const AttemptResult& attempt) {
  return attempt.exit_reason != ExitReason::busy && !was_requeued(attempt) &&
         !attempt.job.was_preempted;
}

Step choose_next_step(const AttemptResult& attempt) {
  if (attempt.exit_reason == ExitReason::complete) return Step::complete;
  if (attempt.exit_reason == ExitReason::some_failed) return Step::complete_with_failures;
  if (attempt.exit_reason == ExitReason::bad_input) return Step::bad_input;
  if (attempt.is_superseded) return Step::superseded;
  if (was_requeued(attempt)) return Step::already_requeued;
  if (attempt.job.state == JobState::cancelled) return Step::cancelled;
  if (attempt.idle_attempt_count >= max_idle_attempts) return Step::no_progress;
  // If the state is unknown, a requeue could restart a cancelled job. A successor queries its
  // predecessor's state before it runs.
  return attempt.job.state == JobState::running && attempt.job.can_requeue ? Step::requeue
                                                                           : Step::submit_successor;
}

const char* describe_step(Step step) {
  switch (step) {
    case Step::complete: return "is complete";
    case Step::complete_with_failures:
      return "is complete, but some runs failed or some points have no result; 'lexsweep status' "
             "lists them";
    case Step::cancelled: return "was cancelled; submit it again to resume from its finished runs";
    case Step::bad_input: return "cannot continue because of the error above; aborting";
    case Step::no_progress:
      return "cannot continue: three consecutive attempts finished no run and saved no checkpoint; "
             "aborting";
    case Step::shards_missing:
      return "is merged, but some shards aborted or were cancelled; see their logs for the cause";
    case Step::superseded: return "was taken over by a later submission";
    case Step::requeue: return "is not finished; requeueing";
    case Step::submit_successor: return "is not finished; submitting a successor";
    case Step::already_requeued: return "is not finished; Slurm will restart this job";
  }
  return "";
}

ExitStatus to_exit_status(Step step) {
  if (step == Step::complete || step == Step::superseded) return exit_complete;
  if (step == Step::bad_input) return exit_bad_input;
  return is_terminal_step(step) && step != Step::cancelled ? exit_failed : exit_stopped;
}

}  // namespace lexsweep::slurm
