#pragma once

#include <expected>

#include "engine/run_checkpoint.hpp"
#include "engine/run_context.hpp"
#include "study/point_reader.hpp"
#include "study/result_batch.hpp"

namespace lexsweep {

// Thrown by Run::stop_if_cancelled. It does not derive from std::exception, so that it propagates
// through a model's exception handlers.
struct Cancelled {};

// The implementation of Run that is passed to a model. It records directly into a ResultBatch.
class RecordedRun final : public Run {
 public:
  explicit RecordedRun(const RunContext& context);

  // Loads the cell, seed and parameters of the run at `position`. Returns an error message if a
  // formula or a trial produces an invalid point.
  std::expected<void, std::string> load_position(Index position, const Trials& trials);
  // Directs recorded values to index `slot` of `results`, whose arrays must already include that
  // index. `tile_size` is the number of runs that are computed together.
  void bind_results(ResultBatch& results, Index slot, Index tile_size);
  // Whether this run and `other` can be passed to one call of Model::run_together.
  bool can_share_with(const RecordedRun& other) const;
  Index get_cell() const { return cell_; }
  // Throws InputError if the run has not recorded one of Study::required_measures.
  void check_required_measures() const;

  // Returns the run's checkpoint, or null if the model has not asked for it.
  const RunCheckpoint* find_checkpoint() const { return checkpoint_.get(); }
  // Copy the values that the run has recorded so far to a batch of one run, and back.
  ResultBatch copy_values() const;
  void restore_values(const ResultBatch& batch);

  std::uint64_t seed() const override { return seed_; }
  const Point& point() const override { return point_; }
  const Inputs& inputs() const override { return context_.inputs; }
  bool wants(std::string_view measure) const override;
  bool wants_step(std::int64_t step) const override;
  void record(std::string_view measure, double value) override;
  void record(std::string_view measure, std::int64_t step, double value) override;
  void record(std::string_view measure, std::span<const double> values) override;
  void record(std::string_view measure, std::int64_t step, std::span<const double> values) override;
  void record(const Measure& measure, std::span<const double> values) override;

  void stop_if_cancelled() const override {
    if (context_.stop_source.stop_requested() &&
        !(checkpoint_ && checkpoint_->delays_cancellation()))
      throw Cancelled();
  }
  Checkpoint& checkpoint() override;
  bool wants_lexicon() const override { return static_cast<bool>(context_.print_row); }
  bool wants_lexicon_at(std::int64_t step) const override;
  std::string_view wanted_table() const override { return context_.printed_table; }
  void print(std::initializer_list<Value> row) override;

 private:
  std::size_t find_declared_measure(std::string_view measure) const;
  std::optional<std::size_t> find_array_index(std::string_view measure, Measure::Shape shape,
                                              std::size_t size) const;
  double* get_array_values(std::size_t array_index) const {
    return &results_->values[array_index][slot_ * context_.array_widths[array_index]];
  }

  const RunContext& context_;
  const Series& series_;
  PointReader reader_;
  std::vector<Index> rows_;
  Point point_;
  Index cell_ = 0;
  std::uint64_t seed_ = 0;
  // In a search, a run's `length_` may be less than `stored_length_`, the step count in the file.
  std::int64_t length_ = 0, stored_length_ = 0;
  mutable std::int64_t printed_step_ = 0;
  ResultBatch* results_ = nullptr;
  Index slot_ = 0, tile_size_ = 1;
  std::unique_ptr<RunCheckpoint> checkpoint_;
  mutable std::size_t last_measure_index_ = 0;
  StringList recorded_names_;  // filled only if Study::required_measures is not empty
};

}  // namespace lexsweep
