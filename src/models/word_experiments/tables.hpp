#pragma once

#include <cmath>

#include "corpus/corpus.hpp"

// Parsing of the training and test tables of cross-situational experiments.
namespace lexsweep::word_experiments {

using word_learning::Id;

// One forced-choice test item. `accuracy` is NaN if the table has no observation.
struct Item {
  std::size_t row = 0;  // 0-based index in the test table
  Id word = 0, target = 0;
  std::vector<Id> choices{};
  double accuracy = NAN, subject_count = 1;
};

struct Condition {
  std::string name, folded_name;
  word_learning::Corpus training{};  // the vocabularies include the test items' names
  std::vector<Item> items{};
  std::int64_t fold = 0;
  double mean_subject_count = 0;  // over the items that have an accuracy
};

struct Experiments {
  std::vector<Condition> conditions;  // those with test items, in test table order
  std::vector<std::string> item_labels;
  std::vector<std::string> warnings;  // about valid input that may be unintended
};

struct TextFile {
  std::string_view name, contents;
};

// Parses and validates `training` and `tests`. Throws InputError with the file name and, for an
// error in a row, the line number.
Experiments read_experiments(TextFile training, TextFile tests);

}  // namespace lexsweep::word_experiments
