#include "query/pilot.hpp"

#include <algorithm>
#include <ranges>

#include "base/clock.hpp"
#include "engine/evaluate.hpp"
#include "engine/worker_pool.hpp"
#include "search/adaptive_study.hpp"
#include "search/sampler.hpp"
#include "study/formula_evaluator.hpp"

namespace lexsweep {
namespace {

constexpr Seconds pilot_timeout = 10s;
constexpr Index max_pilot_point_count = 200;

void add_finished_runs(const Source& source, const Study& study, AdaptiveStudy& adaptive) {
  const SourceReader reader(source, study);
  FormulaEvaluator formulas(study);
  adaptive.set_schema(study);
  const Index block_size =
      ceil_div(1 << 22, study.get_bytes_per_run() + source.study->get_bytes_per_run());
  std::vector<Index> source_cells;
  ResultBatch batch;
  const auto flush_batch = [&] {
    batch.values = reader.read_runs(source_cells);
    formulas.evaluate_batch(batch);
    adaptive.add_results(std::exchange(batch, {}));
    source_cells.clear();
  };
  reader.for_each_finished_run(
      [&](Index source_cell, Index cell) {
        if (!source_cells.empty() && source_cell - source_cells.front() >= block_size)
          flush_batch();
        source_cells.push_back(source_cell);
        append_range(batch.cells, {cell, cell + 1});
        batch.status.push_back(Status::done);
      },
      false);
  flush_batch();
}

void run_pilot(const std::shared_ptr<RunContext>& context, Index thread_count,
               AdaptiveStudy& adaptive) {
  const Index point_count = context->study.space.point_count(),
              stride = ceil_div(point_count, max_pilot_point_count);
  std::vector<Index> cells;
  for (const auto& [cell, round] : adaptive.request_runs()) {
    if (round == 1 && cell % point_count % stride == 0) cells.push_back(cell);
  }
  if (cells.empty()) return;
  WorkerPool pool(context, thread_count);
  const TimePoint deadline = now() + pilot_timeout;
  Evaluation result = evaluate(*context, cells, pool, [&] { return poll_stop_reason(deadline); });
  ResultBatch batch = {{}, std::move(result.status), std::move(result.values), {}};
  for (const Index cell : cells) append_range(batch.cells, {cell, cell + 1});
  FormulaEvaluator(*result.study).evaluate_batch(batch);
  adaptive.set_schema(*result.study);
  adaptive.add_results(batch);
  adaptive.request_runs();
}

}  // namespace

std::vector<Index> estimate_run_counts(const Job& job, const MigrationPlan& plan,
                                       Index thread_count) {
  const Space& space = job.study.space;
  const CellMap to_file_cell(space, plan.study->space);
  const Index file_point_count = plan.study->space.point_count();
  AdaptiveStudy adaptive(*plan.study, make_subspace_filter(space, plan.study->space));
  for (const Source& source : plan.sources) add_finished_runs(source, *plan.study, adaptive);
  const std::unique_ptr<Sampler> sampler = make_sampler(job.study);
  if (sampler->needs_pilot()) {
    run_pilot(std::make_shared<RunContext>(plan.study, job.model, RunOptions{.isolate = true}),
              thread_count, adaptive);
  } else {
    adaptive.request_runs();
  }

  std::vector<std::optional<Index>> estimates;
  std::vector<double> estimated_counts;
  for (Index point = 0; point < space.point_count(); ++point) {
    const Index file_point = to_file_cell(point) % file_point_count;
    estimates.push_back(sampler->estimate_seed_count(*adaptive.get_point_sampler(file_point),
                                                     file_point % adaptive.get_point_stride()));
    if (estimates.back()) estimated_counts.push_back(static_cast<double>(*estimates.back()));
  }
  // A point without an estimate gets the mean of the other points' estimates.
  const Index default_count = std::max(
      sampler->get_initial_cells().end / space.point_count(),
      estimated_counts.empty() ? 0 : static_cast<Index>(compute_moments(estimated_counts).mean));
  return {std::from_range, estimates | std::views::transform([&](std::optional<Index> count) {
                             return count.value_or(default_count);
                           })};
}

}  // namespace lexsweep
