#pragma once

#include <string>
#include <vector>

#include "study/formula/operations.hpp"

namespace lexsweep {

// A node of a formula's syntax tree.
struct SyntaxNode {
  enum class Kind {
    number,
    variable,
    operation,  // applies `operation` to the operands
    reduction,  // applies `operation` to the values of its one operand at all steps
    selection,  // restricts its one operand, as in x[name=text]
  };

  Kind kind = Kind::number;
  double number = 0;
  std::size_t variable_index = 0;  // in SyntaxTree::variables
  const Operation* operation = nullptr;
  // For a selection, `name` is the dimension, and `text` is its values in the grammar of the --at
  // option. For a reduction, `name` is the dimension of slope(x, name), and `text` is the call's
  // source.
  std::string name{}, text{};
  std::vector<SyntaxNode> operands{};

  bool is_event() const { return kind == Kind::reduction && operation->name == "first"; }
};

struct SyntaxTree {
  SyntaxNode root;
  StringList variables;  // distinct names, with their original spelling
};

// Parses `text`. Throws InputError with the cause and position of a syntax error, or with the limit
// that `text` exceeds.
SyntaxTree parse_formula(std::string_view text);

// Returns every identifier in `text`, including functions and keywords. `text` need not be
// well-formed, so this also works on a stored study's formulas, which read-only commands do not
// parse.
StringList find_formula_names(std::string_view text);

}  // namespace lexsweep
