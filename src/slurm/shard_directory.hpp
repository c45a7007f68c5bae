#pragma once

#include <vector>

#include "base/file.hpp"
#include "base/range.hpp"

namespace lexsweep::slurm {

// The directory RESULTS.parts-ID, which stores the shards of one job array until they are merged.
// Task N writes N.h5, and creates a marker file when it reaches a terminal step.
class ShardDirectory {
 public:
  explicit ShardDirectory(Path path) : path_(std::move(path)) {}
  // Returns the shard directory of the array `array_id` for `results_path`, without creating it.
  static ShardDirectory make_for_array(const Path& results_path, const std::string& array_id);
  // Returns the existing shard directories of `results_path`, sorted by name.
  static std::vector<ShardDirectory> find_directories(const Path& results_path);

  const Path& get_path() const { return path_; }
  Path get_shard_path(Index task_index) const {
    return path_ / (std::to_string(task_index) + ".h5");
  }
  std::vector<Path> list_shards() const { return list_files_with_extension(".h5"); }

  // Creates the marker file of `task_index`, such as 3-of-10.ended or 3-of-10.cancelled.
  void write_end_marker(Index task_index, Index task_count, bool was_cancelled) const;
  // Returns whether every task of the array has a marker file.
  bool have_all_tasks_ended() const;
  // Returns true if no task will write to the directory again, so that it can be deleted after its
  // runs are merged.
  bool is_abandoned() const;

 private:
  std::vector<Path> list_files_with_extension(std::string_view extension) const;

  Path path_;
};

}  // namespace lexsweep::slurm
