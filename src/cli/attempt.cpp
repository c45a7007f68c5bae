#include "slurm/attempt.hpp"

#include "cli/commands.hpp"
#include "results/status_counts.hpp"

namespace lexsweep {
namespace {

// Returns the number of ended runs in `results_path`, plus the number of points that a time limit
// has cancelled, since the next attempt gets past those. Until a run has succeeded, only the first
// few cancelled points count, and only while others remain. Returns 0 if the file is unreadable.
Index measure_progress(const Path& results_path) try {
  const ResultsFile file(results_path);
  const StatusCounts counts = count_statuses(file);
  const std::vector<PointCost> costs = file.read_costs().entries;
  const Index cancelled_count = std::ranges::count_if(
      costs, [](const PointCost& cost) { return cost.cancelled_seconds > 0; });
  constexpr Index max_unsuccessful_count = 8;
  if (counts.done > 0) return counts.done + counts.failed + cancelled_count;
  return cancelled_count < costs.size() ? std::min(cancelled_count, max_unsuccessful_count) : 0;
} catch (const std::runtime_error&) {
  return 0;
}

}  // namespace

Command make_attempt_command() {
  return {
      "attempt", "ARGUMENT...",
      "Run one attempt of a submitted study, and queue any successor. slurm/run.sbatch calls it.",
      [](options::options_description& description) {
        description.add_options()("script",
                                  options::value<std::string>()->value_name("FILE")->required(),
                                  "the batch script, for submitting a successor");
      },
      [](const ParsedArguments& arguments) {
        return slurm::run_attempt(
            {arguments.get_option("script"), arguments.operands, measure_progress});
      }};
}

}  // namespace lexsweep
