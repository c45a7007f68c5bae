#include "engine/evaluate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/backend.hpp"
#include "engine/scheduler.hpp"
#include "engine/worker_pool.hpp"
#include "study/dynamic_schema.hpp"
#include "study/measures.hpp"
#include "study/presets.hpp"
#include "study/values.hpp"

namespace lexsweep {
namespace {

class InlineWorker final : public Workers {
 public:
  explicit InlineWorker(const RunContext& context)
      : context_(context), backend_(make_backend(context)) {}

  Index get_worker_count() const override { return 1; }
  void start_batch(Batch batch) override {
    events_.emplace_back(BatchResult{
        .results = run_entire_batch(*backend_, context_, batch.positions, batch.trials)});
  }
  std::vector<WorkerEvent> collect_events(bool /*has_capacity*/) override {
    return std::exchange(events_, {});
  }
  void shut_down(const std::function<void(BatchResult)>& /*on_result*/) override {}

 private:
  const RunContext& context_;
  std::unique_ptr<Backend> backend_;
  std::vector<WorkerEvent> events_;
};

// Stores each run's result at the index of its cell in the constructor's `cells`.
class MemorySink final : public ResultSink {
 public:
  MemorySink(const RunContext& context, std::span<const Index> cells) : context_(context) {
    evaluation_.status.resize(cells.size(), Status::pending);
    evaluation_.costs.resize(context.options.measures_costs ? cells.size() : 0);
    if (!context.study.has_dynamic_schema) allocate_values(context.shared_study);
    for (const Index cell : cells) run_indices_.emplace_back(cell, run_indices_.size());
    std::ranges::sort(run_indices_);
  }

  void add_results(ResultBatch results) override {
    context_.study.has_dynamic_schema ? append_batch(dynamic_results_, results)
                                      : store_results(results);
  }

  Evaluation take_evaluation(StopReason stop_reason) && {
    if (context_.study.has_dynamic_schema) {
      const auto study = std::make_shared<Study>(context_.study);
      LabelIndex labels;
      extend_schema(*study, context_.description, dynamic_results_, labels);
      fill_value_arrays(*study, dynamic_results_, labels);
      allocate_values(study);
      store_results(dynamic_results_);
    }
    evaluation_.stop_reason = stop_reason;
    return std::move(evaluation_);
  }

 private:
  void allocate_values(const std::shared_ptr<const Study>& study) {
    evaluation_.study = study;
    evaluation_.widths = study->get_array_widths();
    for (const Index width : evaluation_.widths)
      evaluation_.values.emplace_back(evaluation_.status.size() * width, std::nan(""));
  }

  void store_results(ResultBatch& results) {
    Index source_index = 0;
    auto cost = results.costs.begin();
    for_each_index(results.cells, [&](Index cell) {
      const Index run = find_run_index(cell);
      evaluation_.status[run] = results.status[source_index];
      if (cost != results.costs.end()) {
        evaluation_.costs[run] = *cost;
        if (cost->end == source_index + 1) ++cost;
      }
      for (std::size_t array_index = 0; array_index < evaluation_.widths.size(); ++array_index) {
        const Index width = evaluation_.widths[array_index];
        std::copy_n(results.values[array_index].data() + source_index * width, width,
                    evaluation_.values[array_index].data() + run * width);
      }
      ++source_index;
    });
    for (Failure& failure : results.failures)
      evaluation_.errors[find_run_index(failure.cell)] = std::move(failure.message);
  }

  Index find_run_index(Index cell) const {
    return std::ranges::lower_bound(run_indices_, std::pair(cell, Index{0}))->second;
  }

  const RunContext& context_;
  std::vector<std::pair<Index, Index>> run_indices_;
  ResultBatch dynamic_results_;
  Evaluation evaluation_;
};

// Returns a space with one axis, which has a row for each of `points` and a column for each
// parameter that any point sets.
Space build_space(const std::vector<std::vector<Setting>>& points, const Seeds& seeds,
                  const Description& model) {
  Axis axis = {"point", "cases", {}, StringList(points.size())};
  for (std::size_t row = 0; row < points.size(); ++row) {
    for (const Setting& setting : expand_preset(model, points[row])) {
      try {
        const Parameter& parameter = get_by_name(model.parameters, setting.name, "parameter");
        auto column = std::ranges::find(axis.columns, parameter.name, &Column::name);
        if (column == axis.columns.end()) {
          column = axis.columns.insert(column,
                                       {parameter.name, {points.size(), parameter.default_value}});
        }
        column->values[row] = parse_value(to_text(setting.value), parameter);
      } catch (const InputError& error) {
        throw ParameterError(setting.name, error.what());
      }
    }
  }
  return {seeds, {std::move(axis)}, {}};
}

}  // namespace

Evaluation evaluate(const RunContext& context, std::span<const Index> cells, Workers& workers,
                    const StopCheck& should_stop, const Trials& trials) {
  std::vector<Index> positions;
  positions.reserve(cells.size());
  for (const Index cell : cells) positions.push_back(context.order.get_position(cell));
  std::ranges::sort(positions);
  Ranges ranges;
  for (const Index position : positions) append_range(ranges, {position, position + 1});

  Scheduler scheduler(WorkQueue::from_ranges(ranges), context.order.get_tiling(),
                      workers.get_worker_count(), context.study.get_bytes_per_run());
  scheduler.set_trials(trials, context.order);
  MemorySink sink(context, cells);
  const StopReason stop_reason = dispatch_runs(scheduler, workers, sink, should_stop);
  return std::move(sink).take_evaluation(stop_reason);
}

Evaluation evaluate(const RunContext& context, std::span<const Index> cells, const Trials& trials) {
  InlineWorker worker(context);
  return evaluate(context, cells, worker, [] { return StopReason::none; }, trials);
}

Evaluation evaluate(const std::shared_ptr<RunContext>& context, Index thread_count) {
  std::vector<Index> cells(context->study.space.run_count());
  std::ranges::iota(cells, 0);
  if (thread_count == 0) return evaluate(*context, cells);
  WorkerPool pool(context, thread_count);
  return evaluate(*context, cells, pool, [] { return poll_stop_reason(no_deadline); });
}

Evaluation evaluate(const std::shared_ptr<const PreparedModel>& prepared,
                    const std::vector<std::vector<Setting>>& points, const Seeds& seeds,
                    const StringList& measures, Index thread_count) {
  if (points.empty()) throw InputError("there are no points to evaluate");
  const Description& description = prepared->description;
  const auto study = std::make_shared<Study>();
  study->model = description.name;
  study->model_version = description.version;
  study->space = build_space(points, seeds, description);
  select_measures(*study, description, measures);
  prepare_points(*study, *prepared->model, prepared->inputs, description.parameters);
  return evaluate(std::make_shared<RunContext>(study, prepared), thread_count);
}

Evaluation evaluate(const std::shared_ptr<const Model>& model,
                    const std::vector<std::vector<Setting>>& points, const Seeds& seeds,
                    const StringList& measures, Index thread_count) {
  static const Inputs::Files no_files;
  return evaluate(std::make_shared<const PreparedModel>(model, no_files), points, seeds, measures,
                  thread_count);
}

}  // namespace lexsweep
