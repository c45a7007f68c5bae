#pragma once

#include <functional>
#include <set>
#include <span>

#include "results/layout.hpp"
#include "results/log.hpp"
#include "study/search_answer.hpp"

namespace lexsweep {

// Reads and writes a results file's arrays with positioned I/O. HDF5 is used only to look up their
// offsets. All cell arguments must lie within get_cells().
class ResultsFile {
 public:
  // `repair` is read-only, and reports an invalid status as pending. `temporary` is read-write, for
  // a file that no other process uses yet.
  enum class Access { read, repair, write, temporary };

  // Throws InputError unless `path` is a readable results file.
  explicit ResultsFile(const Path& path, Access access = Access::read);
  // Reopens this file at its current `path` with Access::write, and calls check_file_unchanged.
  void reopen_for_writing(const Path& path);
  // Throws std::runtime_error if another process has deleted, replaced or overwritten the file
  // since it was opened.
  void check_file_unchanged() const;

  const Path& get_path() const { return file_.get_path(); }
  const Study& get_study() const { return *layout_.study; }
  const std::shared_ptr<const Study>& get_shared_study() const { return layout_.study; }
  Shard get_shard() const { return layout_.shard; }
  // Returns the range of cells that this file stores.
  Range get_cells() const { return cells_; }
  // Returns the number of values per run in the array at `array_index`.
  Index get_width(std::size_t array_index) const { return widths_[array_index]; }

  // Fills `status`, starting at `first_cell`. Throws InputError for an invalid status, except with
  // Access::repair.
  void read_status(Index first_cell, std::span<Status> status) const;
  // Fills `values`, starting `value_offset` values after the first value of `first_cell`.
  void read_values(std::size_t array_index, Index first_cell, std::span<double> values,
                   Index value_offset = 0) const;
  // These return the values of one array or of every array for `cells`, in the order of `cells`.
  std::vector<double> read_array(std::size_t array_index, const Ranges& cells) const;
  ArrayValues read_runs(const Ranges& cells) const;
  // Calls `visit` with the statuses of all cells, in blocks of at most `block_size` cells.
  void scan_status(const std::function<void(Index first_cell, std::span<const Status>)>& visit,
                   Index block_size = 1 << 20) const;
  bool has_invalid_status() const;
  Log read_log() const;
  // Returns false if the study has no search, or the file predates answer records: see
  // read_answers.
  bool has_answer_records() const { return layout_.answer_record_size > 0; }
  SearchAnswers read_answer_records() const;
  // Returns false if the file predates costs, or has more than max_cost_points.
  bool has_cost_records() const { return layout_.cost_record_count > 0; }
  CostTable read_costs() const { return decode_costs(get_study().space, read_cost_records()); }

  // Returns whether storage is allocated for all `cells`. It can be false only for a sparse file.
  bool is_allocated(const Ranges& cells) const;
  // The caller must sync the values of `batch` before it writes their status.
  void write_values(const ResultBatch& batch) const;
  void write_status(const ResultBatch& batch) const;
  void write_log(const Log& log);
  void write_answer_records(const SearchAnswers& answers) const;
  void write_costs(const CostTable& costs) const;
  void sync() const { file_.sync_data(); }

 private:
  void write_cell_ranges(std::uint64_t array_offset, Index bytes_per_cell, const Ranges& cells,
                         std::span<const std::byte> bytes) const;
  void write_chunks(std::size_t array_index, const Ranges& cells,
                    std::span<const double> values) const;
  std::vector<CostRecord> read_cost_records() const;
  std::string compute_fingerprint() const;

  File file_;
  FileLayout layout_;
  Access access_;
  Range cells_;
  std::vector<Index> widths_;
  std::set<const ChunkLayout*> distinct_chunks_;
  std::string fingerprint_;
};

// Returns false if `path` is missing or empty (mktemp creates an empty file). Throws InputError if
// it is not a regular file.
bool has_results(const Path& path);

// Returns false if the user lacks write permission for `path`, or its mode has no write bit.
bool is_writable(const Path& path);

// Throws InputError unless is_writable(path).
void check_writable(const Path& path);

}  // namespace lexsweep
