// Detects the header, title lines and endpoint columns of an edge list. The header is optional and
// any two tokens are a valid edge, so a line is classified as a header or title only if a heuristic
// matches, and never if its names occur as agents in other lines. Each skipped line is reported in
// `diagnostics`.
#include "models/language_game/edge_table.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "lexsweep/text.hpp"
#include "models/language_game/network.hpp"

namespace lexsweep::language_game {
namespace {

using Row = Table::Row;

constexpr const char* conversion_hint =
    "Load it with NetworkX or igraph, and save it with networkx.to_pandas_edgelist(G).to_csv(FILE) "
    "or write.csv(as_edgelist(g), FILE)";

[[noreturn]] void throw_unsupported_format(std::string_view file, std::size_t line,
                                           std::string_view format) {
  throw_line_error(file, line,
                   std::format("this is {}, not an edge list. {}", format, conversion_hint));
}

// Throws InputError if `line` starts with the signature of another graph format.
void check_format(std::string_view file, std::string_view line, std::size_t line_number) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 17> formats = {
      {{"%%matrixmarket", "a Matrix Market file"},
       {"*vertices", "a Pajek file"},
       {"*network", "a Pajek file"},
       {"<?xml", "a GraphML or GEXF file"},
       {"<graphml", "a GraphML file"},
       {"<gexf", "a GEXF file"},
       {"graph [", "a GML file"},
       {"creator \"", "a GML file"},
       {"/* created by igraph", "a Graphviz file"},
       {"graph {", "a Graphviz file"},
       {"digraph ", "a Graphviz file"},
       {"strict graph", "a Graphviz file"},
       {"strict digraph", "a Graphviz file"},
       {"nodedef>", "a GDF file"},
       {"dl n", "a UCINET DL file"},
       {"{", "a JSON file"},
       {"[{", "a JSON file"}}};
  const std::string folded_line = fold_case(trim(line));
  for (const auto& [prefix, format] : formats) {
    if (folded_line.starts_with(prefix)) throw_unsupported_format(file, line_number, format);
  }
}

// Returns true if `lines` are in LGL format, where "# NAME" is followed by one line per neighbour,
// with an optional weight.
bool is_lgl(std::span<const std::string_view> lines) {
  if (lines.empty() || !lines.front().starts_with("# ")) return false;
  std::unordered_set<std::string_view> head_nodes, neighbours;
  for (const std::string_view line : lines) {
    const std::vector<std::string_view> tokens = split_words(line);
    if (tokens.empty()) continue;
    if (tokens.size() > 2 || line.find_first_of(",;\t|") != std::string_view::npos) return false;
    if (tokens.front() == "#") {
      head_nodes.insert(tokens.back());
    } else if (tokens.size() == 1 || is_numeric_text(tokens[1])) {
      neighbours.insert(tokens.front());
    } else {
      return false;
    }
  }
  return head_nodes.size() > 1 && std::ranges::any_of(head_nodes, [&](std::string_view head) {
           return neighbours.contains(head);
         });
}

// Placeholders for commas and spaces inside parentheses, so that splitting does not divide a tuple.
constexpr char tuple_comma = '\x01', tuple_space = '\x02';

void escape_tuples(std::string& line) {
  if (std::ranges::count(line, '(') != std::ranges::count(line, ')')) return;
  int depth = 0;
  for (char& character : line) {
    depth += character == '(' ? 1 : character == ')' ? -1 : 0;
    if (depth > 0 && (character == ',' || character == ' '))
      character = character == ',' ? tuple_comma : tuple_space;
  }
}

std::string unescape_tuples(std::string name) {
  std::ranges::replace(name, tuple_comma, ',');
  std::ranges::replace(name, tuple_space, ' ');
  return name;
}

std::string quote_row(const Row& row) {
  return unescape_tuples(std::format("'{:.100}'", join(row.cells, " ")));
}

using ColumnPair = std::pair<std::size_t, std::size_t>;

// Returns `name` without a trailing number or the final letter of "_a" or "_b": "person" for
// "person1", and "person_" for "person_b". Returns "" if it has no such suffix.
std::string get_stem(const std::string& name) {
  if (name.ends_with("_a") || name.ends_with("_b")) return name.substr(0, name.size() - 1);
  const std::size_t size = name.find_last_not_of("0123456789") + 1;
  return size < name.size() && !is_numeric_text(name) ? name.substr(0, size) : "";
}

// Returns the columns of a conventional pair such as source and target. `names` are case-folded.
std::optional<ColumnPair> find_named_endpoints(const std::vector<std::string>& names) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> pairs = {
      {{"source", "target"},
       {"from", "to"},
       {"src", "dst"},
       {"fromnodeid", "tonodeid"},
       {"ego", "alter"},
       {"sender", "receiver"}}};
  for (const auto& [first, second] : pairs) {
    const auto source = std::ranges::find(names, first), target = std::ranges::find(names, second);
    if (source != names.end() && target != names.end())
      return ColumnPair(source - names.begin(), target - names.begin());
  }
  return std::nullopt;
}

