#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "results/chunks.hpp"
#include "results/cost_record.hpp"

// The HDF5 structure of a results file. All value storage is allocated at creation, uncompressed,
// so later writes modify no metadata and the file stays readable after a kill.
namespace lexsweep {

// One of `count` equal ranges of a study's cells. An unsharded file is shard 0 of 1.
struct Shard {
  Index index = 0, count = 1;

  // Parses "I/N". Throws InputError unless 0 <= I < N <= 1000000.
  static Shard parse(std::string_view text);
  std::string to_string() const;
  bool is_unsharded() const { return count == 1; }
  // Returns this shard's cell range in a study of `run_count` runs.
  Range get_cells(Index run_count) const {
    return {run_count * index / count, run_count * (index + 1) / count};
  }
  // Returns whether this shard of an adaptive study has its `point_index`th point. The assignment
  // rotates, so that no shard has only one value of the last axis.
  bool has_point(Index point_index) const {
    return (point_index + point_index / count) % count == index;
  }
  bool operator==(const Shard&) const = default;
};

// The file location of an array: contiguous from byte `offset`, or chunked if `chunks` is set.
struct ArrayStorage {
  std::uint64_t offset = 0;
  std::shared_ptr<const ChunkLayout> chunks{};
  std::vector<std::uint64_t> addresses{};  // byte offset of each allocated chunk
};

// The study and shard of a results file, and the byte offset of each of its arrays.
struct FileLayout {
  std::shared_ptr<const Study> study;  // shared by files with the same serialized study
  Shard shard;
  std::uint64_t study_offset = 0, status_offset = 0, log_offset = 0;
  std::size_t study_size = 0;
  // See answer_record.hpp. `answer_record_size` is 0 if the file has no answer array.
  std::uint64_t answers_offset = 0;
  std::size_t answer_record_size = 0;
  // See cost_record.hpp. `cost_record_count` is 0 if the file has no cost array.
  std::uint64_t costs_offset = 0;
  Index cost_record_count = 0;
  std::vector<ArrayStorage> arrays;
};

// The storage to allocate in a new results file.
struct StoragePlan {
  // Allocates for `requested_cells` and `likely_cells`. Allocates for all cells if
  // `requested_cells` is empty, or if the file is a shard.
  StoragePlan(const Study& study, Shard shard, const CellSet& requested_cells,
              std::span<const Index> likely_cells = {});

  std::vector<std::shared_ptr<const ChunkLayout>> chunks;  // by array; null if contiguous
  std::vector<CostRecord> cost_records;
  bool has_unrequested_cells;
  double file_bytes;  // estimated file size
};

// Creates the results file at `path`. Every status is initially pending, or unrequested if
// `storage_plan.has_unrequested_cells`.
void create_layout(const Path& path, const Study& study, Shard shard,
                   const StoragePlan& storage_plan);

// Returns the names of the datasets that lexsweep reserves in a file for `study` and `shard`.
StringList get_array_names(const Study& study, Shard shard);

// Returns whether `path` is an HDF5 file with the attribute lexsweep_format, of any version.
bool is_results_file(const Path& path);

// Throws InputError unless `path` is an intact, readable results file.
FileLayout read_layout(const Path& path);

}  // namespace lexsweep
