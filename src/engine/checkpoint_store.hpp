#pragma once

#include <atomic>
#include <mutex>

#include "base/checkpoint_directory.hpp"
#include "base/clock.hpp"
#include "study/study.hpp"

namespace lexsweep {

// The time that a run gets to save its checkpoint after a stop request.
constexpr Seconds checkpoint_grace_period = 1s;

// The checkpoints of one study, as all worker threads of a process use them. A failure to read or
// write one is logged, and does not fail its run.
class CheckpointStore {
 public:
  // `study` and `model` must outlive this.
  CheckpointStore(Path directory, std::string last_redo, const Study& study,
                  const Description& model)
      : directory_(std::move(directory)),
        last_redo_(std::move(last_redo)),
        study_(study),
        model_(model) {}

  // Returns the name of a run's checkpoint. It is a digest of the program's build, the model and
  // its inputs, the stored arrays, `last_redo`, `seed` and `point`, so a change to any of them
  // restarts the run.
  std::string compute_name(std::uint64_t seed, const Point& point);
  // Returns false if the directory did not exist within the last second. The cache keeps short runs
  // from loading a shared file system.
  bool may_have_checkpoints();
  std::optional<std::string> load_checkpoint(const std::string& name);
  // `start_time` is the time at which the model began to serialize `contents`.
  void save_checkpoint(const std::string& name, std::string_view contents, TimePoint start_time);

  // Returns the time between saves of a run that has been computing for `age`: a tenth of that,
  // from 1 s to 2 min, but at least 50 times as long as the last save took.
  Seconds get_interval(Seconds age) const;
  bool is_saving() const { return saving_count_ > 0; }

 private:
  std::string compute_study_digest() const;

  const CheckpointDirectory directory_;
  const std::string last_redo_;
  const Study& study_;
  const Description& model_;
  std::once_flag digest_flag_, warning_flag_;
  std::string study_digest_;
  std::atomic<bool> has_directory_ = false;
  std::atomic<TimePoint> next_lookup_time_{};
  std::atomic<Seconds> save_duration_{};
  std::atomic<int> saving_count_ = 0;
};

}  // namespace lexsweep