// Returns the first two adjacent columns with names such as v1 and v2.
std::optional<ColumnPair> find_numbered_endpoints(const std::vector<std::string>& names) {
  for (std::size_t column = 0; column + 1 < names.size(); ++column) {
    const std::string stem = get_stem(names[column]);
    if (!stem.empty() && ((names[column] == stem + '1' && names[column + 1] == stem + '2') ||
                          (names[column] == stem + 'a' && names[column + 1] == stem + 'b')))
      return ColumnPair(column, column + 1);
  }
  return std::nullopt;
}

// Headers of columns that contain edge attributes or row labels.
constexpr std::array value_column_names = {"",      "weight", "time", "timestamp", "date",
                                           "count", "value",  "type", "label"};

// Returns the columns that are not in `value_column_names`, if there are exactly two. In a
// two-column table, returns both.
std::optional<ColumnPair> find_non_value_columns(const std::vector<std::string>& names) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (names.size() == 2 || !std::ranges::contains(value_column_names, names[column]))
      columns.push_back(column);
  }
  return columns.size() == 2 ? std::optional(ColumnPair(columns[0], columns[1])) : std::nullopt;
}

bool is_zero(std::string_view cell) {
  return is_numeric_text(cell) &&
         cell.substr(0, cell.find_first_of("eE")).find_first_of("123456789") ==
             std::string_view::npos;
}

// Returns true if `row` equals `header`, ignoring case.
bool is_header_copy(const Row& row, const Row& header) {
  // The size of the last cell is a fast check. The first cell may contain a byte-order mark.
  return row.cells.size() == header.cells.size() &&
         row.cells.back().size() == header.cells.back().size() &&
         std::ranges::equal(row.cells, header.cells, {}, fold_case, fold_case);
}

// Returns true if the columns of `rows` from `first_column` form a square numeric matrix of at
// least 3 rows. Up to `max_edge_width` rows, the diagonal must also be zero.
bool is_matrix(std::span<const Row> rows, std::size_t first_column) {
  constexpr std::size_t max_edge_width = 6;
  return rows.size() > 2 &&
         std::ranges::all_of(std::views::enumerate(rows), [&](const auto& entry) {
           const auto& [index, row] = entry;
           return row.cells.size() == first_column + rows.size() &&
                  std::ranges::all_of(row.cells | std::views::drop(first_column),
                                      is_numeric_text) &&
                  (rows.size() > max_edge_width || is_zero(row.cells[first_column + index]));
         });
}

// Returns true if the first column of `rows` contains consecutive integers from 0 or 1.
bool has_row_numbers(std::span<const Row> rows) {
  std::size_t number = rows.front().cells.front() == "0" ? 0 : 1;
  return std::ranges::all_of(
      rows, [&](const Row& row) { return row.cells.front() == std::to_string(number++); });
}

// Returns true if every name occurs equally often in the first two columns of `rows`.
bool is_regular_graph(std::span<const Row> rows) {
  std::unordered_map<std::string_view, std::size_t> degrees;
  for (const Row& row : rows) {
    for (const std::string& name : row.cells | std::views::take(2)) ++degrees[name];
  }
  const auto [min_degree, max_degree] = std::ranges::minmax(degrees | std::views::values);
  return min_degree == max_degree;
}

// Erases the empty cells that tabs for indentation or alignment produce. They are present if every
// row has the same number of non-empty cells.
void erase_alignment_cells(std::span<Row> rows) {
  const auto count_values = [](const Row& row) {
    return std::ranges::count_if(row.cells, std::not_fn(&std::string::empty));
  };
  if (std::ranges::adjacent_find(rows, std::not_equal_to(), count_values) != rows.end()) return;
  for (Row& row : rows) std::erase(row.cells, "");
}

