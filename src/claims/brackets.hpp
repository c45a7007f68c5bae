#pragma once

#include <map>

#include "claims/effect.hpp"

namespace lexsweep {

// A chain of brackets, as in x[p_fbk=0][generation=5], classified by what each one selects.
struct Brackets {
  // Throws InputError for a name that occurs twice, or for steps that `scope` does not record.
  Brackets(const EffectScope& scope, const SyntaxNode& outermost_node);

  const SyntaxNode* operand;
  std::map<std::size_t, StringList> conditions_by_axis;
  std::vector<std::int64_t> steps;  // may contain final_step; empty if no bracket selects steps
  StringList label_conditions;      // those whose name is neither a coordinate nor the step's
};

// Throws InputError for `name`, which a bracket or slope uses but is not a dimension of `scope`.
[[noreturn]] void throw_unknown_dimension(const EffectScope& scope, const std::string& name);

// Returns true if `condition`, a NAME=VALUES, is not a list, a range or `all`.
bool selects_one_value(const std::string& condition);
// Throws InputError unless `conditions` select along each dimension of `measure`, and no other.
void check_label_dimensions(const Measure& measure, const StringList& conditions);
// Returns the flat indices of the labels of `measure` that `conditions` select. Throws InputError
// for an absent label, or as check_label_dimensions does.
std::vector<Index> select_labels(const Study& study, const Measure& measure,
                                 const StringList& conditions);

}  // namespace lexsweep
