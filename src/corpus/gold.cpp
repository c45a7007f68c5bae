#include <algorithm>
#include <format>
#include <set>

#include "corpus/corpus.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep::word_learning {
namespace {

using NamedLinks = std::set<std::pair<std::string, std::string>>;
using Cells = std::span<const std::string>;

// Accepted header names, in priority order. v1, v2, x1 and x2 are R's default column names.
const std::vector<std::string> word_column_names = {"word", "words", "label", "form",
                                                    "name", "token", "v1",    "x1"};
const std::vector<std::string> object_column_names = {"object",  "objects", "referent", "meaning",
                                                      "concept", "item",    "target",   "image",
                                                      "picture", "v2",      "x2"};

std::optional<std::size_t> find_column(Cells header, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (const auto match = std::ranges::find(header, name); match != header.end())
      return match - header.begin();
  }
  return std::nullopt;
}

// pandas writes an empty name for the index, and 0 and 1 for unnamed columns.
bool is_pandas_default_header(Cells header) {
  return std::ranges::equal(header, std::array{"", "0", "1"});
}

NamedLinks parse_links(std::string_view file, const Table& table, std::size_t word_column,
                       std::size_t object_column, bool keep_case) {
  NamedLinks links;
  for (const Table::Row& row : table.rows) {
    if (row.cells[object_column] == "NA") continue;  // a word without a referent
    const Tokens words = split_tokens(row.cells[word_column], keep_case);
    const Tokens objects = split_tokens(row.cells[object_column], keep_case);
    if (words.size() != 1 || objects.size() != 1) {
      throw_line_error(file, row.line, "a row must contain exactly one word and one object");
    }
    links.emplace(normalize_integer_name(words[0]), normalize_integer_name(objects[0]));
  }
  return links;
}

Gold make_gold(const NamedLinks& links, const Corpus& corpus) {
  std::vector<Link> learnable_links;
  for (const auto& link : links) {
    const auto word = corpus.words.find_id(link.first),
               object = corpus.objects.find_id(link.second);
    if (word && object) learnable_links.push_back({*word, *object});
  }
  return {std::move(learnable_links), links.size()};
}

// Parses `text` as a table with word and object columns, or returns nullopt if it has no header.
// After the first line, a row such as "name item" is data if `corpus` contains one of its cells.
std::optional<Table> find_table_with_header(std::string_view file, const std::string& text,
                                            const Corpus& corpus) {
  const std::size_t start = std::min(text.find_first_not_of('\n'), text.size());
  const std::string_view first_line = std::string_view(text).substr(0, text.find('\n', start));
  const auto is_header = [](Cells cells) {
    return is_pandas_default_header(cells) ||
           (find_column(cells, word_column_names) && find_column(cells, object_column_names));
  };
  if (find_table(file, first_line, is_header)) return find_table(file, text, is_header);
  return find_table(file, text, [&](Cells cells) {
    return is_header(cells) && std::ranges::none_of(cells, [&](const std::string& cell) {
             return corpus.words.find_id(cell) || corpus.objects.find_id(cell);
           });
  });
}

// Removes the default pandas header: "0,1" for a DataFrame without an index, or ",0" for a Series.
// Throws InputError if "0,1" is also a valid link in `corpus`.
void drop_pandas_header(std::string_view file, Table& table, const Corpus& corpus) {
  if (table.rows.empty() || table.separator == ' ') return;
  const Cells first_cells = table.rows.front().cells;
  const bool has_column_numbers = first_cells[0] == "0" && first_cells[1] == "1";
  if (has_column_numbers && corpus.words.find_id("0") && corpus.objects.find_id("1")) {
    throw_line_error(
        file, table.rows.front().line,
        "this could be a link, or the column numbers that pandas writes. If it is a link, "
        "insert the header 'word,object' above it; otherwise replace it with that header");
  }
  if (has_column_numbers || (first_cells[0].empty() && first_cells[1] == "0"))
    table.rows.erase(table.rows.begin());
}