class EdgeTableReader {
 public:
  explicit EdgeTableReader(std::string_view file) : file_(file) {}

  EdgeTable parse_table(std::string_view contents) && {
    split_into_rows(contents);
    if (rows_.empty() || std::ssize(rows_) > max_edges)
      throw_line_error(file_, 1, std::format("an edge list must have 1 to {} edges", max_edges));
    for (const std::size_t first_row : {0, 1}) {
      const auto body = std::span(rows_).subspan(first_row);
      if (is_matrix(body, 0) || is_matrix(body, 1))
        throw_unsupported_format(file_, rows_.front().line, "an adjacency matrix");
    }
    if (!consume_header()) check_headerless_rows();
    for (Row& row : rows_) {
      if (row.cells.size() < 2 || std::ranges::any_of(row.cells, is_missing_name))
        throw_line_error(
            file_, row.line,
            std::format("{} has no neighbour; an edge is two agents on one line", quote_row(row)));
      for (std::string& cell : row.cells) cell = unescape_tuples(std::move(cell));
    }
    if (has_unused_values_)
      table_.diagnostics.emplace_back("The edges' weights and other values are not used");
    table_.rows = std::move(rows_);
    return std::move(table_);
  }

 private:
  // Strips the trailing comment and attribute dict from `line`, and escapes non-separator commas.
  void normalize_line(std::string& line) {
    if (const std::size_t comment_index = line.find(" # ");
        comment_index < line.find_first_of(",;\t|"))
      line.erase(comment_index);
    // NetworkX appends the edge attributes as a Python dict.
    if (const std::size_t brace_index = line.find('{');
        brace_index != std::string::npos && line.contains('}')) {
      has_attributes_ = true;
      has_unused_values_ |= line[brace_index + 1] != '}';
      line.erase(brace_index > 0 && line[brace_index - 1] == '"' ? brace_index - 1 : brace_index);
    }
    escape_tuples(line);
    // The comma in "1 2 0,5" is a decimal separator.
    if (const std::size_t comma_index = line.find(',');
        comma_index != std::string::npos && line.find(' ') < comma_index) {
      const std::vector<std::string_view> tokens = split_words(line);
      if (tokens.size() == 3 && tokens[2].data() < &line[comma_index] &&
          is_numeric_text(tokens[2]) && std::ranges::count(line, ',') == 1)
        line[comma_index] = '.';
    }
  }

  void split_into_rows(std::string_view contents) {
    std::string text;
    std::size_t comment_count = 0;
    bool has_data = false;
    const std::vector<std::string_view> lines = read_lines(file_, contents);
    if (is_lgl(lines)) throw_unsupported_format(file_, 1, "an LGL file");
    for (const auto& [index, raw_line] : std::views::enumerate(lines)) {
      std::string line(raw_line);
      if (!has_data) check_format(file_, line, index + 1);
      if (trim(line).starts_with('#') || trim(line).starts_with('%')) {
        if (index == 0) {
          table_.is_bipartite = line.starts_with("% bip");
          is_konect_ =
              table_.is_bipartite || line.starts_with("% sym") || line.starts_with("% asym");
        }
        ++comment_count;
        line.clear();
      }
      if (!has_data) can_be_from_pandas_ = comment_count == 0 && line.find_first_of(",;|\t ") > 0;
      has_data |= !trim(line).empty();
      if (std::cmp_less(index, max_title_lines) && line.starts_with('"'))
        quoted_lines_.insert(index + 1);
      normalize_line(line);
      text.append(line).push_back('\n');
    }
    add_count_diagnostic(table_.diagnostics, "Comment lines that were skipped", comment_count);
    Table table = read_headerless_table(file_, text, 0);
    separator_ = table.separator;
    rows_ = std::move(table.rows);
    for (Row& row : rows_) {
      while (row.cells.size() > 1 && row.cells.back().empty()) row.cells.pop_back();
    }
  }

