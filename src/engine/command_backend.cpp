// A round trip to another process can cost more than a run, so each request batches several runs.
// `request_size` quadruples after a request shorter than `fast_request_duration`, and halves
// otherwise. If the model returns before a request's last run, the remaining positions of the batch
// are released to other workers.
#include "base/clock.hpp"
#include "engine/backend.hpp"
#include "engine/run_recorder.hpp"

namespace lexsweep {
namespace {

class CommandBackend final : public Backend {
 public:
  explicit CommandBackend(const RunContext& context) : context_(context), recorder_(context) {}

  Ranges run_batch(BatchCursor& cursor, const Trials& trials, ResultBatch& results) override {
    const std::size_t max_request_size = context_.external_model->can_pipeline_runs() ? 256 : 1;
    constexpr Seconds fast_request_duration = 5ms;
    std::vector<Index> positions;
    for (std::size_t request_size = 1; !context_.stop_source.stop_requested(); positions.clear()) {
      while (positions.size() < request_size && cursor.claim_tile(positions)) continue;
      if (positions.empty()) break;
      const TimePoint start_time = now();
      const std::size_t ended_count = send_request(positions, trials, results);
      request_size = now() - start_time < fast_request_duration
                         ? std::min(4 * request_size, max_request_size)
                         : std::max<std::size_t>(1, request_size / 2);
      if (ended_count == positions.size()) continue;
      while (cursor.claim_tile(positions)) continue;
      Ranges released_positions;
      for (const Index position : std::span(positions).subspan(ended_count))
        append_range(released_positions, {position, position + 1});
      return released_positions;
    }
    return {};
  }

 private:
  // Returns the number of leading `positions` that completed or failed. It is 0 only if there are
  // several, so the first request of a batch always makes progress.
  std::size_t send_request(std::span<const Index> positions, const Trials& trials,
                           ResultBatch& results) {
    positions =
        positions.first(recorder_.count_runnable_positions(positions, trials, false, results));
    if (positions.empty()) return 1;
    const std::span<Run* const> runs = recorder_.start_runs(positions, trials, results);
    std::size_t ended_count = 0;
    const TimePoint start_time = now();
    const auto on_run_ended = [&](std::exception_ptr error, const RunCost& cost) {
      try {
        if (!error) recorder_.check_measures(ended_count);
      } catch (const InputError&) {
        error = std::current_exception();
      }
      error ? recorder_.mark_run_failed(ended_count, {0, get_failure_message(error)}, results)
            : recorder_.mark_run_done(ended_count, results);
      ++ended_count;
      if (context_.options.measures_costs)
        results.add_cost(results.run_count(), cost.duration + recorder_.take_resumed_duration(),
                         cost.peak_bytes);
    };
    try {
      try {
        context_.external_model->run_batch(runs, on_run_ended);
      } catch (...) {
        on_run_ended(std::current_exception(), {.duration = now() - start_time});
      }
    } catch (const Cancelled&) {
      recorder_.discard_unfinished_runs(results);
      throw;
    }
    recorder_.discard_unfinished_runs(results);
    return ended_count;
  }

  const RunContext& context_;
  RunRecorder recorder_;
};

}  // namespace

std::unique_ptr<Backend> make_command_backend(const RunContext& context) {
  return std::make_unique<CommandBackend>(context);
}

}  // namespace lexsweep