// Throws InputError if `row` could be a title or an unrecognized header: `corpus` does not contain
// its object, or does not contain its non-numeric word and the object is numeric. Any two tokens
// parse as a link, so only `corpus` can disambiguate. A row with equal cells is always a link.
void check_first_row_is_link(std::string_view file, const Table::Row& row, const Corpus& corpus,
                             bool keep_case) {
  if (row.cells[1] == "NA" || fold_case(row.cells[0]) == fold_case(row.cells[1])) return;
  const auto get_name = [&](std::size_t column) {
    return normalize_integer_name(split_tokens(row.cells[column], keep_case).front());
  };
  const bool has_object = corpus.objects.find_id(get_name(1)).has_value();
  if (has_object && (corpus.words.find_id(get_name(0)) || is_numeric_text(row.cells[0]) ||
                     !is_numeric_text(row.cells[1])))
    return;
  throw_line_error(
      file, row.line,
      std::format("the corpus has no {} '{:.100}', so this line could be a title, a header or a "
                  "link. If it is a link, insert the header 'word object' above it; otherwise "
                  "replace it with that header. Use the same separator as the other rows",
                  has_object ? "word" : "object", row.cells[has_object ? 0 : 1]));
}

}  // namespace

Gold::Gold(std::vector<Link> links, std::size_t total_link_count)
    : learnable_links(std::move(links)), link_count(total_link_count) {
  std::ranges::sort(learnable_links);
  for (std::size_t index = 0; index < learnable_links.size(); ++index)
    word_offsets_.resize(learnable_links[index].word + 1, index);
  word_offsets_.push_back(learnable_links.size());
}

Gold read_gold(std::string_view file, std::string_view contents, const Corpus& corpus,
               const ReadOptions& options) {
  std::string text;
  for (const std::string_view line : read_lines(file, contents)) {
    // NumPy writes its header as a comment.
    const bool is_header = text.empty() && line.starts_with("# ") &&
                           split_words(line).size() <= 3 &&
                           find_table_with_header(file, std::string(line), corpus);
    text.append(is_header || has_table_extension(file) ? line : strip_comment(line))
        .push_back('\n');
  }
  Gold gold;
  if (const std::optional<Table> table = find_table_with_header(file, text, corpus)) {
    const Cells header = table->header.cells;
    const std::size_t word_column = find_column(header, word_column_names).value_or(1),
                      object_column = find_column(header, object_column_names).value_or(2);
    gold =
        make_gold(parse_links(file, *table, word_column, object_column, options.keep_case), corpus);
    if (const std::string unused_columns =
            table->list_other_columns({header[word_column], header[object_column]});
        !unused_columns.empty())
      gold.warning = std::format("Columns of {} that are not used: {}", file, unused_columns);
  } else {
    Table headerless_table = read_headerless_table(file, text, 2);
    drop_pandas_header(file, headerless_table, corpus);
    gold = make_gold(parse_links(file, headerless_table, 0, 1, options.keep_case), corpus);
    const std::size_t swapped_match_count =
        make_gold(parse_links(file, headerless_table, 1, 0, options.keep_case), corpus)
            .learnable_links.size();
    if (swapped_match_count > gold.learnable_links.size()) {
      throw_line_error(
          file, 1,
          std::format(
              "the corpus has {} of these links if the object comes first, and {} if the word "
              "does. Specify the order with the header 'object word' or 'word object'",
              swapped_match_count, gold.learnable_links.size()));
    }
    if (!gold.learnable_links.empty())
      check_first_row_is_link(file, headerless_table.rows.front(), corpus, options.keep_case);
  }
  if (gold.link_count == 0) throw_line_error(file, 1, "the gold lexicon has no links");
  if (gold.learnable_links.empty())
    throw_line_error(file, 1, "no link has both its word and its object in the corpus");
  return gold;
}

}  // namespace lexsweep::word_learning
