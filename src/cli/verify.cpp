#include "run/verify.hpp"

#include "base/log.hpp"
#include "cli/commands.hpp"
#include "study/recorded_files.hpp"
#include "transport/cluster.hpp"

namespace lexsweep {
namespace {

int execute_verify_command(RunEnvironment& environment, const ParsedArguments& arguments) {
  const Index thread_count = parse_thread_count(arguments);
  Job job = load_job(arguments);
  const MigrationPlan plan =
      plan_verification(job.study, *job.model, get_results_path(arguments, job, {}));
  if (const StringList changed_paths = find_changed_files(*plan.sources.front().study, job.study);
      !changed_paths.empty())
    log_warning("The job does not use the recorded version of " +
                format_quoted_list(changed_paths) + ".");
  const StartWorkers start_workers = [&](std::shared_ptr<RunContext> context) {
    return environment.cluster.start_workers(std::move(context), job.command, thread_count);
  };
  environment.exit_reason =
      verify_runs(plan, job.model, start_workers, arguments.has_option("all"));
  return to_exit_status(environment.exit_reason);
}

}  // namespace

Command make_verify_command(RunEnvironment* environment) {
  return {"verify",
          "JOB",
          "Repeat stored runs with the job's model, and compare their values.\n"
          "It changes nothing, and exits with status 1 if a value differs. Like run, it works "
          "under mpirun.",
          [](options::options_description& description) {
            add_study_options(description);
            add_threads_option(description);
            description.add_options()("all", "repeat every finished run, and not only a sample");
          },
          [environment](const ParsedArguments& arguments) {
            return execute_verify_command(*environment, arguments);
          },
          add_internal_job_options};
}

}  // namespace lexsweep
