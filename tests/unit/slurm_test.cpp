#include <gmock/gmock.h>

#include "slurm/next_step.hpp"
#include "slurm/settings.hpp"

namespace lexsweep::slurm {
namespace {

using ::testing::ElementsAre;

Step get_next_step(std::optional<ExitReason> exit_reason, const std::string& fields,
                   int idle_attempt_count = 0) {
  const JobInfo job =
      parse_job_info(fields.empty() ? "" : "JobId=7 JobName=Requeue=0\n   " + fields + "\n");
  return choose_next_step({exit_reason, job, 0, idle_attempt_count});
}

TEST(NextStep, TerminalExitReasonOverridesSlurmJobState) {
  for (const char* fields : {"", "JobState=RUNNING", "JobState=COMPLETING Reason=TimeLimit"}) {
    EXPECT_EQ(get_next_step(ExitReason::complete, fields), Step::complete);
    EXPECT_EQ(get_next_step(ExitReason::some_failed, fields), Step::complete_with_failures);
    EXPECT_EQ(get_next_step(ExitReason::bad_input, fields), Step::bad_input);
  }
}

TEST(NextStep, IncompleteStudyContinuesUnlessCancelledOrAtIdleLimit) {
  for (const std::optional<ExitReason> exit_reason :
       {std::optional(ExitReason::stopped), {ExitReason::system_failed}, {ExitReason::busy}, {}}) {
    EXPECT_EQ(get_next_step(exit_reason, "JobState=RUNNING Requeue=1"), Step::requeue);
    EXPECT_EQ(get_next_step(exit_reason, "JobState=RUNNING Requeue=0"), Step::submit_successor);
    EXPECT_EQ(get_next_step(exit_reason, "JobState=COMPLETING Reason=TimeLimit"),
              Step::submit_successor);
    EXPECT_EQ(get_next_step(exit_reason, "JobState=COMPLETING Reason=NodeDown Requeue=0"),
              Step::submit_successor);
    EXPECT_EQ(get_next_step(exit_reason, "JobState=NODE_FAIL Requeue=0"), Step::submit_successor);
    EXPECT_EQ(
        get_next_step(exit_reason, "JobState=COMPLETING Requeue=1 PreemptTime=2027-01-01T00:00:00"),
        Step::submit_successor);
    EXPECT_EQ(get_next_step(exit_reason, ""), Step::submit_successor)
        << "scontrol returned no output";
    EXPECT_EQ(get_next_step(exit_reason, "JobState=COMPLETING Reason=BeginTime Restarts=1"),
              Step::already_requeued);
    EXPECT_EQ(get_next_step(exit_reason, "JobState=COMPLETING Reason=None PreemptTime=None"),
              Step::cancelled);
    EXPECT_EQ(get_next_step(exit_reason, "JobState=CANCELLED", 3), Step::cancelled);
    EXPECT_EQ(get_next_step(exit_reason, "JobState=RUNNING", 3), Step::no_progress);
  }
}

TEST(NextStep, PreemptionAndLockContentionDoNotCountAsIdleAttempts) {
  const JobInfo running_job = parse_job_info("JobState=RUNNING");
  EXPECT_TRUE(is_idle_attempt({ExitReason::stopped, running_job}));
  EXPECT_FALSE(is_idle_attempt({ExitReason::busy, running_job}));
  EXPECT_FALSE(is_idle_attempt({ExitReason::stopped, parse_job_info("JobState=PREEMPTED")}));
}

TEST(SlurmSettings, ConvertsBooleanValuesToFlagsOnlyForSwitchOptions) {
  SlurmSettings settings;
  const std::vector<std::pair<std::string, std::string>> options = {
      {"partition", "on"},     {"qos", "false"},      {"kill-on-invalid-dep", "yes"},
      {"nodes", "1"},          {"exclusive", "yes"},  {"requeue", "no"},
      {"contiguous", "false"}, {"sites-own", "true"}, {"wait", "true"}};
  for (const auto& [name, value] : options) settings.set_option(name, value);
  EXPECT_THAT(settings.get_arguments(SlurmSettings::OptionScope::every_job),
              ElementsAre("--exclusive", "--kill-on-invalid-dep=yes", "--no-requeue", "--nodes=1",
                          "--partition=on", "--qos=false", "--sites-own"));
  EXPECT_THAT(settings.get_arguments(SlurmSettings::OptionScope::first_job_only),
              ElementsAre("--wait"));
}

}  // namespace
}  // namespace lexsweep::slurm
