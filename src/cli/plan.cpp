#include <iostream>
#include <print>

#include "base/json.hpp"
#include "base/log.hpp"
#include "cli/commands.hpp"
#include "query/plan_report.hpp"
#include "transport/launch.hpp"

namespace lexsweep {
namespace {

int execute_plan_command(const ParsedArguments& arguments) {
  Job job = load_job(arguments);
  const Destination destination = make_destination(arguments, job);
  const MigrationPlan migration_plan = make_checked_plan(job, destination);
  job.study = *migration_plan.job;
  OrderedJson lines = OrderedJson::array();
  const auto on_line = [&](std::string_view label, std::string_view text) {
    lines.push_back({label, text});
    if (arguments.has_option("json")) return;
    std::println(std::cout, "{:<15} {}", std::string(label) + ':', escape_control_characters(text));
    std::cout.flush();
  };
  const PlanTotals totals = report_plan(job, migration_plan, destination.path,
                                        std::min<Index>(get_default_thread_count(), 4), on_line);
  if (arguments.has_option("json")) {
    std::cout << dump_json(OrderedJson{{"runs", totals.run_count},
                                       {"to_reuse", totals.reused_count},
                                       {"peak_bytes", totals.peak_bytes},
                                       {"lines", lines}})
              << '\n';
  }
  return exit_complete;
}

}  // namespace

Command make_plan_command() {
  return {"plan",
          "JOB",
          "Check a job and show its size and cost. Writes nothing.",
          add_job_options,
          execute_plan_command,
          [](options::options_description& description) {
            add_internal_job_options(description);
            description.add_options()("json", "print JSON for the Python package");
          }};
}

}  // namespace lexsweep
