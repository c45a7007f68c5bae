#include "base/clock.hpp"
#include "engine/backend.hpp"
#include "engine/cost_meter.hpp"
#include "engine/run_recorder.hpp"

namespace lexsweep {
namespace {

class ThreadBackend final : public Backend {
 public:
  explicit ThreadBackend(const RunContext& context) : context_(context), recorder_(context) {
    if (context.options.measures_costs) meter_.emplace();
  }

  Ranges run_batch(BatchCursor& cursor, const Trials& trials, ResultBatch& results) override {
    if (meter_) meter_->start_batch();
    for (tile_.clear(); !context_.stop_source.stop_requested() && cursor.claim_tile(tile_);
         tile_.clear()) {
      for (std::span<const Index> positions = tile_; !positions.empty();) {
        const std::size_t runnable_count =
            recorder_.count_runnable_positions(positions, trials, true, results);
        if (runnable_count > 0) run_together(positions.first(runnable_count), trials, results);
        positions = positions.subspan(std::max<std::size_t>(runnable_count, 1));
      }
      if (meter_) meter_->end_tile(tile_.size(), recorder_.take_resumed_duration(), results);
    }
    if (meter_) meter_->end_group(results.run_count(), results);
    return {};
  }

 private:
  void run_together(std::span<const Index> positions, const Trials& trials, ResultBatch& results) {
    const std::span<Run* const> runs = recorder_.start_runs(positions, trials, results);
    try {
      runs.size() == 1 ? context_.model->run(*runs.front()) : context_.model->run_together(runs);
      for (std::size_t index = 0; index < runs.size(); ++index) recorder_.check_measures(index);
    } catch (...) {
      recorder_.discard_unfinished_runs(results);
      const std::string message = get_failure_message(std::current_exception());
      if (positions.size() == 1)
        return recorder_.add_failure(positions.front(), trials, {0, message}, results);
      // Retry each run separately, so that only the run that threw is marked as failed.
      for (const Index& position : positions) run_together({&position, 1}, trials, results);
      return;
    }
    for (std::size_t index = 0; index < runs.size(); ++index)
      recorder_.mark_run_done(index, results);
  }

  const RunContext& context_;
  RunRecorder recorder_;
  std::optional<CostMeter> meter_;
  std::vector<Index> tile_;
};

}  // namespace

std::unique_ptr<Backend> make_thread_backend(const RunContext& context) {
  return std::make_unique<ThreadBackend>(context);
}

}  // namespace lexsweep
