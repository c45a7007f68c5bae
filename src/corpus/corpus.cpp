// Parses the corpus formats: a table, utterance-scene blocks, a list of trials, and Fazly's
// labelled lines. Any text with an even number of lines can parse as blocks, so format detection
// requires a positive indicator and throws InputError without one.
#include "corpus/corpus.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <functional>
#include <ranges>

#include "corpus/situation_table.hpp"
#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep::word_learning {
namespace {

constexpr const char* format_hint =
    "Set corpus_format to 'trials' if each line is one trial, or to 'blocks' if each utterance has "
    "its scene on the next line";

// A comment-stripped line or a table cell, with its 1-based line number.
struct SourceText {
  std::size_t line = 0;
  std::string_view text;
};
// Consecutive lines, delimited by blank lines.
using Block = std::vector<SourceText>;

std::vector<Block> split_blocks(std::string_view file, std::string_view contents) {
  std::vector<Block> blocks;
  std::size_t line_number = 0;
  bool is_in_block = false;
  for (const std::string_view line : read_lines(file, contents)) {
    ++line_number;
    is_in_block = is_in_block && !trim(line).empty();
    if (strip_comment(line).empty()) continue;
    if (!std::exchange(is_in_block, true)) blocks.emplace_back();
    blocks.back().push_back({line_number, strip_comment(line)});
  }
  return blocks;
}

// Parses `name` as a 1-based column number. Returns 0 if it is not a positive integer.
std::size_t parse_column_number(std::string_view name) {
  std::size_t number = 0;
  return std::from_chars(name.begin(), name.end(), number).ptr == name.end() ? number : 0;
}

// Returns false only if `cell` is a single token that occurs in no row after the first, which
// suggests a column name.
bool is_recurring_token(const Table& table, const std::string& cell) {
  const Tokens tokens = split_tokens(cell, false);
  return tokens.size() != 1 ||
         std::any_of(table.rows.begin() + 1, table.rows.end(), [&](const Table::Row& row) {
           return std::ranges::any_of(row.cells, [&](const std::string& other_cell) {
             return std::ranges::contains(split_tokens(other_cell, false), tokens.front());
           });
         });
}

// Returns true if `get_text` maps `items` to consecutive integers that start at `expected_number`.
bool is_consecutive_sequence(std::size_t expected_number, const auto& items, auto get_text) {
  return std::ranges::all_of(
      items, [&](const auto& item) { return get_text(item) == std::to_string(expected_number++); });
}

// Returns true if the first row contains numbered column names, such as V1, V2 or item_1, item_2.
bool is_numbered_header(const Table& table) {
  const std::vector<std::string>& cells = table.rows.front().cells;
  const std::string prefix = cells.front().substr(0, cells.front().size() - 1);
  std::size_t number = 0;
  return !prefix.empty() && parse_column_number(prefix) == 0 && table.rows.size() > 1 &&
         std::ranges::all_of(cells, [&](const std::string& cell) {
           return cell == prefix + std::to_string(++number) && !is_recurring_token(table, cell);
         });
}

class CorpusReader {
 public:
  CorpusReader(std::string_view file, std::string_view contents, const ReadOptions& options)
      : file_(file), contents_(contents), options_(options) {}

  Corpus parse_corpus() && {
    const bool is_automatic = options_.format == CorpusFormat::automatic;
    if (options_.format == CorpusFormat::trials) {
      read_trials();
    } else if (options_.format == CorpusFormat::table ||
               (is_automatic && has_table_extension(file_))) {
      read_rows();
    } else if (const std::vector<Block> blocks = split_blocks(file_, contents_);
               !is_automatic || blocks.empty()) {
      read_blocks(blocks);
    } else {
      read_detected_format(blocks);
    }
    if (corpus_.situations.size() == 0) throw_line_error(file_, 1, "the corpus has no situations");
    if (corpus_.words.size() == 0) throw_line_error(file_, 1, "every utterance is empty");
    if (corpus_.objects.size() == 0) throw_line_error(file_, 1, "every scene is empty");
    check_separators(file_, corpus_);
    return std::move(corpus_);
  }

 private:
  void add_situation(SourceText utterance, SourceText scene) {
    const auto parse_with_location = [&](SourceText source, auto parse_text) {
      try {
        return parse_text(source.text, options_.keep_case);
      } catch (const InputError& error) {
        throw_line_error(file_, source.line, error.what());
      }
    };
    corpus_.padding_count += count_padding(utterance.text) + count_padding(scene.text);
    const std::vector<Id> words =
        corpus_.words.add_names(parse_with_location(utterance, parse_utterance));
    corpus_.situations.add_situation(
        {words, corpus_.objects.add_names(parse_with_location(scene, parse_scene))});
  }

