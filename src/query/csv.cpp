#include "query/csv.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/file.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {

void CsvWriter::add_text(std::string_view text) {
  const bool needs_quotes = text.find_first_of(",;\t\"\r\n") != std::string_view::npos ||
                            text.starts_with(' ') || text.ends_with(' ');
  if (needs_quotes) buffer_.push_back('"');
  const std::size_t first_non_space = text.find_first_not_of(' ');
  if (first_non_space != std::string_view::npos &&
      text.find_first_of("=+-@\t\r") == first_non_space) {
    buffer_.push_back('\'');
  }
  for (const char character : text) {
    if (character == '"') buffer_.push_back('"');
    buffer_.push_back(character);
  }
  add_cells(needs_quotes ? "\"," : ",");
}

void CsvWriter::add_number(double number) {
  if (!std::isnan(number)) append_number(buffer_, number);
  buffer_.push_back(',');
}

void CsvWriter::add_integer(std::int64_t number) {
  std::array<char, 24> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), number).ptr;
  buffer_.append(digits.data(), end - digits.data());
  buffer_.push_back(',');
}

void CsvWriter::add_value(const Value& value) {
  if (const auto* string_value = std::get_if<std::string>(&value)) return add_text(*string_value);
  if (const auto* real_value = std::get_if<double>(&value)) return add_number(*real_value);
  add_cells(to_text(value) + ',');
}

void CsvWriter::flush(std::ostream& output) {
  if (!(output << buffer_ << std::flush)) throw_system_error("write", "standard output");
  buffer_.clear();
}

PointColumns::PointColumns(const Space& space, const StringList& reserved_columns) {
  CsvWriter csv;
  for (const Axis& axis : space.axes) {
    const std::vector<Column> coordinates = axis.get_coordinates();
    for (const Column& column : coordinates) {
      csv.add_text(find_name_index(column.name, reserved_columns) ? column.name + "_value"
                                                                  : column.name);
    }
    header_ += axis_headers_.emplace_back(csv.take_buffer());
    empty_cells_.emplace_back(coordinates.size(), ',');
    StringList& rows = cells_.emplace_back();
    for (Index row = 0; row < axis.size(); ++row) {
      for (const Column& column : coordinates) csv.add_value(column.values[row]);
      rows.push_back(csv.take_buffer());
    }
  }
}

std::string PointColumns::format_cells(std::span<const Index> rows) const {
  std::string joined;
  for (std::size_t axis = 0; axis < rows.size(); ++axis) joined += cells_[axis][rows[axis]];
  return joined;
}

LabelColumns::LabelColumns(const Study& study, const std::vector<std::size_t>& measures,
                           const StringList& reserved_columns) {
  CsvWriter csv;
  for (const std::size_t measure : measures) {
    for (const Dimension& dimension : study.arrays[measure].dimensions) {
      if (find_name_index(dimension.name, names_)) continue;
      names_.push_back(dimension.name);
      csv.add_text(dimension.name +
                   (find_name_index(dimension.name, reserved_columns) ? "_value" : ""));
    }
  }
  header_ = csv.take_buffer();
}

std::string LabelColumns::format_cells(const Measure& measure, Index flat_index) const {
  std::vector<const Value*> labels(names_.size());
  for (auto dimension = measure.dimensions.rbegin(); dimension != measure.dimensions.rend();
       flat_index /= dimension++->labels.size()) {
    labels[std::ranges::find(names_, dimension->name) - names_.begin()] =
        &dimension->labels[flat_index % dimension->labels.size()];
  }
  CsvWriter csv;
  for (const Value* label : labels) label != nullptr ? csv.add_value(*label) : csv.add_cells(",");
  return csv.take_buffer();
}

}  // namespace lexsweep