  // Returns true if `name` occurs in a row other than rows_[`index`] and its duplicates. Earlier
  // rows are considered only if they have the same cell count.
  bool is_name_repeated(const std::string& name, std::size_t index) const {
    const std::string key = make_agent_key(name);
    const bool is_number = is_numeric_text(name);
    return std::ranges::any_of(rows_, [&](const Row& row) {
      // Compare sizes first, because case-folding every cell of a large file is slow.
      const auto has_same_key = [&](const std::string& cell) {
        return (is_number || cell.size() == name.size()) && make_agent_key(cell) == key;
      };
      return (row.line > rows_[index].line || row.cells.size() == rows_[index].cells.size()) &&
             std::ranges::any_of(row.cells, has_same_key) && !is_header_copy(row, rows_[index]);
    });
  }

  // Returns true if `column` is numeric in all rows from index `first`, ignoring copies of
  // `header`.
  bool is_numeric_column(std::size_t column, std::size_t first, const Row& header) const {
    return first < rows_.size() &&
           std::ranges::all_of(
               rows_ | std::views::drop(first),
               [&](const Row& row) {
                 return (column < row.cells.size() && is_numeric_text(row.cells[column])) ||
                        is_header_copy(row, header);
               });
  }

  // Returns true if each row after `index` has one extra, unique first cell. R's write.table writes
  // row names without a header cell.
  bool has_unlabelled_row_names(std::size_t index) const {
    const auto data_rows = std::span(rows_).subspan(index + 1);
    std::unordered_set<std::string_view> names;
    return std::ranges::all_of(data_rows, [&](const Row& row) {
      return row.cells.size() == rows_[index].cells.size() + 1 &&
             names.insert(row.cells.front()).second;
    });
  }

  // Returns true if the first column also contains agents, as under the header
  // "id,friend1,friend2". The test is whether its last value occurs as an endpoint; a last row
  // number would exceed the agent count.
  bool has_agents_in_first_column(std::size_t index, ColumnPair endpoints) const {
    return endpoints.first > 0 &&
           !std::ranges::contains(value_column_names, fold_case(rows_[index].cells.front())) &&
           std::ranges::any_of(rows_ | std::views::drop(index + 1), [&](const Row& row) {
             return std::ranges::contains(
                 row.cells | std::views::drop(endpoints.first) | std::views::take(2),
                 rows_.back().cells.front());
           });
  }

  // Returns the endpoint columns if rows_[`index`] is a header, and std::nullopt otherwise. Throws
  // InputError for a header whose endpoint columns are ambiguous.
  std::optional<ColumnPair> find_endpoint_columns(std::size_t index, bool has_row_names) const {
    const Row& header = rows_[index];
    const std::size_t width = header.cells.size(), next_width = rows_[index + 1].cells.size();
    if (width < 2 || (!has_row_names && separator_ == ' ' && width != next_width))
      return std::nullopt;
    const std::vector names(std::from_range, header.cells | std::views::transform(fold_case));
    const bool has_index_column = names.front().empty() && !rows_[index + 1].cells.front().empty();
    std::optional<ColumnPair> endpoints = find_named_endpoints(names);
    if (const auto numbered_endpoints = endpoints ? std::nullopt : find_numbered_endpoints(names)) {
      const std::string stem = get_stem(names[numbered_endpoints->first]);
      if (std::ranges::none_of(
              rows_[index + 1].cells,
              [&](const std::string& cell) { return get_stem(fold_case(cell)) == stem; }) &&
          !has_agents_in_first_column(index, *numbered_endpoints))
        endpoints = numbered_endpoints;
    }
    const auto is_text_above_numbers = [&](std::size_t column) {
      return is_numeric_column(column, index + 1, header);
    };
    const bool is_likely_header =
        has_index_column || (has_row_names && quoted_lines_.contains(header.line)) ||
        (std::ranges::none_of(header.cells, is_numeric_text) &&
         (width == next_width ||
          (has_row_names && has_row_numbers(std::span(rows_).subspan(index + 1)))) &&
         std::ranges::any_of(std::views::iota(0UZ, width), is_text_above_numbers));
    if (!endpoints && is_likely_header) {
      endpoints = find_non_value_columns(names);
      // pandas labels unnamed columns 0, 1, and so on.
      if (!endpoints && has_index_column && width > 2 && names[1] == "0") endpoints = {1, 2};
      if (!endpoints && (separator_ != ' ' || has_row_names))
        throw_line_error(
            file_, header.line,
            "this header does not specify which two columns are the agents; name them source and "
            "target");
    }
    if (!endpoints || has_index_column) return endpoints;
    return is_name_repeated(header.cells[endpoints->first], index) ||
                   is_name_repeated(header.cells[endpoints->second], index)
               ? std::nullopt
               : endpoints;
  }

