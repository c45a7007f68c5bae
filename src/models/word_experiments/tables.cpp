#include "models/word_experiments/tables.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <regex>

#include "corpus/situation_table.hpp"
#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep::word_experiments {
namespace {

using word_learning::Tokens;

constexpr std::size_t max_item_count = 100'000, max_object_count = 1000;

// Iterates over the rows of a table, and reads the current row's cells by column name. A missing
// column reads as empty cells.
class RowReader {
 public:
  RowReader(std::string_view file, Table table,
            std::initializer_list<std::string_view> numeric_names)
      : file_(file), table_(std::move(table)) {
    if (table_.rows.empty())
      throw_line_error(file_, table_.header.line, "the table has a header but no data rows");
    std::vector<std::size_t> numeric_columns;
    for (const std::string_view name : numeric_names) {
      if (has_column(name)) numeric_columns.push_back(table_.get_column_index(file_, name));
    }
    normalize_numbers(file_, table_, numeric_columns);
  }

  // Calls `visit` with the line number of each row. Adds the file and line to any InputError.
  void for_each_row(auto visit) {
    for (const Table::Row& row : table_.rows) try {
        row_ = &row;
        visit(row.line);
      } catch (const LineError&) {
        throw;
      } catch (const InputError& error) {
        throw_line_error(file_, row.line, error.what());
      }
  }

  bool has_column(std::string_view column) const {
    return std::ranges::contains(table_.header.cells, column);
  }
  std::string_view get_text(std::string_view column) const {
    return has_column(column) ? trim(row_->cells[table_.get_column_index(file_, column)]) : "";
  }

  std::string get_condition() const {
    if (!has_column("condition")) return "all";
    if (get_text("condition").empty())
      throw InputError("the condition is missing; it is required in every row");
    return std::string(get_text("condition"));
  }

  std::string parse_name(std::string_view column) const {
    const Tokens tokens = word_learning::parse_utterance(get_text(column), false);
    if (tokens.size() != 1)
      throw InputError(
          std::format("the {} must be one name, not '{:.100}'", column, get_text(column)));
    return tokens.front();
  }

  // Parses the cell in `column`, or returns NaN for a missing value. Throws InputError if the value
  // is outside [min_value, max_value], or is fractional and `is_integer` is true.
  double parse_bounded_number(std::string_view column, double min_value, double max_value,
                              bool is_integer) const {
    if (is_missing_value(get_text(column))) return NAN;
    if (is_integer && get_text(column).ends_with(".000"))
      throw InputError(
          std::format("{} is '{}', where '.' could be a decimal point or a thousands separator; "
                      "write a plain integer",
                      column, get_text(column)));
    const double value = parse_number(get_text(column)).value_or(NAN);
    if (value >= min_value && value <= max_value && (!is_integer || value == std::floor(value)))
      return value;
    throw InputError(std::format("{} must be {} from {} to {}, not '{:.100}'", column,
                                 is_integer ? "an integer" : "a number", to_text(min_value),
                                 to_text(max_value), get_text(column)));
  }

  void add_unused_column_warning(std::initializer_list<std::string_view> used_columns,
                                 std::vector<std::string>& warnings) const {
    if (const std::string unused_columns = table_.list_other_columns(used_columns);
        !unused_columns.empty())
      warnings.push_back(std::format("Columns of {} that are not used: {}", file_, unused_columns));
  }

  // Throws InputError with `error_message` if one of the unused `columns` differs between rows that
  // are equal in all `key_columns`. Ignores header suffixes such as "_id".
  void check_is_constant_within(std::initializer_list<std::string_view> columns,
                                std::initializer_list<std::string_view> key_columns,
                                std::string_view error_message) {
    static const std::regex suffix("[ ._-]*(id|no|nr|num|number|index|code)?[ ._]*$");
    for (const std::string& column : table_.header.cells) {
      if (column.size() > 100 ||
          !std::ranges::contains(columns, std::regex_replace(column, suffix, "")))
        continue;
      std::map<std::string, std::string_view> first_values;
      for_each_row([&](std::size_t /*line*/) {
        std::string key;
        for (const std::string_view name : key_columns) key += fold_case(get_text(name)) + '\0';
        if (first_values.emplace(key, get_text(column)).first->second != get_text(column))
          throw InputError(std::format("column '{}' indicates that {}", column, error_message));
      });
    }
  }