  bool has_numbered_columns() const {
    return parse_column_number(options_.utterance_column) > 0 &&
           parse_column_number(options_.scene_column) > 0;
  }

  void read_rows() {
    if (has_numbered_columns()) return read_numbered_columns();
    const Table table = read_situation_table(
        file_, contents_, options_,
        std::format(
            "the columns '{}' and '{}'. Set utterance_column and scene_column to its column names, "
            "or to numbers from 1 if it has no header. If each line is one trial, set "
            "corpus_format to 'trials'",
            options_.utterance_column, options_.scene_column));
    corpus_.unused_columns =
        table.list_other_columns({options_.utterance_column, options_.scene_column});
    const std::size_t utterance_index = table.get_column_index(file_, options_.utterance_column);
    const std::size_t scene_index = table.get_column_index(file_, options_.scene_column);
    for (const Table::Row& row : table.rows)
      add_situation({row.line, row.cells[utterance_index]}, {row.line, row.cells[scene_index]});
  }

  void read_numbered_columns() {
    const Table table = read_headerless_table(file_, contents_, 0);
    const std::size_t utterance_index = parse_column_number(options_.utterance_column) - 1;
    const std::size_t scene_index = parse_column_number(options_.scene_column) - 1;
    for (const Table::Row& row : table.rows) {
      if (row.cells.size() <= std::max(utterance_index, scene_index) ||
          row.cells.size() != table.rows.front().cells.size()) {
        throw_line_error(
            file_, row.line,
            std::format(
                "this row has {} cells; all rows must have the same cell count, at least {}",
                row.cells.size(), std::max(utterance_index, scene_index) + 1));
      }
      if (&row == table.rows.data() && table.rows.size() > 2 &&
          !is_recurring_token(table, row.cells[utterance_index]) &&
          !is_recurring_token(table, row.cells[scene_index])) {
        throw_line_error(
            file_, row.line,
            "this looks like a header; set utterance_column and scene_column to its names, not "
            "to numbers");
      }
      add_situation({row.line, row.cells[utterance_index]}, {row.line, row.cells[scene_index]});
    }
  }

  // Parses one trial per line. Each item is both a word and an object of the same name.
  void read_trials() {
    const Table table = read_headerless_table(file_, contents_, 0);
    if (table.rows.empty()) return;
    const std::vector<std::string>& first_cells = table.rows.front().cells;
    // R and pandas write an empty header cell for the row-name column, or omit that cell.
    const bool has_header = first_cells.front().empty() || is_numbered_header(table);
    const bool has_row_names =
        has_header ? table.rows.size() > 1 && (first_cells.front().empty() ||
                                               table.rows[1].cells.size() == first_cells.size() + 1)
                   : contents_.starts_with('"') && table.rows.size() > 2 &&
                         is_consecutive_sequence(1, table.rows, [](const Table::Row& row) {
                           return row.cells.front();
                         });
    if (table.separator != ' ' && first_cells.size() > 1 &&
        is_consecutive_sequence(0, first_cells, std::identity())) {
      throw_line_error(
          file_, table.rows.front().line,
          "this could be a trial, or the column numbers that pandas writes. If it is a trial, "
          "list its items in another order; if not, start the line with #");
    }
    const auto has_only_numbers = [](const Table::Row& row) {
      return std::ranges::all_of(row.cells, [](const std::string& cell) {
        return is_numeric_text(cell) || is_missing_name(cell);
      });
    };
    const auto has_digit = [](const std::string& cell) {
      return cell.find_first_of("0123456789") != std::string::npos;
    };
    const auto remaining_rows = std::span(table.rows).subspan(1);
    if (!has_header && table.rows.size() > 2 &&
        ((!has_only_numbers(table.rows.front()) &&
          std::ranges::all_of(remaining_rows, has_only_numbers)) ||
         (std::ranges::none_of(first_cells, has_digit) &&
          std::ranges::all_of(remaining_rows, [&](const Table::Row& row) {
            return has_digit(row.cells.front());
          })))) {
      throw_line_error(
          file_, table.rows.front().line,
          "this looks like a header or a title, which a list of trials cannot have; start the "
          "line with #");
    }
    for (const Table::Row& row : std::span(table.rows).subspan(has_header ? 1 : 0)) {
      std::string items;
      for (const std::string& cell : std::span(row.cells).subspan(has_row_names ? 1 : 0)) {
        if (!is_missing_name(cell)) items += normalize_exponent(cell) + ' ';
      }
      add_situation({row.line, strip_comment(items)}, {row.line, strip_comment(items)});
    }
  }