  // Searches the first `max_title_lines` rows for a header. If there is one, removes it, reduces
  // each later row to its two endpoints, and returns true.
  bool consume_header() {
    for (std::size_t index = 0; index + 1 < std::min(rows_.size(), max_title_lines); ++index) {
      const bool has_row_names =
          has_unlabelled_row_names(index) && (quoted_lines_.contains(rows_[index].line) ||
                                              has_row_numbers(std::span(rows_).subspan(index + 1)));
      const std::optional<ColumnPair> endpoints = find_endpoint_columns(index, has_row_names);
      if (!endpoints) continue;
      const auto is_edge = [&](std::size_t earlier_index) {
        const std::vector<std::string>& cells = rows_[earlier_index].cells;
        return cells.size() == rows_[index].cells.size() &&
               is_name_repeated(cells[endpoints->first], earlier_index) &&
               is_name_repeated(cells[endpoints->second], earlier_index);
      };
      if (std::ranges::any_of(std::views::iota(0UZ, index), is_edge)) {
        if (!get_stem(rows_[index].cells[endpoints->first]).empty())
          return false;  // the row is an edge between agents such as x1 and x2
        throw_line_error(
            file_, rows_[index].line,
            "this looks like a header, but there are edges above it; move it to the top");
      }
      skip_titles(index);
      select_columns(*endpoints, has_row_names);
      return true;
    }
    return false;
  }