  // Throws InputError if one of the optional `columns` is absent but the header has its singular or
  // plural form, which would otherwise be ignored.
  void check_column_spelling(std::initializer_list<std::string_view> columns) const {
    for (const std::string& header_name : table_.header.cells) {
      for (const std::string_view column : columns) {
        if (has_column(column) ||
            (header_name != std::string(column) + "s" && header_name + "s" != column))
          continue;
        throw_line_error(
            file_, table_.header.line,
            std::format("expected the column name '{}', not '{}'", column, header_name));
      }
    }
  }

 private:
  std::string_view file_;
  Table table_;
  const Table::Row* row_ = nullptr;
};

// Returns the training corpus of each condition, keyed by its case-folded name.
std::map<std::string, word_learning::Corpus> read_training_table(
    TextFile file, std::vector<std::string>& warnings) {
  RowReader reader(file.name,
                   word_learning::read_situation_table(file.name, file.contents, {},
                                                       "the columns 'utterance' and 'scene'"),
                   {"trial"});
  reader.check_is_constant_within(
      {"subject", "subj", "participant"}, {"condition"},
      "a condition has trials of several participants, which would be learnt as one sequence. Keep "
      "one participant's trials, or make each order of trials a condition");
  std::size_t padding_count = 0;
  reader.check_column_spelling({"condition", "trial"});
  std::map<std::string, std::map<double, std::pair<Tokens, Tokens>>> trials;
  reader.for_each_row([&](std::size_t line) {
    const double trial_number = reader.has_column("trial")
                                    ? reader.parse_bounded_number("trial", 0, 1e9, true)
                                    : static_cast<double>(line);
    if (std::isnan(trial_number)) throw InputError("the trial's number is missing");
    std::string utterance(reader.get_text("utterance"));
    padding_count += word_learning::count_padding(utterance) +
                     word_learning::count_padding(reader.get_text("scene"));
    std::ranges::replace(utterance, ',', ' ');
    std::pair trial(word_learning::parse_utterance(utterance, false),
                    word_learning::parse_scene(reader.get_text("scene"), false));
    if (!trials[fold_case(reader.get_condition())].emplace(trial_number, std::move(trial)).second)
      throw InputError(std::format(
          "the condition '{}' already has a trial {}; each trial must have exactly one row",
          reader.get_condition(), to_text(trial_number)));
  });
  std::map<std::string, word_learning::Corpus> corpora;
  for (const auto& [name, condition_trials] : trials) {
    word_learning::Corpus& corpus = corpora[name];
    for (const auto& [words, objects] : condition_trials | std::views::values)
      corpus.situations.add_situation(
          {corpus.words.add_names(words), corpus.objects.add_names(objects)});
    word_learning::check_separators(file.name, corpus);
  }
  if (padding_count > 0) warnings.push_back(word_learning::format_padding_warning(padding_count));
  reader.add_unused_column_warning({"condition", "trial", "utterance", "scene"}, warnings);
  return corpora;
}

Item read_item(const RowReader& reader, word_learning::Corpus& corpus) {
  Item item = {.word = corpus.words.add_names(Tokens{reader.parse_name("word")}).front(),
               .target = corpus.objects.add_names(Tokens{reader.parse_name("target")}).front(),
               .choices = corpus.objects.add_names(
                   word_learning::parse_scene(reader.get_text("choices"), false)),
               .accuracy = reader.parse_bounded_number("accuracy", 0, 1, false)};
  if (!item.choices.empty() && !std::ranges::contains(item.choices, item.target))
    throw InputError(
        std::format("the target '{}' is not among the choices", reader.parse_name("target")));
  for (const Id choice : item.choices) {
    if (std::ranges::count(item.choices, choice) > 1)
      throw InputError(
          std::format("'{}' is among the choices twice", corpus.objects.get_name(choice)));
  }
  if (!reader.has_column("subjects") || std::isnan(item.accuracy)) return item;
  if (std::isnan(item.subject_count = reader.parse_bounded_number("subjects", 1, 1e9, true)))
    throw InputError(
        "the number of subjects is missing; it is required in every row with an accuracy");
  return item;
}

// Computes `mean_subject_count`, and assigns all objects of `condition` to items without choices.
// Appends to `untrained_rows` each item whose word or target occurs in no trial.
void finalize_condition(Condition& condition, TextFile tests,
                        std::vector<std::size_t>& untrained_rows) {
  const word_learning::Corpus& corpus = condition.training;
  const auto count_types = [](std::span<const Id> ids) {
    return ids.empty() ? 0 : std::ranges::max(ids) + 1;
  };
  const Id trained_word_count = count_types(corpus.situations.get_words()),
           trained_object_count = count_types(corpus.situations.get_objects());
  double observed_count = 0;
  for (Item& item : condition.items) {
    if (!std::isnan(item.accuracy))
      condition.mean_subject_count +=
          (item.subject_count - condition.mean_subject_count) / ++observed_count;
    if (item.word >= trained_word_count || item.target >= trained_object_count)
      untrained_rows.push_back(item.row);
    if (!item.choices.empty()) continue;
    if (corpus.objects.size() > max_object_count) {
      throw InputError(std::format(
          "{}: the condition '{}' has more than {} objects, so its items must list their choices",
          tests.name, condition.name, max_object_count));
    }
    item.choices.assign_range(std::views::iota(Id{0}, static_cast<Id>(corpus.objects.size())));
  }
}

}  // namespace

