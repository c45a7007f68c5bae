#include "corpus/situation_table.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <set>

namespace lexsweep::word_learning {
namespace {

constexpr std::array word_stems = {"word", "label", "utterance", "sound", "audio"};
constexpr std::array object_stems = {"object",  "obj", "image",    "img",
                                     "picture", "pic", "referent", "scene"};

// Returns the indices of the columns named as a stem plus a number, such as word1. Uses the first
// entry of `stems` that matches any column.
std::vector<std::size_t> find_numbered_columns(std::span<const std::string> header,
                                               std::span<const char* const> stems) {
  std::vector<std::size_t> columns;
  for (const auto* stem = stems.data(); columns.empty() && stem != stems.data() + stems.size();
       ++stem) {
    for (std::size_t column = 0; column < header.size(); ++column) {
      const std::string& name = header[column];
      const std::size_t stem_size = name.find_last_not_of("0123456789._ ") + 1;
      if (name.substr(0, stem_size) == *stem &&
          name.find_first_of("0123456789") != std::string::npos)
        columns.push_back(column);
    }
  }
  return columns;
}

// Replaces `columns` with a single column `name` that contains their space-separated values.
void join_columns(std::string_view file, Table& table, std::span<const std::size_t> columns,
                  const std::string& name) {
  for (Table::Row& row : table.rows) {
    std::string joined;
    for (const std::size_t column : columns) {
      const std::string& cell = row.cells[column];
      if (split_words(cell).size() > 1)
        throw_line_error(
            file, row.line,
            std::format("'{:.100}' could be one name or several; join the parts of a name with _",
                        cell));
      if (!cell.empty()) joined += (is_missing_name(cell) ? "NA" : cell) + ' ';
    }
    row.cells[columns.front()] = std::move(joined);
  }
  table.header.cells[columns.front()] = name;
  for (const std::size_t column : columns.subspan(1) | std::views::reverse)
    table.erase_column(column);
}

// Returns true if splitting the names at `separator` yields an item that occurs at several
// positions, or also as a complete name. This distinguishes lists from file paths, whose shared
// components have a fixed position.
bool has_joined_lists(const Vocabulary& vocabulary, char separator) {
  std::map<std::string, std::set<std::size_t>> positions;
  for (const std::string& name : vocabulary.get_names()) {
    if (!name.contains(separator)) {
      positions[name].insert(SIZE_MAX);
      continue;
    }
    for (const auto& [position, part] : std::views::enumerate(std::views::split(name, separator))) {
      if (!part.empty()) positions[std::string(std::string_view(part))].insert(position);
    }
  }
  return std::ranges::any_of(positions, [](const auto& entry) { return entry.second.size() > 1; });
}

}  // namespace

Table read_situation_table(std::string_view file, std::string_view contents,
                           const ReadOptions& options, std::string_view header_description) {
  const std::string utterance_column = fold_case(options.utterance_column),
                    scene_column = fold_case(options.scene_column);
  const auto has_column = [](std::span<const std::string> cells, const std::string& name,
                             std::span<const char* const> stems) {
    return std::ranges::contains(cells, name) || !find_numbered_columns(cells, stems).empty();
  };
  Table table =
      read_table(file, contents, header_description, [&](std::span<const std::string> cells) {
        return has_column(cells, utterance_column, word_stems) &&
               has_column(cells, scene_column, object_stems);
      });
  // In a headerless table, a data row with values such as word1 can be mistaken for the header.
  for (const Table::Row& row : std::ranges::contains(table.header.cells, utterance_column)
                                   ? std::span<Table::Row>()
                                   : table.rows) {
    if (!find_numbered_columns(
             std::vector(std::from_range, row.cells | std::views::transform(fold_case)), word_stems)
             .empty() &&
        std::ranges::any_of(row.cells, [&](const std::string& cell) {
          return !cell.empty() && std::ranges::contains(table.header.cells, fold_case(cell));
        }))
      throw_line_error(
          file, table.header.line,
          std::format("this line could be a trial or a header. Insert a header with {} above it",
                      header_description));
  }
  if (!std::ranges::contains(table.header.cells, utterance_column))
    join_columns(file, table, find_numbered_columns(table.header.cells, word_stems),
                 utterance_column);
  if (!std::ranges::contains(table.header.cells, scene_column))
    join_columns(file, table, find_numbered_columns(table.header.cells, object_stems),
                 scene_column);
  return table;
}

void check_separators(std::string_view file, const Corpus& corpus) {
  std::size_t max_word_count = 0, max_object_count = 0;
  for (std::size_t index = 0; index < corpus.situations.size(); ++index) {
    max_word_count = std::max(max_word_count, corpus.situations[index].words.size());
    max_object_count = std::max(max_object_count, corpus.situations[index].objects.size());
  }
  for (const auto& [vocabulary, max_count, kind] :
       {std::tuple(&corpus.words, max_word_count, "words"),
        std::tuple(&corpus.objects, max_object_count, "objects")}) {
    for (const char separator : std::string_view(max_count == 1 ? "|/+&;:," : "")) {
      if (!has_joined_lists(*vocabulary, separator)) continue;
      throw_line_error(
          file, 1,
          std::format("its {0} seem to be separated by '{1}'. Separate them with spaces, or if "
                      "'{1}' is part of their names, replace it with _",
                      kind, separator));
    }
  }
}

}  // namespace lexsweep::word_learning