  void skip_titles(std::size_t title_count) {
    for (const Row& row : std::span(rows_).first(title_count))
      table_.diagnostics.push_back(
          std::format("Line {} was skipped as a title: {}", row.line, quote_row(row)));
    rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(title_count));
  }

  // Removes the header, which must be the first row, and the rows of weight 0. Reduces the other
  // rows to the columns `endpoints`.
  void select_columns(ColumnPair endpoints, bool has_row_names) {
    const Row header = rows_.front();
    std::erase_if(rows_, [&](const Row& row) { return is_header_copy(row, header); });
    const std::size_t weight_column =
        std::ranges::find(header.cells, "weight", fold_case) - header.cells.begin();
    std::vector<std::string> unused_columns;
    for (std::size_t column = 0; column < header.cells.size(); ++column) {
      if (column != endpoints.first && column != endpoints.second && column != weight_column &&
          !header.cells[column].empty())
        unused_columns.push_back(unescape_tuples(header.cells[column]));
    }
    table_.diagnostics.push_back(std::format("Line {} was read as the header", header.line));
    if (!unused_columns.empty())
      table_.diagnostics.push_back(
          std::format("Columns that are not used: {}", join(unused_columns, ", ")));
    has_unused_values_ |= weight_column < header.cells.size();
    for (Row& row : rows_) {
      if (has_row_names) row.cells.erase(row.cells.begin());
      if (row.cells.size() > header.cells.size()) throw_too_many_cells(row);
      row.cells.resize(header.cells.size());
    }
    add_count_diagnostic(table_.diagnostics, "Rows with a weight of 0, which were skipped",
                         std::erase_if(rows_, [&](const Row& row) {
                           return weight_column < row.cells.size() &&
                                  is_zero(row.cells[weight_column]);
                         }));
    for (Row& row : rows_) row.cells = {row.cells[endpoints.first], row.cells[endpoints.second]};
  }

  [[noreturn]] void throw_too_many_cells(const Row& row) const {
    throw_line_error(
        file_, row.line,
        std::format("this line has {} entries, so it is not clear which are its two agents. If "
                    "names have {}. If it lists "
                    "neighbours, this is an adjacency list. {}",
                    row.cells.size(),
                    separator_ == ' ' ? "spaces, separate the agents with commas"
                                      : "the separator, put them in quotes",
                    conversion_hint));
  }

  // Returns true if the first cells are unique and every other cell equals one of them.
  bool is_adjacency_list() const {
    std::unordered_map<std::string_view, const Row*> head_nodes;
    for (const Row& row : rows_) {
      std::string_view head = row.cells.front();
      if (head.ends_with(':')) head.remove_suffix(1);
      if (!head_nodes.emplace(head, &row).second) return false;
    }
    const bool is_ragged = std::ranges::any_of(
        rows_, [&](const Row& row) { return row.cells.size() != rows_.front().cells.size(); });
    return (is_ragged || rows_.front().cells.size() > 2) &&
           std::ranges::all_of(rows_, [&](const Row& row) {
             return std::ranges::all_of(
                 row.cells | std::views::drop(1), [&](const std::string& cell) {
                   // If all rows have equal length, only symmetry distinguishes neighbours from
                   // integer weights.
                   return head_nodes.contains(cell) &&
                          (is_ragged ||
                           (cell != row.cells.front() &&
                            std::ranges::contains(head_nodes[cell]->cells | std::views::drop(1),
                                                  row.cells.front())));
                 });
           });
  }

  // Returns the number of leading title rows: text rows before numeric agent names, or single-cell
  // rows whose text is not an agent name.
  std::size_t count_titles() const {
    std::size_t count = 0;
    const std::size_t width = rows_.back().cells.size();
    const auto is_title = [&](const Row& row) {
      if (is_numeric_text(row.cells.front()) || is_name_repeated(row.cells.front(), count))
        return false;
      return row.cells.size() != width || (width > 2 && !is_numeric_text(row.cells[1]));
    };
    while (count + 1 < std::min(rows_.size(), max_title_lines) && is_title(rows_[count])) ++count;
    const auto titles = std::span(rows_).first(count);
    const bool has_numbered_agents = count > 0 && is_numeric_column(0, count, titles.front());
    return has_numbered_agents ||
                   (separator_ != ' ' &&
                    std::ranges::all_of(titles,
                                        [](const Row& row) { return row.cells.size() == 1; }))
               ? count
               : 0;
  }

  // Throws InputError if the first column may contain row numbers or timestamps, which is ambiguous
  // with "source target weight". The second and third columns must share at least 2 values. Row
  // numbers then always throw. Other values throw if the overlap is large, and more overlap is
  // required if those columns are equal in some row.
  void check_first_column_has_agents() const {
    if (rows_.size() < 4 || is_konect_ ||
        std::ranges::any_of(rows_, [](const Row& row) { return row.cells.size() < 3; }))
      return;
    const auto collect_column_names = [&](std::size_t column) {
      return rows_ | std::views::transform([&](const Row& row) {
               return std::string_view(row.cells[column]);
             }) |
             std::ranges::to<std::unordered_set>();
    };
    const auto second_names = collect_column_names(1);
    // Returns the number of distinct names that `column` shares with column 1, and the Jaccard
    // index of the two sets.
    const auto measure_overlap = [&](std::size_t column) {
      const auto names = collect_column_names(column);
      const auto count = static_cast<double>(std::ranges::count_if(
          names, [&](std::string_view name) { return second_names.contains(name); }));
      return std::pair(count,
                       count / (static_cast<double>(names.size() + second_names.size()) - count));
    };
    const auto [shared_count, third_overlap] = measure_overlap(2);
    if (shared_count < 2) return;
    const bool is_numbered = has_row_numbers(rows_);
    const double first_overlap = measure_overlap(0).second;
    const bool has_equal_cells =
        std::ranges::any_of(rows_, [](const Row& row) { return row.cells[1] == row.cells[2]; });
    if (is_numbered || third_overlap > (has_equal_cells ? 2 : 0.8) * first_overlap)
      throw_line_error(
          file_, rows_.front().line,
          std::format("the first column could be agents or {}. Add a header that names the "
                      "agent columns source and target",
                      is_numbered ? "row numbers" : "times"));
  }

  // Resolves a first line of "0,1", which pandas writes as the header of unnamed columns. Throws
  // InputError if it could be either a header or an edge. With a space it is then an edge, and is
  // reported: that is the default output of NetworkX and igraph, but not of pandas.
  void skip_pandas_header() {
    const Row& first = rows_.front();
    if (has_attributes_ || rows_.size() < 2 || first.cells.size() < 2 ||
        !std::ranges::equal(first.cells, std::views::iota(0UZ, first.cells.size()), {}, {},
                            [](std::size_t column) { return std::to_string(column); }))
      return;
    const auto count_matches = [](const Row& row, auto predicate) {
      return std::ranges::count_if(row.cells | std::views::take(2), predicate);
    };
    const auto has_number = [&](const Row& row) { return count_matches(row, is_numeric_text) > 0; };
    const auto is_same_edge = [&](const Row& row) {
      return row.cells.size() > 1 && row.cells[0] != row.cells[1] &&
             count_matches(row, [](auto& cell) { return cell == "0" || cell == "1"; }) == 2;
    };
    const auto edges = std::span(rows_).subspan(1);
    if (std::ranges::none_of(edges, has_number)) {
      table_.diagnostics.push_back(std::format("Line {} was read as the header", first.line));
      rows_.erase(rows_.begin());
    } else if (!is_name_repeated("0", 0) || !is_name_repeated("1", 0)) {
      add_header_hint();  // the interpretations differ in agent count, which `population` checks
    } else if (can_be_from_pandas_ && std::ranges::none_of(edges, is_same_edge) &&
               !is_regular_graph(rows_)) {
      if (separator_ == ' ') return add_header_hint();
      throw_line_error(
          file_, first.line,
          "this could be an edge, or the column numbers that pandas writes. If it is an edge, "
          "insert a header with source and target above it; otherwise replace it with that header");
    }
  }

  void add_header_hint() {
    table_.header_hint =
        std::format("Line {}, {}, was read as an edge. If it is a header, start it with #",
                    rows_.front().line, quote_row(rows_.front()));
    table_.diagnostics.push_back(table_.header_hint);
  }

  void check_headerless_rows() {
    if (separator_ == '\t') erase_alignment_cells(rows_);
    skip_titles(count_titles());
    if (is_adjacency_list())
      throw_unsupported_format(file_, rows_.front().line, "an adjacency list");
    if (has_attributes_ && rows_.size() > 1 && rows_[0].cells.size() == 2 &&
        rows_[1].cells.size() == 1 && is_numeric_text(rows_[0].cells[1]))
      throw_unsupported_format(file_, rows_.front().line, "a multiline adjacency list");
    check_first_column_has_agents();
    skip_pandas_header();
    const std::size_t width = rows_.front().cells.size();
    constexpr std::size_t max_width = 4;  // KONECT's rows end with a weight and a time
    for (Row& row : rows_) {
      if (row.cells.size() < 2) continue;
      const auto values = std::span(row.cells).subspan(2);
      if (!values.empty() && (has_attributes_ || row.cells.size() > max_width ||
                              !std::ranges::all_of(values, is_numeric_text)))
        throw_too_many_cells(row);
      if (row.cells.size() != width && width > 1)
        throw_line_error(
            file_, row.line,
            std::format("the lines differ in length, so this may be an adjacency list. {}",
                        conversion_hint));
      has_unused_values_ |= !values.empty();
      row.cells.resize(2);
    }
    const Row& first = rows_.front();
    const bool is_isolated = std::ranges::none_of(first.cells, [&](const std::string& cell) {
      return is_numeric_text(cell) || is_name_repeated(cell, 0);
    });
    const bool is_text_above_numbers =
        !is_numeric_text(first.cells.front()) && is_numeric_column(0, 1, first);
    if (rows_.size() > 1 && first.cells.size() == 2 && (is_isolated || is_text_above_numbers))
      add_header_hint();
  }

  std::string_view file_;
  std::vector<Row> rows_;
  // Numbers of the initial lines that start with a double quote, as in R's output.
  std::set<std::size_t> quoted_lines_;
  char separator_ = ' ';
  bool can_be_from_pandas_ = false;  // no comment or separator precedes the first cell
  bool is_konect_ = false, has_attributes_ = false, has_unused_values_ = false;
  EdgeTable table_;
};

}  // namespace

EdgeTable read_edge_table(std::string_view file, std::string_view contents) {
  return EdgeTableReader(file).parse_table(contents);
}

std::string make_agent_key(std::string_view name) {
  return normalize_integer_name(trim(fold_case(name)));
}

void add_count_diagnostic(std::vector<std::string>& diagnostics, std::string_view label,
                          std::size_t count) {
  if (count > 0) diagnostics.push_back(std::format("{}: {}", label, count));
}

}  // namespace lexsweep::language_game