Experiments read_experiments(TextFile training, TextFile tests) {
  Experiments experiments;
  auto corpora = read_training_table(training, experiments.warnings);
  RowReader reader(tests.name, read_table(tests.name, tests.contents, {"word", "target"}),
                   {"accuracy", "subjects", "fold"});
  reader.check_is_constant_within(
      {"trial", "after_trial", "block", "session", "phase", "time"},
      {"condition", "word", "target", "choices"},
      "an item is tested at several times, but every test is predicted from all of its condition's "
      "trials. Make each time a condition, with the trials up to it");
  reader.check_column_spelling({"condition", "choices", "subjects", "fold"});
  std::map<std::string, std::size_t> condition_indices, label_counts;
  reader.for_each_row([&](std::size_t /*line*/) {
    const std::string name = reader.get_condition(), key = fold_case(name);
    if (!corpora.contains(key)) {
      throw InputError(
          reader.has_column("condition")
              ? std::format("'{}' has no trial of the condition '{}'", training.name, name)
              : std::format("'{}' has conditions, so this table needs a column 'condition' too",
                            training.name));
    }
    if (experiments.item_labels.size() == max_item_count)
      throw InputError(std::format("the table exceeds the maximum of {} items", max_item_count));
    const double fold_value = reader.parse_bounded_number("fold", 1, 1e6, true);
    const auto fold = static_cast<std::int64_t>(std::isnan(fold_value) ? 0 : fold_value);
    if (condition_indices.emplace(key, condition_indices.size()).second)
      experiments.conditions.push_back({name, key, std::move(corpora[key]), {}, fold});
    Condition& condition = experiments.conditions[condition_indices[key]];
    if (fold != condition.fold)
      throw InputError(
          std::format("all items of the condition '{}' must have the same fold", name));
    condition.items.emplace_back(read_item(reader, condition.training)).row =
        experiments.item_labels.size();
    std::string label = std::format("{}/{}/{}", condition.name, reader.parse_name("word"),
                                    reader.parse_name("target"));
    if (const std::size_t label_count = ++label_counts[label]; label_count > 1)
      label += std::format(" ({})", label_count);
    experiments.item_labels.push_back(std::move(label));
  });
  std::vector<std::size_t> untrained_rows;
  for (Condition& condition : experiments.conditions)
    finalize_condition(condition, tests, untrained_rows);

  const auto add_warning = [&](std::string_view description, std::ranges::range auto&& names) {
    if (std::ranges::empty(names)) return;
    experiments.warnings.push_back(std::format("{}: {}{}", description,
                                               join(names | std::views::take(5), ", "),
                                               std::ranges::size(names) > 5 ? ", and more" : ""));
  };
  add_warning("Items whose word or target is in no trial",
              untrained_rows | std::views::transform(
                                   [&](std::size_t row) { return experiments.item_labels[row]; }));
  std::erase_if(corpora,
                [&](const auto& entry) { return condition_indices.contains(entry.first); });
  add_warning("Conditions that have trials but no test item", corpora | std::views::keys);
  reader.add_unused_column_warning(
      {"condition", "word", "target", "choices", "accuracy", "subjects", "fold"},
      experiments.warnings);
  if (!reader.has_column("accuracy"))
    experiments.warnings.emplace_back("There is no column 'accuracy', so there is no loss to fit");
  return experiments;
}

}  // namespace lexsweep::word_experiments
