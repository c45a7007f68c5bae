#pragma once

#include <map>
#include <optional>
#include <utility>

#include "base/file.hpp"
#include "slurm/commands.hpp"

namespace lexsweep::slurm {

// What the attempts of one submission, or of one of its array tasks, pass on to each other and to
// `status`.
struct AttemptRecord {
  std::string submission_id;  // the ID of the submission's first job
  std::string job_id{};       // without an array task
  int idle_attempt_count = 0;
  std::string successor_id{};
  // Set at a terminal step: its description and time, and whether the study has aborted.
  std::string end_reason{}, end_time{};
  bool has_aborted = false;
};

// The Slurm submissions of one results file. `submit` writes its job's ID into its directory
// RESULTS.submitted-*. Attempts write their records, and the markers of takeovers, into the
// directory RESULTS.slurm.
class Submissions {
 public:
  explicit Submissions(Path results_path) : results_path_(std::move(results_path)) {}

  static void write_job_id(const Path& submission_directory, const std::string& job_id);
  // Returns the readable directories of `submit`, by submission ID.
  std::map<std::string, Path> list_directories() const;

  // `name` is the submission ID, followed by any array task's index.
  std::optional<AttemptRecord> read_record(const std::string& name) const;
  void write_record(const std::string& name, const AttemptRecord& record) const;
  void remove_record(const std::string& name) const;
  // Returns the records by name.
  std::map<std::string, AttemptRecord> list_records() const;
  // Removes the records and markers of the submissions that are not in `active_ids`.
  void remove_inactive_records(const std::set<std::string>& active_ids) const;

  // Tells the jobs of `submission_id` to stop, since a later submission has started.
  void mark_superseded(const std::string& submission_id) const;
  bool is_superseded(const std::string& submission_id) const;

  // Returns the jobs that are in Slurm's queue by submission ID, or nullopt if squeue fails.
  std::optional<std::multimap<std::string, QueuedJob>> find_queued_jobs() const;

 private:
  Path get_directory() const { return results_path_.string() + ".slurm"; }

  Path results_path_;
};

}  // namespace lexsweep::slurm
