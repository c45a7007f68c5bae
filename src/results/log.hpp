#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "results/layout.hpp"
#include "study/result_batch.hpp"

namespace lexsweep {

// The log entry for one invocation of `run` that had work to do.
struct Attempt {
  enum class EndReason {
    unknown,  // still running, or killed
    complete,
    failed,  // every run ended, and some failed
    stopped,
    no_progress,  // stopped before any run finished, although it ran long enough
  };

  std::string start_time, host, build;
  Index worker_count = 0;
  EndReason end_reason = EndReason::unknown;
  bool shared_work = true, was_signalled = false;
  Index run_count = 0;
  Seconds duration{};
  bool reached_time_limit = false;
  double busy_proportion = 0;  // of the workers' time

  bool operator==(const Attempt&) const = default;
};

// Returns the name of `reason` as stored in the log, such as "complete".
std::string to_text(Attempt::EndReason reason);

// The options that declare the effect of a model or input edit: --keep, --redo, or both.
struct ModelEdit {
  bool keep = false;
  StringList redo{};
  // The Slurm submission id, if any. Later attempts of that submission must not apply `redo` again.
  std::string submission{};
  // `time` and `changed_files` are set by record_edits, for the log.
  std::string time{};
  StringList changed_files{};

  bool has_option() const { return keep || !redo.empty(); }
  bool operator==(const ModelEdit&) const = default;
};

// A measure whose value differed when a run was repeated with an unchanged model.
struct Mismatch {
  Index cell = 0;
  std::string measure;
  std::string run_description;  // seed and point, for messages

  bool operator==(const Mismatch&) const = default;
};

using Versions = std::map<std::string, std::string>;

// The interpreter and package versions with which runs were computed.
struct Environment {
  std::string first_used;
  Versions versions;
};

// The log of a results file. It serializes to at most `capacity` bytes, which hold the newest
// entries of each kind and a sample of the failures.
struct Log {
  static constexpr std::size_t capacity = 128 << 10;

  std::vector<ModelEdit> edits;
  std::vector<Attempt> attempts;
  std::vector<Failure> failures;
  std::vector<Mismatch> mismatches;
  std::vector<Environment> environments;
  // Overlong runs that a time limit has cancelled, oldest first. Some may have finished since.
  std::vector<Index> cancelled_cells;
  Shard point_shard;  // the points that the file's latest job computes; see Destination

  // Appends `environment`, unless its versions are empty or equal those of an existing entry.
  void add_entry(const Environment& environment);
  // Appends `failure`. Retains at most 10 failures per message, so that a frequent message cannot
  // evict all others.
  void add_entry(Failure failure);
  // Returns JSON lines. A kill while the log is overwritten can lose or duplicate lines, and parse
  // skips invalid lines. No stored value depends on the log.
  std::string serialize() const;
  static Log parse(std::string_view text);
};

}  // namespace lexsweep
