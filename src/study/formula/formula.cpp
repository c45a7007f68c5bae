#include "study/formula/formula.hpp"

#include <algorithm>
#include <ranges>

#include "lexsweep/text.hpp"
#include "study/values.hpp"

namespace lexsweep {
namespace {

using NodeKind = SyntaxNode::Kind;

void visit_subtree(const SyntaxNode& node, NodeKind kind, const auto& visit) {
  if (node.kind == kind) visit(node);
  for (const SyntaxNode& operand : node.operands) visit_subtree(operand, kind, visit);
}

ValueRange infer_node_range(const SyntaxNode& node, std::span<const ValueRange> variable_ranges) {
  if (node.kind == NodeKind::number)
    return {node.number, node.number, node.number == std::floor(node.number), true};
  if (node.kind == NodeKind::variable) return variable_ranges[node.variable_index];
  std::vector<ValueRange> ranges;
  ranges.reserve(node.operands.size());
  for (const SyntaxNode& operand : node.operands)
    ranges.push_back(infer_node_range(operand, variable_ranges));
  if (node.kind == NodeKind::selection) return ranges.front();
  ValueRange range = node.operation->infer_range(ranges);
  range.is_from_boolean =
      range.is_boolean() || (node.kind == NodeKind::operation &&
                             std::ranges::all_of(ranges, &ValueRange::is_from_boolean));
  return range;
}

// Returns the maximum series length in the subtree of `node`. Reductions and selections are
// excluded, since they determine the step of their operand.
std::int64_t count_steps(const SyntaxNode& node, const FormulaInputs& inputs) {
  if (node.kind == NodeKind::variable) return inputs.get_step_count(node.variable_index);
  std::int64_t count = 0;
  if (node.kind != NodeKind::operation) return count;
  for (const SyntaxNode& operand : node.operands)
    count = std::max(count, count_steps(operand, inputs));
  return count;
}

double apply_operation(const Operation& operation, std::span<const double> operands) {
  const bool is_missing = !operation.accepts_missing &&
                          std::ranges::any_of(operands, [](double x) { return std::isnan(x); });
  return is_missing ? std::nan("") : operation.apply(operands);
}

void evaluate_node_columns(const SyntaxNode& node, std::span<const double* const> columns,
                           std::span<double> results) {
  const std::size_t count = results.size(), operand_count = node.operands.size();
  if (node.kind == NodeKind::number) return void(std::ranges::fill(results, node.number));
  if (node.kind == NodeKind::variable)
    return void(std::copy_n(columns[node.variable_index], count, results.begin()));
  // Returns the values of an operand, which are computed into `buffer` unless it is a variable.
  const auto evaluate_operand = [&](const SyntaxNode& operand, std::vector<double>& buffer) {
    if (operand.kind == NodeKind::variable) return columns[operand.variable_index];
    buffer.resize(count);
    evaluate_node_columns(operand, columns, buffer);
    return std::as_const(buffer).data();
  };
  std::vector<double> buffer;
  if (node.operation->apply_elementwise != nullptr) {
    evaluate_node_columns(node.operands[0], columns, results);
    return node.operation->apply_elementwise(results, evaluate_operand(node.operands[1], buffer));
  }
  std::vector<double> operands(count * operand_count);
  for (std::size_t operand = 0; operand < operand_count; ++operand) {
    const double* values = evaluate_operand(node.operands[operand], buffer);
    for (std::size_t index = 0; index < count; ++index)
      operands[index * operand_count + operand] = values[index];
  }
  for (std::size_t index = 0; index < count; ++index)
    results[index] = apply_operation(
        *node.operation, std::span(operands).subspan(index * operand_count, operand_count));
}

}  // namespace

void Formula::evaluate_columns(std::span<const double* const> columns,
                               std::span<double> results) const {
  evaluate_node_columns(tree_.root, columns, results);
}

std::int64_t parse_selected_step(const SyntaxNode& selection) {
  if (fold_case(selection.text) == "last") return final_step;
  return parse_bounded_integer(selection.text, selection.name, {1, 1e15});
}

void Formula::visit_nodes(
    NodeKind kind, const std::function<void(const SyntaxNode&, const StringList&)>& visit) const {
  visit_subtree(tree_.root, kind, [&](const SyntaxNode& node) {
    StringList variables;
    visit_subtree(node, NodeKind::variable, [&](const SyntaxNode& variable) {
      variables.push_back(tree_.variables[variable.variable_index]);
    });
    visit(node, variables);
  });
}

ValueRange to_value_range(const MeasureType& type) {
  return {type.bounds.low, type.bounds.high, type.is_boolean, type.is_boolean};
}

ValueRange Formula::infer_range(std::span<const ValueRange> variable_ranges) const {
  return infer_node_range(tree_.root, variable_ranges);
}

MeasureType Formula::infer_type(std::span<const MeasureType> variable_types) const {
  const ValueRange range = infer_range(
      std::vector(std::from_range, variable_types | std::views::transform(to_value_range)));
  if (range.is_boolean()) return MeasureType::boolean();
  const MeasureType bounded = MeasureType::bounded(range.low + 0.0, range.high + 0.0);
  return bounded.has_finite_bounds() ? bounded : MeasureType();
}

std::int64_t Formula::get_step_count(const FormulaInputs& inputs) const {
  return count_steps(tree_.root, inputs);
}

double Formula::evaluate(const FormulaInputs& inputs, std::int64_t step) {
  const double result = evaluate_node(tree_.root, inputs, step);
  // CPUs differ in the sign of the NaN that 0 / 0 gives.
  return std::isnan(result) ? std::nan("") : result;
}

std::int64_t Formula::get_selected_step(const SyntaxNode& selection) {
  const auto match = selected_steps_.find(selection.text);
  if (match != selected_steps_.end()) return match->second;
  return selected_steps_[selection.text] = parse_selected_step(selection);
}

double Formula::evaluate_node(const SyntaxNode& node, const FormulaInputs& inputs,
                              std::int64_t step) {
  const std::size_t stack_base = stack_.size();
  const auto push_value = [&](const SyntaxNode& operand, std::int64_t operand_step) {
    const double value = evaluate_node(operand, inputs, operand_step);
    stack_.push_back(value);
  };
  switch (node.kind) {
    case NodeKind::number: return node.number;
    case NodeKind::variable: return inputs.get_value(node.variable_index, step);
    case NodeKind::selection:
      return evaluate_node(node.operands.front(), inputs, get_selected_step(node));
    case NodeKind::operation:
      for (const SyntaxNode& operand : node.operands) push_value(operand, step);
      break;
    case NodeKind::reduction: {
      const SyntaxNode& operand = node.operands.front();
      const std::int64_t step_count = std::max<std::int64_t>(1, count_steps(operand, inputs));
      for (std::int64_t operand_step = 1; operand_step <= step_count; ++operand_step)
        push_value(operand, operand_step);
    }
  }
  const double result = apply_operation(*node.operation, std::span(stack_).subspan(stack_base));
  stack_.resize(stack_base);
  return result;
}

}  // namespace lexsweep
