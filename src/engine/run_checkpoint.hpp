#pragma once

#include "engine/run_context.hpp"
#include "lexsweep/checkpoint.hpp"

namespace lexsweep {

class RecordedRun;

// The Checkpoint of a RecordedRun. A file has the run's elapsed time, its recorded values, and the
// model's bytes.
//
// After a stop request, a run with unsaved progress gets a grace period in which to reach its next
// save, before it is cancelled.
class RunCheckpoint final : public Checkpoint {
 public:
  // `context` must have a CheckpointStore. The references must outlive this. The run is charged an
  // equal part of the time of the `tile_size` runs that are computed together.
  RunCheckpoint(const RunContext& context, RecordedRun& run, Index tile_size)
      : context_(context), run_(run), tile_size_(tile_size) {}

  bool is_due() override;
  std::optional<std::string> load_bytes() override;
  // Throws std::runtime_error if the run's total time exceeds RunOptions::timeout.
  void save_bytes(std::string_view bytes) override;

  // Returns true while the grace period lasts. Requires a stop request.
  bool delays_cancellation();
  // Returns the name of the file, or an empty string if none has been loaded or saved.
  const std::string& get_stored_name() const { return stored_name_; }
  // Returns the run's time in earlier attempts.
  Seconds get_resumed_duration() const { return resumed_duration_; }

 private:
  const RunContext& context_;
  RecordedRun& run_;
  const Index tile_size_;
  std::string stored_name_;
  Seconds resumed_duration_{};
  std::optional<TimePoint> start_time_;  // set by load_bytes()
  TimePoint last_save_time_{}, due_time_{};
  std::optional<TimePoint> grace_deadline_;
};

}  // namespace lexsweep
