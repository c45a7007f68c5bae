#include "results/results_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <format>

#include "base/digest.hpp"
#include "results/answer_record.hpp"
#include "search/sampler.hpp"

namespace lexsweep {
namespace {

bool is_valid_status(Status status) {
  return static_cast<std::uint8_t>(status) <= std::to_underlying(Status::unrequested);
}

File open_results_file(const Path& path, ResultsFile::Access access) {
  const int flags = access <= ResultsFile::Access::repair ? O_RDONLY : O_RDWR;
  try {
    return {path, flags};
  } catch (const std::system_error& error) {
    if (flags != O_RDONLY) throw;
    throw InputError(std::format("cannot read '{}': {}", path.string(), error.code().message()));
  }
}

}  // namespace

bool has_results(const Path& path) {
  if (exists(path) && !is_regular_file(path)) {
    throw InputError(std::format("'{}' is not a regular file", path.string()));
  }
  return exists(path) && file_size(path) > 0;
}

bool is_writable(const Path& path) {
  using std::filesystem::perms;
  // access(2) succeeds for root, so test the mode bits too, to respect chmod a-w.
  const bool is_protected = (status(path).permissions() & (perms::owner_write | perms::group_write |
                                                           perms::others_write)) == perms::none;
  return !is_protected && (::access(path.c_str(), W_OK) == 0 || errno != EACCES);
}

void check_writable(const Path& path) {
  if (is_writable(path)) return;
  throw InputError(
      std::format("'{}' is write-protected. Choose another file with -o, and add --reuse {} to "
                  "start from its runs",
                  path.string(), path.string()));
}

ResultsFile::ResultsFile(const Path& path, Access access)
    : file_(open_results_file(path, access)), layout_(read_layout(path)), access_(access) {
  // HDF5 opens `path` separately, so retry if a writer replaced the file between the two opens.
  while (!file_.is_still_at_path()) {
    file_ = open_results_file(path, access);
    layout_ = read_layout(path);
  }
  cells_ = layout_.shard.get_cells(get_study().space.run_count());
  widths_ = get_study().get_array_widths();
  for (const ArrayStorage& array : layout_.arrays) {
    if (array.chunks) distinct_chunks_.insert(array.chunks.get());
  }
  fingerprint_ = compute_fingerprint();
}

void ResultsFile::reopen_for_writing(const Path& path) {
  file_ = File(path, O_RDWR);
  access_ = Access::write;
  check_file_unchanged();
}

// Hashes a prefix of the serialized study, which identifies the study, and the log, which
// distinguishes two files of the same study.
std::string ResultsFile::compute_fingerprint() const {
  constexpr std::size_t study_prefix_size = 1 << 14;
  std::string bytes(study_prefix_size + Log::capacity, '\0');
  const auto buffer = std::as_writable_bytes(std::span(bytes));
  file_.read_bytes_at(layout_.study_offset,
                      buffer.first(std::min(study_prefix_size, layout_.study_size)));
  file_.read_bytes_at(layout_.log_offset, buffer.subspan(study_prefix_size));
  return compute_digest(bytes);
}

void ResultsFile::check_file_unchanged() const {
  bool is_unchanged = file_.is_still_at_path();
  try {
    is_unchanged = is_unchanged && compute_fingerprint() == fingerprint_;
  } catch (const InputError&) {
    is_unchanged = false;  // the file was truncated
  }
  if (is_unchanged) return;
  throw std::runtime_error(std::format(
      "'{}' was deleted, moved or replaced by another program while lexsweep was "
      "writing it, so lexsweep has stopped. Run the same command to resume from the current file",
      get_path().string()));
}

void ResultsFile::read_status(Index first_cell, std::span<Status> status) const {
  file_.read_bytes_at(layout_.status_offset + first_cell - cells_.begin,
                      std::as_writable_bytes(status));
  if (std::ranges::count_if(status, is_valid_status) == std::ssize(status)) return;
  if (access_ == Access::repair)
    return void(std::ranges::replace_if(status, std::not_fn(is_valid_status), Status::pending));
  const auto invalid = std::ranges::find_if_not(status, is_valid_status);
  throw InputError(std::format(
      "'{}' is damaged: the run at {} has the invalid status {}. Run its job again to compute that "
      "run, and check the others with 'lexsweep verify'",
      get_path().string(), get_study().space.describe_cell(first_cell + (invalid - status.begin())),
      std::to_underlying(*invalid)));
}

bool ResultsFile::has_invalid_status() const {
  constexpr Index block_size = 1 << 20;
  std::vector<Status> status;
  for (Index first = 0; first < cells_.size(); first += block_size) {
    status.resize(std::min(block_size, cells_.size() - first));
    file_.read_bytes_at(layout_.status_offset + first, std::as_writable_bytes(std::span(status)));
    if (std::ranges::count_if(status, is_valid_status) < std::ssize(status)) return true;
  }
  return false;
}

void ResultsFile::read_values(std::size_t array_index, Index first_cell, std::span<double> values,
                              Index value_offset) const {
  const Index first = (first_cell - cells_.begin) * widths_[array_index] + value_offset;
  const ArrayStorage& array = layout_.arrays[array_index];
  if (!array.chunks)
    return file_.read_bytes_at(array.offset + first * sizeof(double),
                               std::as_writable_bytes(values));
  std::ranges::fill(values, std::nan(""));
  array.chunks->for_each_block(
      {first, first + values.size()}, [&](const ChunkLayout::Block& block) {
        file_.read_bytes_at(
            array.addresses[block.chunk_index] + block.chunk_offset * sizeof(double),
            std::as_writable_bytes(values.subspan(block.array_offset - first, block.size)));
      });
}

std::vector<double> ResultsFile::read_array(std::size_t array_index, const Ranges& cells) const {
  const Index width = widths_[array_index];
  std::vector<double> values(get_total_size(cells) * width);
  std::span remaining_values = values;
  for (const Range& range : cells) {
    read_values(array_index, range.begin, remaining_values.first(range.size() * width));
    remaining_values = remaining_values.subspan(range.size() * width);
  }
  return values;
}

ArrayValues ResultsFile::read_runs(const Ranges& cells) const {
  ArrayValues values;
  for (std::size_t array = 0; array < widths_.size(); ++array)
    values.push_back(read_array(array, cells));
  return values;
}

bool ResultsFile::is_allocated(const Ranges& cells) const {
  bool has_all_chunks = true;
  for (const ChunkLayout* chunks : distinct_chunks_)
    for_each_index(cells, [&](Index cell) { has_all_chunks &= chunks->has_cell(cell); });
  return has_all_chunks;
}

void ResultsFile::scan_status(const std::function<void(Index, std::span<const Status>)>& visit,
                              Index block_size) const {
  std::vector<Status> status;
  for (Index first = cells_.begin; first < cells_.end; first += block_size) {
    status.resize(std::min(block_size, cells_.end - first));
    read_status(first, status);
    visit(first, status);
  }
}

Log ResultsFile::read_log() const {
  std::string text(Log::capacity, '\0');
  file_.read_bytes_at(layout_.log_offset, std::as_writable_bytes(std::span(text)));
  return Log::parse(text);
}

SearchAnswers ResultsFile::read_answer_records() const {
  SearchAnswers answers;
  std::string record(layout_.answer_record_size, '\0');
  for (Index search = 0, count = make_sampler(get_study())->get_answer_count(); search < count;
       ++search) {
    file_.read_bytes_at(layout_.answers_offset + search * record.size(),
                        std::as_writable_bytes(std::span(record)));
    if (auto answer = decode_answer(record)) answers.emplace(search, std::move(*answer));
  }
  return answers;
}

void ResultsFile::write_answer_records(const SearchAnswers& answers) const {
  for (const auto& [search, answer] : answers) {
    const std::string record = encode_answer(answer, layout_.answer_record_size);
    file_.write_bytes_at(layout_.answers_offset + search * record.size(),
                         std::as_bytes(std::span(record)));
  }
}

std::vector<CostRecord> ResultsFile::read_cost_records() const {
  std::vector<CostRecord> records(layout_.cost_record_count);
  file_.read_bytes_at(layout_.costs_offset, std::as_writable_bytes(std::span(records)));
  return records;
}

void ResultsFile::write_costs(const CostTable& costs) const {
  std::vector<CostRecord> records = read_cost_records();
  encode_costs(costs, records);
  file_.write_bytes_at(layout_.costs_offset, std::as_bytes(std::span(records)));
}

void ResultsFile::write_cell_ranges(std::uint64_t array_offset, Index bytes_per_cell,
                                    const Ranges& cells, std::span<const std::byte> bytes) const {
  constexpr Index max_gap_bytes = 4096, max_buffer_bytes = 1 << 20;
  const auto get_offset = [&](Index cell) {
    return array_offset + (cell - cells_.begin) * bytes_per_cell;
  };
  std::vector<std::byte> buffer;
  for (auto first = cells.begin(); first != cells.end();) {
    // Coalesce nearby ranges into one read-modify-write. That is safe only in a temporary file:
    // otherwise a writer that resumes after suspension could write back stale bytes.
    auto end = first + 1;
    while (access_ == Access::temporary && end != cells.end() && end->begin >= end[-1].end &&
           get_offset(end->begin) - get_offset(end[-1].end) < max_gap_bytes &&
           get_offset(end->end) - get_offset(first->begin) < max_buffer_bytes) {
      ++end;
    }
    if (end == first + 1) {
      file_.write_bytes_at(get_offset(first->begin), bytes.first(first->size() * bytes_per_cell));
      bytes = bytes.subspan(first++->size() * bytes_per_cell);
      continue;
    }
    const std::uint64_t start = get_offset(first->begin);
    buffer.resize(get_offset(end[-1].end) - start);
    file_.read_bytes_at(start, buffer);
    for (; first != end; ++first) {
      const Index size = first->size() * bytes_per_cell;
      std::ranges::copy(bytes.first(size), buffer.data() + (get_offset(first->begin) - start));
      bytes = bytes.subspan(size);
    }
    file_.write_bytes_at(start, buffer);
  }
}

void ResultsFile::write_values(const ResultBatch& batch) const {
  for (std::size_t array_index = 0; array_index < batch.values.size(); ++array_index) {
    if (layout_.arrays[array_index].chunks) {
      write_chunks(array_index, batch.cells, batch.values[array_index]);
    } else {
      write_cell_ranges(layout_.arrays[array_index].offset, widths_[array_index] * sizeof(double),
                        batch.cells, std::as_bytes(std::span(batch.values[array_index])));
    }
  }
}

void ResultsFile::write_chunks(std::size_t array_index, const Ranges& cells,
                               std::span<const double> values) const {
  const ArrayStorage& array = layout_.arrays[array_index];
  Index next_index = 0, range_offset = 0;
  const auto check_gap_is_nan = [&](Index end) {
    if (!std::ranges::all_of(values.subspan(next_index, end - next_index),
                             [](double value) { return std::isnan(value); }))
      throw std::logic_error(std::format("the file has no allocated chunk for a value of {}",
                                         get_study().arrays[array_index].name));
  };
  for (const Range& range : cells) {
    const Range value_range = {range.begin * widths_[array_index],
                               range.end * widths_[array_index]};
    array.chunks->for_each_block(value_range, [&](const ChunkLayout::Block& block) {
      const Index begin = range_offset + block.array_offset - value_range.begin;
      check_gap_is_nan(begin);
      file_.write_bytes_at(array.addresses[block.chunk_index] + block.chunk_offset * sizeof(double),
                           std::as_bytes(values.subspan(begin, block.size)));
      next_index = begin + block.size;
    });
    range_offset += value_range.size();
  }
  check_gap_is_nan(values.size());
}

void ResultsFile::write_status(const ResultBatch& batch) const {
  write_cell_ranges(layout_.status_offset, 1, batch.cells, std::as_bytes(std::span(batch.status)));
}

void ResultsFile::write_log(const Log& log) {
  std::string text = log.serialize();
  text.resize(Log::capacity);
  file_.write_bytes_at(layout_.log_offset, std::as_bytes(std::span(text)));
  fingerprint_ = compute_fingerprint();
}

}  // namespace lexsweep