  // Parses each block as alternating utterance and scene lines, so it may contain several
  // situations.
  void read_blocks(const std::vector<Block>& blocks) {
    for (const Block& block : blocks) {
      if (block.size() % 2 != 0) {
        throw_line_error(
            file_, block.front().line,
            std::format(
                "this block has {} line{}, but each utterance must be followed by a scene line; "
                "write -- for an empty scene. If each line is one trial, set corpus_format "
                "to 'trials'",
                block.size(), block.size() == 1 ? "" : "s"));
      }
      for (std::size_t index = 0; index < block.size(); index += 2)
        add_situation(block[index], block[index + 1]);
    }
  }

  // Parses the input format of Fazly, Alishahi and Stevenson's learner. Skips record separators
  // such as 1-----.
  void read_labelled_lines(const Block& lines) {
    for (auto line = lines.begin(); line != lines.end(); ++line) {
      if (line->text.ends_with("---")) continue;
      const auto scene = line + 1;
      if (!line->text.starts_with(utterance_prefix) || scene == lines.end() ||
          !scene->text.starts_with(scene_prefix)) {
        throw_line_error(
            file_, line->line,
            "in Fazly's format, each SENTENCE: line must be followed by a SEM_REP: line");
      }
      add_situation({line->line, line->text.substr(utterance_prefix.size())},
                    {scene->line, scene->text.substr(scene_prefix.size())});
      ++line;
    }
  }

  // Detects the format from the contents of `blocks`, which must not be empty, and parses the
  // corpus.
  void read_detected_format(const std::vector<Block>& blocks) {
    Block lines;
    for (const Block& block : blocks) lines.insert(lines.end(), block.begin(), block.end());
    const auto has_line_prefix = [&](std::string_view prefix) {
      return std::ranges::any_of(lines,
                                 [&](SourceText line) { return line.text.starts_with(prefix); });
    };
    if (has_line_prefix("@Begin") || has_line_prefix("*MOT:") || has_line_prefix("*CHI:")) {
      throw_line_error(file_, lines.front().line,
                       "this is a CHAT transcript, which has no scenes; convert it to a table "
                       "with the columns 'utterance' and 'scene'");
    }
    if (has_line_prefix(utterance_prefix)) return read_labelled_lines(lines);
    const auto is_header = [&](SourceText line) {
      const std::string text = fold_case(line.text);
      return (text.contains(fold_case(options_.utterance_column)) &&
              text.contains(fold_case(options_.scene_column))) ||
             (line.text.find_first_of("\t,;") != std::string_view::npos &&
              (text.contains("word1") || text.contains("word_1")));
    };
    constexpr std::size_t max_title_line_count = 3;
    if (has_numbered_columns() ||
        std::ranges::any_of(lines | std::views::take(max_title_line_count + 1), is_header))
      return read_rows();
    const auto two_line_block_count = std::ranges::count(blocks, 2U, &Block::size);
    const bool has_blank_separators =
        two_line_block_count >= 2 &&
        4 * static_cast<std::size_t>(two_line_block_count) >= lines.size();
    if (!has_blank_separators && lines.size() % 2 == 0 && !has_uppercase_scenes(lines)) {
      throw_line_error(file_, lines.front().line,
                       std::format("cannot detect the corpus format. {}", format_hint));
    }
    read_blocks(blocks);
  }

  // Returns true if `lines` follows the convention of lowercase utterances and uppercase scenes.
  static bool has_uppercase_scenes(const Block& lines) {
    const auto has_lowercase = [](SourceText line) {
      return std::ranges::any_of(line.text, [](char c) { return c >= 'a' && c <= 'z'; });
    };
    for (std::size_t index = 0; index < lines.size(); ++index) {
      if (lines[index].text != "--" && has_lowercase(lines[index]) != (index % 2 == 0))
        return false;
    }
    return true;
  }

  static constexpr std::string_view utterance_prefix = "SENTENCE:", scene_prefix = "SEM_REP:";
  std::string_view file_, contents_;
  ReadOptions options_;
  Corpus corpus_;
};

}  // namespace

bool has_table_extension(std::string_view file) {
  const std::string extension = fold_case(file.substr(std::min(file.rfind('.'), file.size())));
  return extension == ".csv" || extension == ".tsv";
}

Corpus read_corpus(std::string_view file, std::string_view contents, const ReadOptions& options) {
  return CorpusReader(file, contents, options).parse_corpus();
}

}  // namespace lexsweep::word_learning
