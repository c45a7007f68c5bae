#pragma once

#include <map>

#include "engine/dispatch.hpp"
#include "engine/run_context.hpp"

// Computes runs and returns their values in memory, without a results file or MPI.
namespace lexsweep {

// The results of a set of runs, in request order.
struct Evaluation {
  std::shared_ptr<const Study> study;
  std::vector<Index> widths;
  std::vector<Status> status;               // pending only if `stop_reason` is set
  std::vector<std::vector<double>> values;  // indexed by array, then by run
  std::vector<RunCost> costs;               // by run; empty unless measures_costs is set
  std::map<Index, std::string> errors;      // by run index; may omit some failed runs
  StopReason stop_reason = StopReason::none;

  std::span<const double> get_values(std::size_t array_index, Index run_index) const {
    return std::span(values[array_index])
        .subspan(run_index * widths[array_index], widths[array_index]);
  }
};

// Runs each of `seeds` at each of `points`, in seed-major order. A point lists its non-default
// parameters. Empty `measures` selects all measures, and a `thread_count` of 0 starts no
// worker thread. Throws InputError for an invalid name or value.
Evaluation evaluate(const std::shared_ptr<const Model>& model,
                    const std::vector<std::vector<Setting>>& points, const Seeds& seeds,
                    const StringList& measures = {}, Index thread_count = 0);
// Overload for a model with input files, which `prepared` parses once and caches across calls.
Evaluation evaluate(const std::shared_ptr<const PreparedModel>& prepared,
                    const std::vector<std::vector<Setting>>& points, const Seeds& seeds,
                    const StringList& measures = {}, Index thread_count = 0);

// Computes every run of `context->study`. The results are indexed by cell.
Evaluation evaluate(const std::shared_ptr<RunContext>& context, Index thread_count = 0);

// Computes `cells`, which must be distinct, on `workers`, which must have been started for
// `context.study`. Without `workers`, the calling thread uses the backend of make_backend, which
// starts a child process for an ExternalModel or if RunOptions::isolate is set.
Evaluation evaluate(const RunContext& context, std::span<const Index> cells,
                    const Trials& trials = {});
Evaluation evaluate(const RunContext& context, std::span<const Index> cells, Workers& workers,
                    const StopCheck& should_stop, const Trials& trials = {});

}  // namespace lexsweep
