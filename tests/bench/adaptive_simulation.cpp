// Measures the utilization of 1,000 workers, using the production AdaptiveStudy and Scheduler with
// simulated runs.

#include <deque>
#include <map>
#include <numeric>
#include <print>

#include "engine/scheduler.hpp"
#include "search/adaptive_study.hpp"
#include "study/measures.hpp"
#include "support/virtual_cluster.hpp"

namespace lexsweep::testing {
namespace {

Axis make_index_axis(const std::string& name, std::int64_t size) {
  Axis axis = {name, "values", {{name, {}}}};
  for (std::int64_t row = 0; row < size; ++row) axis.columns[0].values.emplace_back(row);
  return axis;
}

Study make_point_study(Index seed_count) {
  Study study;
  study.space = {Seeds({{1, seed_count + 1}}), {make_index_axis("point", 100)}, {}};
  set_measures(study, {{"y", ""}}, "");
  return study;
}

Study make_search_study(Search::Goal goal, Index seed_count, std::size_t parameter_count,
                        int evaluation_count) {
  Study study = make_point_study(seed_count);
  study.space.axes.push_back(make_index_axis(evaluation_axis, evaluation_count + 1));
  study.space.searched.assign(parameter_count, {"x", {0, 1}});
  study.search = {.goal = goal,
                  .measure = "y",
                  .target = 0.4,
                  .min_evaluations = static_cast<Index>(evaluation_count)};
  return study;
}

// Returns the proportion of worker time spent computing. Run durations are uniform from 5 to 15 s.
double simulate_utilization(const Study& study) {
  constexpr Index worker_count = 1000;
  const VirtualCluster cluster;
  AdaptiveStudy adaptive(study, [](Index /*point*/) { return true; });
  Scheduler scheduler(WorkQueue({0, 0}), {}, worker_count, 9);
  std::multimap<double, BatchResult> arrivals;
  std::deque<Index> idle_workers(worker_count);
  std::ranges::iota(idle_workers, 0);
  Random random(1, "runs");
  double clock = 0, busy_seconds = 0;
  while (true) {
    for (const auto& [cell, round] : adaptive.request_runs()) scheduler.add_position(cell, round);
    if (scheduler.is_finished()) return busy_seconds / worker_count / clock;
    for (; !idle_workers.empty() && scheduler.has_work(); idle_workers.pop_front()) {
      BatchResult result = {idle_workers.front(),
                            {scheduler.take_batch(idle_workers.front()).positions, {}, {{}}, {}}};
      for_each_index(result.results.cells, [&](Index cell) {
        const Index point = cell % study.space.point_count();
        result.results.status.push_back(Status::done);
        // With a precision target, a point needs 300 to 3,000 seeds.
        result.results.values[0].push_back(
            study.search ? adaptive.trials.at(point).values[0] + random.uniform() - 0.5
                         : static_cast<double>(point) / 100 * random.uniform());
        result.duration += Seconds(5 + 10 * random.uniform());
      });
      busy_seconds += result.duration.count();
      arrivals.emplace(clock + cluster.latency + result.duration.count(), result);
    }
    const auto arrival = arrivals.extract(arrivals.begin());
    clock = std::max(clock, arrival.key()) + cluster.message_cost;
    scheduler.complete_batch(arrival.mapped());
    adaptive.add_results(arrival.mapped().results);
    idle_workers.push_back(arrival.mapped().worker);
  }
}

void print_utilization_table() {
  std::print("| Study | 1,000 workers are busy |\n|---|---|\n");
  const auto print_row = [](const char* name, const Study& study) {
    std::print("| {} | {:.0f}% |\n", name, 100 * simulate_utilization(study));
  };
  Study precision_study = make_point_study(5000);
  precision_study.precision = {{{"y", 0.01}}, 300, 5000};
  print_row("100 points to a precision", precision_study);
  print_row("100 times `solve`, 20 seeds", make_search_study(Search::Goal::solve, 20, 1, 40));
  print_row("100 fits of 4 parameters, 3 seeds",
            make_search_study(Search::Goal::minimize, 3, 4, 800));
  print_row("The same with one seed", make_search_study(Search::Goal::minimize, 1, 4, 800));
}

}  // namespace
}  // namespace lexsweep::testing

int main() { lexsweep::testing::print_utilization_table(); }
