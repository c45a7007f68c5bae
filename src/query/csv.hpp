#pragma once

#include <ostream>
#include <span>
#include <string>
#include <utility>

#include "study/measures.hpp"

namespace lexsweep {

// Builds CSV in a buffer, one cell at a time. Every cell ends in a comma, and end_row replaces the
// last comma with a newline, so preformatted cells can be concatenated.
class CsvWriter {
 public:
  // Appends `text`, quoted if necessary, and escaped so that a spreadsheet does not evaluate it as
  // a formula.
  void add_text(std::string_view text);
  // Appends `number`, or an empty cell for NaN.
  void add_number(double number);
  void add_integer(std::int64_t number);
  void add_value(const Value& value);
  // Appends `formatted_cells` verbatim. Each cell in it must end in a comma.
  void add_cells(std::string_view formatted_cells) { buffer_.append(formatted_cells); }
  void end_row() { buffer_[buffer_.size() - 1] = '\n'; }

  std::string take_buffer() { return std::exchange(buffer_, {}); }
  std::size_t size() const { return buffer_.size(); }
  // Writes the buffer to `output`, and clears it. Throws std::system_error if the write fails.
  void flush(std::ostream& output);
  void flush_if_large(std::ostream& output) {
    if (size() >= 1 << 16) flush(output);
  }

 private:
  std::string buffer_;
};

// The CSV columns for the label dimensions of `measures`.
class LabelColumns {
 public:
  // A column whose name is in `reserved_columns` gets the suffix _value.
  LabelColumns(const Study& study, const std::vector<std::size_t>& measures,
               const StringList& reserved_columns = {});

  const std::string& get_header() const { return header_; }
  // Returns the label cells for the value of `measure` at `flat_index`. Dimensions that `measure`
  // lacks get empty cells.
  std::string format_cells(const Measure& measure, Index flat_index) const;

 private:
  StringList names_;
  std::string header_;
};

// The CSV columns that identify a point: one for each axis coordinate.
class PointColumns {
 public:
  // A column whose name is in `reserved_columns` gets the suffix _value.
  explicit PointColumns(const Space& space, const StringList& reserved_columns = {});

  const std::string& get_header() const { return header_; }
  // Returns the cells of the point with the index `rows[axis]` on each axis.
  std::string format_cells(std::span<const Index> rows) const;

  // These return the part for the axis at index `axis`.
  const std::string& get_axis_header(std::size_t axis) const { return axis_headers_[axis]; }
  const std::string& get_axis_cells(std::size_t axis, Index row) const { return cells_[axis][row]; }
  const std::string& get_empty_cells(std::size_t axis) const { return empty_cells_[axis]; }

 private:
  std::string header_;
  StringList axis_headers_, empty_cells_;
  std::vector<StringList> cells_;  // indexed by axis and row
};

}  // namespace lexsweep
