// Greedy set cover. Candidates from a reservoir sample are selected in descending order of the
// number of new values that they cover. A second pass over all runs covers the values that the
// sample missed.
#include "run/check_sample.hpp"

#include <algorithm>
#include <map>

#include "stats/reservoir.hpp"

namespace lexsweep {
namespace {

constexpr std::size_t max_candidate_count = 4096, default_run_count = 32;
// Each row of a design is a distinct value, so covering every row would repeat the entire study. A
// longer design is covered by this many rows, and by each value of its discrete parameters.
constexpr Index max_design_rows = 256;

class Coverage {
 public:
  Coverage(const Space& space, std::size_t source_count)
      : space_(space), rows_(space.axes.size()), has_source_(source_count) {
    for (std::size_t index = 0; index < space.axes.size(); ++index) {
      const Axis& axis = space.axes[index];
      const Index class_count =
          axis.is_design() ? std::min(axis.size(), max_design_rows) : axis.size();
      add_factor(index, class_count, [&](Index row) { return row * class_count / axis.size(); });
      for (const Column& column : axis.columns) {
        if (class_count < axis.size()) add_factor_if_discrete(index, column);
      }
    }
  }

  // Returns the number of uncovered values, including the source, that `run` would cover.
  std::size_t get_gain(const CheckedRun& run) {
    space_.get_rows(run.cell % point_count_, rows_);
    std::size_t new_value_count = has_source_[run.source] ? 0 : 1;
    for (const Factor& factor : factors_)
      new_value_count += factor.is_covered[factor.class_by_row[rows_[factor.axis]]] ? 0 : 1;
    return new_value_count;
  }

  // Marks the values of `run` as covered. `run` must be the argument of the last get_gain call.
  void cover_run(const CheckedRun& run) {
    has_source_[run.source] = true;
    for (Factor& factor : factors_)
      factor.is_covered[factor.class_by_row[rows_[factor.axis]]] = true;
  }

  std::size_t get_max_gain() const { return factors_.size() + 1; }

 private:
  // A partition of an axis's rows into classes, each of which one run must cover.
  struct Factor {
    std::size_t axis;
    std::vector<Index> class_by_row;
    std::vector<bool> is_covered;
  };

  void add_factor(std::size_t axis, Index class_count, auto get_class) {
    Factor& factor = factors_.emplace_back(Factor{axis, {}, std::vector<bool>(class_count)});
    for (Index row = 0; row < space_.axes[axis].size(); ++row)
      factor.class_by_row.push_back(get_class(row));
  }

  void add_factor_if_discrete(std::size_t axis, const Column& column) {
    std::map<Value, Index> class_by_value;
    for (const Value& value : column.values) {
      if (class_by_value.emplace(value, class_by_value.size());
          class_by_value.size() > max_design_rows)
        return;
    }
    add_factor(axis, class_by_value.size(),
               [&](Index row) { return class_by_value[column.values[row]]; });
  }

  const Space& space_;
  const Index point_count_ = space_.point_count();
  std::vector<Index> rows_;
  std::vector<Factor> factors_;
  std::vector<bool> has_source_;
};

}  // namespace

CheckSample choose_runs_to_check(const MigrationPlan& plan, std::span<const Index> recent_cells) {
  const auto for_each_run = [&](auto visit) {
    for (std::size_t source = 0; source < plan.sources.size(); ++source) {
      SourceReader(plan.sources[source], *plan.merged_study)
          .for_each_finished_run(
              [&](Index source_cell, Index cell) { visit(CheckedRun{source, source_cell, cell}); });
    }
  };
  Random random(1, "spot check");
  Reservoir<CheckedRun> reservoir(max_candidate_count, random);
  std::vector<CheckedRun> latest(default_run_count);       // a ring buffer
  std::map<Index, std::optional<CheckedRun>> recent_runs;  // by cell
  for (const Index cell : recent_cells) recent_runs[cell];
  for_each_run([&](const CheckedRun& run) {
    if (const auto match = recent_runs.find(run.cell); match != recent_runs.end())
      match->second = run;
    latest[reservoir.get_item_count() % default_run_count] = run;
    reservoir.add(run);
  });
  const Index run_count = reservoir.get_item_count();
  std::vector<CheckedRun> candidates = std::move(reservoir).take_sample();

  CheckSample sample;
  for (const Index cell : recent_cells) {
    if (const std::optional<CheckedRun>& run = recent_runs[cell]) sample.latest.push_back(*run);
  }
  const Index highest_count =
      sample.latest.empty() ? std::min<Index>(run_count, default_run_count) : 0;
  for (Index age = 1; age <= highest_count; ++age)
    sample.latest.push_back(latest[(run_count - age) % default_run_count]);
  Coverage coverage(plan.merged_study->space, plan.sources.size());
  const auto try_select_run = [&](const CheckedRun& run, std::size_t min_gain) {
    if (coverage.get_gain(run) < min_gain) return false;
    coverage.cover_run(run);
    sample.covering.push_back(run);
    return true;
  };
  for (std::size_t gain = coverage.get_max_gain(); gain > 0; --gain) {
    std::erase_if(candidates, [&](const CheckedRun& run) { return try_select_run(run, gain); });
  }
  if (run_count > max_candidate_count)
    for_each_run([&](const CheckedRun& run) { try_select_run(run, 1); });
  candidates.resize(std::min(
      candidates.size(), default_run_count - std::min(default_run_count, sample.covering.size())));
  sample.additional = std::move(candidates);
  return sample;
}

}  // namespace lexsweep
