#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "lexsweep/measure_type.hpp"
#include "study/formula/syntax_tree.hpp"

namespace lexsweep {

// A sentinel for the last step of the run's series. Step numbers count from 1.
constexpr std::int64_t final_step = 0;

// The values of a formula's variables in one run. A variable is an index in get_variables().
class FormulaInputs {
 public:
  virtual ~FormulaInputs() = default;

  // Returns the value of `variable` at `step`, or NaN if it is missing. A scalar variable has the
  // same value at every step.
  virtual double get_value(std::size_t variable, std::int64_t step) const = 0;
  // Returns the series length of `variable`, or 0 for a scalar.
  virtual std::int64_t get_step_count(std::size_t variable) const = 0;
};

// Formula inputs in which every variable is a scalar.
class ScalarInputs final : public FormulaInputs {
 public:
  // `values` has one element per variable, and must outlive this object.
  explicit ScalarInputs(std::span<const double> values) : values_(values) {}

  double get_value(std::size_t variable, std::int64_t /*step*/) const override {
    return values_[variable];
  }
  std::int64_t get_step_count(std::size_t /*variable*/) const override { return 0; }

 private:
  std::span<const double> values_;
};

// A formula from a job's `derived` block. A series evaluates to its final value, except inside a
// reduction or a selection.
class Formula {
 public:
  // Throws an InputError if `text` is malformed.
  explicit Formula(std::string_view text) : tree_(parse_formula(text)) {}
  explicit Formula(SyntaxTree tree) : tree_(std::move(tree)) {}

  const StringList& get_variables() const { return tree_.variables; }
  // Calls `visit` for each node of type `kind`, with the variable names in that node's subtree.
  void visit_nodes(SyntaxNode::Kind kind,
                   const std::function<void(const SyntaxNode&, const StringList&)>& visit) const;

  // Returns the range of the result, given the range of each variable.
  ValueRange infer_range(std::span<const ValueRange> variable_ranges) const;
  // Infers the result type from `variable_types`. It is unbounded unless both bounds are finite.
  MeasureType infer_type(std::span<const MeasureType> variable_types) const;
  // Evaluates the formula with each series at `step`. Returns NaN if a required value is missing.
  // Not thread-safe.
  double evaluate(const FormulaInputs& inputs, std::int64_t step = final_step);
  // Evaluates the formula for each index of `results`, with variable v set to columns[v][index]. It
  // must have no reduction or selection. The sign of a NaN result is unspecified.
  void evaluate_columns(std::span<const double* const> columns, std::span<double> results) const;
  // Returns the maximum length of the series referenced outside reductions and selections, or 0.
  std::int64_t get_step_count(const FormulaInputs& inputs) const;

 private:
  std::int64_t get_selected_step(const SyntaxNode& selection);
  double evaluate_node(const SyntaxNode& node, const FormulaInputs& inputs, std::int64_t step);

  SyntaxTree tree_;
  std::vector<double> stack_;  // the operands of the operations that are being evaluated
  std::map<std::string, std::int64_t> selected_steps_;  // by selector, parsed on first use
};

ValueRange to_value_range(const MeasureType& type);

// Returns the step number in `selection.text`, or final_step for `last`. Throws InputError for
// any other selector.
std::int64_t parse_selected_step(const SyntaxNode& selection);

}  // namespace lexsweep
