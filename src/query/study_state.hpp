#pragma once

#include <deque>

#include "query/file_progress.hpp"
#include "results/lock.hpp"

namespace lexsweep {

// The state of a study, from its results file, its unmerged shards, their leases and Slurm's queue.
class StudyState {
 public:
  enum class Kind { running, queued, stopped, complete, given_up };
  struct RunningRun {
    std::string description;
    Seconds age{};
  };
  // The started shards of one job array.
  struct ShardArray {
    Path directory;
    Index shard_count = 0;
    StatusCounts counts{};
    Index unstarted_count = 0;  // the runs of its other shards; 0 for an adaptive study
  };

  // Throws InputError if `path` is unreadable, unless it is missing but has been submitted.
  explicit StudyState(const Path& path);

  std::optional<FileProgress> progress;  // absent until the results file exists
  std::vector<ShardArray> arrays;
  Kind kind = Kind::stopped;
  std::string reason;
  std::optional<Seconds> time_left;
  // The totals of the running attempts, if they have published any. Its `longest_runs` is empty.
  std::optional<Activity> activity;
  std::vector<RunningRun> longest_runs;
  std::size_t checkpoint_count = 0;

 private:
  // These set `kind` and `reason`, and return true, if the study is in their state.
  bool find_running_attempts(const std::map<Path, LeaseOwner>& owners);
  bool find_queued_jobs(const Path& path);
  bool find_completion();
  bool find_ended_submission(const Path& path);
  void describe_last_attempt();
  void add_shard(const Path& path);
  void add_activity(const Activity& attempt_activity, const FileProgress& file_progress);
  void estimate_time_left();
  const Attempt* find_last_attempt() const;

  std::deque<FileProgress> shards_;
};

// Returns the name of `kind`, as in `status --json`.
std::string_view to_text(StudyState::Kind kind);

}  // namespace lexsweep
