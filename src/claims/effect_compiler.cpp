// Expands an effect's syntax tree from the root down. A Context carries the rows and the step that
// enclosing brackets have selected, and each leaf becomes an input at those rows. A bracket that
// selects several rows or steps becomes a mean of copies of its operand. An inner bracket overrides
// an outer one on the same axis, so (x - x[a=0])[a=1-3] compares three rows with a fourth.
#include <cmath>
#include <format>
#include <map>
#include <ranges>

#include "claims/brackets.hpp"
#include "claims/effect.hpp"
#include "lexsweep/text.hpp"
#include "stats/moments.hpp"
#include "study/derived.hpp"
#include "study/measure_reader.hpp"
#include "study/measures.hpp"
#include "study/selection.hpp"
#include "study/values.hpp"

namespace lexsweep {
namespace {

using NodeKind = SyntaxNode::Kind;

SyntaxNode make_number(double number) { return {.number = number}; }

SyntaxNode make_variable(std::size_t index) {
  return {.kind = NodeKind::variable, .variable_index = index};
}

SyntaxNode make_call(std::string_view name, std::vector<SyntaxNode> operands) {
  if (operands.size() == 1) return std::move(operands.front());
  return {.kind = NodeKind::operation,
          .operation = &get_operation(name),
          .operands = std::move(operands)};
}

// Returns the value of the coordinate `name` in each of `rows` of `axis`.
std::vector<double> read_positions(const Axis& axis, const std::string& name,
                                   std::span<const Index> rows) {
  const std::vector<Column> coordinates = axis.get_coordinates();
  const Column& column = get_by_name(coordinates, name, "axis");
  for (const Column& other : axis.columns) {
    if (!axis.is_design() || other.name == column.name || std::ranges::all_of(rows, [&](Index row) {
          return other.values[row] == other.values[rows.front()];
        }))
      continue;
    throw InputError(
        std::format("{} varies with {} along the axis {}, which would distort the slope. Sweep it "
                    "on a separate axis",
                    column.name, other.name, axis.name));
  }
  return {std::from_range,
          rows | std::views::transform([&](Index row) { return to_number(column.values[row]); })};
}

// Returns the least-squares slope as a weighted sum. `expand_value` returns the value at an index
// of `positions`.
SyntaxNode make_slope(const SyntaxNode& slope, const std::vector<double>& positions,
                      const std::function<SyntaxNode(std::size_t)>& expand_value) {
  const Moments moments = compute_moments(positions);
  if (moments.count < positions.size() || !std::isnormal(moments.squared_deviations))
    throw InputError(std::format("{} needs two or more values of {}, all finite numbers",
                                 slope.text, slope.name));
  std::vector<SyntaxNode> products;
  for (const auto& [index, position] : std::views::enumerate(positions)) {
    std::vector factors = {make_number((position - moments.mean) / moments.squared_deviations)};
    factors.push_back(expand_value(index));
    products.push_back(make_call("*", std::move(factors)));
  }
  return make_call("sum", std::move(products));
}

class EffectCompiler {
 public:
  explicit EffectCompiler(const EffectScope& scope) : scope_(scope), study_(scope.study) {}

  Effect compile_formula(std::string_view text) && {
    const SyntaxTree tree = parse_formula(text);
    SyntaxNode root = expand_node(tree.root, {.names = &tree.variables, .free_axes = scope_.axes});
    if (terms_.empty()) throw InputError("the effect uses no measure");
    AxisSet free_axes;
    for (const Effect::Input& input : inputs_) free_axes |= input.free_axes;
    Formula formula(SyntaxTree{std::move(root), StringList(inputs_.size())});
    return {std::move(terms_), std::move(inputs_), std::move(formula), free_axes};
  }

 private:
  // What the enclosing nodes have selected.
  struct Context {
    const StringList* names;  // the variables of the formula that contains the node
    AxisSet free_axes;
    Index base_point = 0;
    // Absent inside a reduction, which supplies each step in turn.
    std::optional<std::int64_t> step = final_step;
    const StringList* label_conditions = nullptr;
    Term* term = nullptr;        // the reduction over one run that is being built, if any
    bool* has_series = nullptr;  // set if `step` applies to some series
  };

  SyntaxNode expand_node(const SyntaxNode& node, const Context& context) {
    constexpr Index max_node_count = 1'000'000;
    if (++node_count_ > max_node_count)
      throw InputError(
          std::format("the effect expands to over {} values; select fewer", max_node_count));
    switch (node.kind) {
      case NodeKind::number: return make_number(node.number);
      case NodeKind::variable:
        return expand_variable((*context.names)[node.variable_index], context);
      case NodeKind::selection: return expand_brackets(Brackets(scope_, node), context);
      case NodeKind::reduction:
        return is_axis_slope(node) ? expand_slope(node, {}, context)
                                   : expand_reduction(node, context);
      default: break;
    }
    SyntaxNode call = {.kind = NodeKind::operation, .operation = node.operation};
    for (const SyntaxNode& operand : node.operands)
      call.operands.push_back(expand_node(operand, context));
    return call;
  }

  bool is_axis_slope(const SyntaxNode& node) const {
    return node.kind == NodeKind::reduction && !node.name.empty() &&
           !find_name_index(node.name, {scope_.step_name});
  }

  bool selects_points(const SyntaxNode& node) const {
    return is_axis_slope(node) ||
           (node.kind == NodeKind::selection && scope_.find_axis(node.name)) ||
           std::ranges::any_of(node.operands,
                               [&](const SyntaxNode& operand) { return selects_points(operand); });
  }

  Context bind_row(Context context, std::size_t axis, Index row) const {
    context.base_point += (row - scope_.get_row(context.base_point, axis)) * scope_.strides[axis];
    context.free_axes.reset(axis);
    return context;
  }

  // Returns the mean of the operand over the selected rows and steps. The rows of the axis of a
  // slope are not averaged, but limit the rows that it is fitted to.
  SyntaxNode expand_brackets(Brackets brackets, Context context) {
    const SyntaxNode& operand = *brackets.operand;
    if (!brackets.label_conditions.empty()) {
      if (operand.kind != NodeKind::variable)
        throw InputError(
            std::format("put [{}] directly after the name of a measure, or correct its axis",
                        brackets.label_conditions.front()));
      context.label_conditions = &brackets.label_conditions;
    }
    StringList slope_conditions;
    if (const auto axis = is_axis_slope(operand) ? scope_.find_axis(operand.name) : std::nullopt) {
      slope_conditions = brackets.conditions_by_axis[*axis];
      brackets.conditions_by_axis.erase(*axis);
    }
    bool has_series = false;
    if (!brackets.steps.empty()) context.has_series = &has_series;
    std::vector<SyntaxNode> operands;
    const auto add_operands = [&](this const auto& self, auto entry, Context inner) -> void {
      if (entry != brackets.conditions_by_axis.end()) {
        for (const Index row : get_rows(entry->first, entry->second))
          self(std::next(entry), bind_row(inner, entry->first, row));
        return;
      }
      for (std::size_t index = 0; index < std::max(1UZ, brackets.steps.size()); ++index) {
        if (!brackets.steps.empty()) inner.step = brackets.steps[index];
        operands.push_back(is_axis_slope(operand) ? expand_slope(operand, slope_conditions, inner)
                                                  : expand_node(operand, inner));
      }
    };
    add_operands(brackets.conditions_by_axis.begin(), context);
    if (!brackets.steps.empty() && !has_series)
      throw InputError(std::format("a bracket selects a {}, but what precedes it is not a series",
                                   scope_.step_name));
    return make_call("mean", std::move(operands));
  }

  const std::vector<Index>& get_rows(std::size_t axis, const StringList& conditions) {
    std::vector<Index>& rows = rows_by_conditions_[{axis, conditions}];
    if (rows.empty()) rows = scope_.select_rows(axis, conditions);
    return rows;
  }

  // Returns true if some variable of `node` is outside every bracket and slope on `axis`.
  bool depends_on_axis(const SyntaxNode& node, std::size_t axis) const {
    if (node.kind == NodeKind::variable) return true;
    return (node.name.empty() || scope_.find_axis(node.name) != axis) &&
           std::ranges::any_of(node.operands, [&](const SyntaxNode& operand) {
             return depends_on_axis(operand, axis);
           });
  }

  SyntaxNode expand_slope(const SyntaxNode& slope, StringList conditions, const Context& context) {
    const auto axis = scope_.find_axis(slope.name);
    if (!axis) throw_unknown_dimension(scope_, slope.name);
    Brackets brackets(scope_, slope.operands.front());
    conditions.append_range(brackets.conditions_by_axis[*axis]);
    brackets.conditions_by_axis.erase(*axis);
    if (!depends_on_axis(*brackets.operand, *axis)) {
      throw InputError(
          std::format("in {0}, brackets have already averaged over {1}. To fit some values of it, "
                      "put the bracket "
                      "after the slope, as in slope(x, {1})[{1}=0-1]",
                      slope.text, slope.name));
    }
    const std::vector<Index>& rows = get_rows(*axis, conditions);
    return make_slope(slope, read_positions(study_.space.axes[*axis], slope.name, rows),
                      [&](std::size_t index) {
                        return expand_brackets(brackets, bind_row(context, *axis, rows[index]));
                      });
  }

  // Expands a reduction over the steps that `brackets` select, as in max(x[generation=1-5]).
  SyntaxNode expand_step_range(const SyntaxNode& node, const Brackets& brackets,
                               const Context& context) {
    Brackets single_step = brackets;
    const auto expand_step = [&](std::size_t index) {
      single_step.steps = {brackets.steps[index]};
      return expand_brackets(single_step, context);
    };
    if (node.name.empty()) {
      return make_call(node.operation->name,
                       {std::from_range, std::views::iota(0UZ, brackets.steps.size()) |
                                             std::views::transform(expand_step)});
    }
    if (brackets.steps.front() == final_step)
      throw InputError(std::format("in {}, write the last step as a number", node.text));
    return make_slope(node, {std::from_range, brackets.steps}, expand_step);
  }

  // A reduction over the steps of one run becomes a term, so that its series need not be retained.
  SyntaxNode expand_reduction(const SyntaxNode& node, const Context& context) {
    const SyntaxNode& operand = node.operands.front();
    const std::string_view name = node.operation->name;
    const Brackets brackets(scope_, operand);
    if (brackets.steps.size() > 1 && name != "first" && name != "length")
      return expand_step_range(node, brackets, context);
    Term term;
    bool has_series = false;
    Context inner = context;
    inner.step.reset();
    inner.has_series = &has_series;
    if (context.term == nullptr && !selects_points(node)) inner.term = &term;
    SyntaxNode reduction = {.kind = NodeKind::reduction, .operation = node.operation};
    reduction.operands.push_back(expand_node(operand, inner));
    const bool averages_points = std::ranges::any_of(
        brackets.conditions_by_axis,
        [&](const auto& entry) { return get_rows(entry.first, entry.second).size() > 1; });
    if ((name == "min" || name == "max") && (!has_series || averages_points)) {
      throw InputError(
          std::format("{0} takes the {1} over steps. Brackets average the points that they select, "
                      "so to compare "
                      "points, list them, as in {1}(x[a=0], x[a=1]), or use for_all",
                      node.text, name));
    }
    check_reduction_steps(node, has_series, scope_.step_name, study_);
    if (inner.term != &term) return reduction;
    term.reduction.emplace(SyntaxTree{std::move(reduction), StringList(term.variables.size())});
    return add_term(node.text, std::move(term), context);
  }

  SyntaxNode expand_variable(const std::string& name, const Context& context) {
    const StringList no_conditions;
    Term::Variable variable = {
        name, context.label_conditions != nullptr ? *context.label_conditions : no_conditions};
    const auto array = find_name_index(name, array_names_);
    const auto parameter = find_name_index(name, parameter_names_);
    if (!array && !parameter && !scope_.is_schema_open)
      get_name_index(name, merge_names(array_names_, parameter_names_), "name");
    variable.is_parameter = parameter.has_value();
    if (array || parameter)
      variable.name = array ? array_names_[*array] : parameter_names_[*parameter];
    const Measure* measure = array ? &study_.arrays[*array] : nullptr;
    const bool is_unknown = !array && !parameter;
    if (!is_unknown) check_labels(array ? *measure : Measure{name, ""}, variable.label_conditions);
    if (scope_.is_schema_open && study_.precision && study_.precision->uses_claims())
      std::ranges::for_each(variable.label_conditions, check_selects_one_label);
    if (parameter && !array) return add_parameter(std::move(variable), context);

    // A derived measure stores only its final value, so its formula supplies the other steps.
    if (const DerivedVariable* derived = find_by_name(study_.derived_measures, variable.name);
        derived != nullptr && context.step != final_step) {
      const SyntaxTree tree = parse_formula(derived->formula);
      Context inner = context;
      inner.names = &tree.variables;
      return expand_node(tree.root, inner);
    }
    const bool is_series =
        is_unknown || measure->is_series() || depends_on_series(study_, variable.name);
    if (is_series && context.has_series != nullptr) *context.has_series = true;
    if (context.step == final_step && array) check_final_value_is_recorded(*measure);
    return add_measure(std::move(variable), context);
  }

  void check_labels(const Measure& measure, const StringList& conditions) const {
    for (const std::string& condition : conditions) {
      const std::string name = split_condition(condition).name;
      if (!find_name_index(name, get_names(collect_dimensions(study_))))
        throw_unknown_dimension(scope_, name);
    }
    check_label_dimensions(measure, conditions);
    if (!scope_.is_schema_open) select_labels(study_, measure, conditions);
  }

  // An average over labels that appear during the sweep would depend on the order of the runs.
  static void check_selects_one_label(const std::string& condition) {
    if (selects_one_value(condition)) return;
    throw InputError(std::format(
        "[{}] selects several labels, but claims choose the seeds and the model does not declare "
        "its labels. Select each in its own brackets, or have the model return the mean",
        condition));
  }

  void check_final_value_is_recorded(const Measure& measure) const {
    const Series& series = study_.series;
    const auto is_recorded = [&](std::int64_t length) {
      return length == 0 || series.is_step_recorded(length, length);
    };
    if (!measure.is_series() || measure.ends_early ||
        std::ranges::all_of(series.lengths, is_recorded))
      return;
    throw InputError(
        std::format("the study does not record the last {0} of {1}. Select one that it does, as in "
                    "{1}[{0}={2}]",
                    series.name, measure.name, series.get_steps().back()));
  }

  SyntaxNode add_measure(Term::Variable variable, const Context& context) {
    if (context.term == nullptr) {
      const std::string key =
          std::format("`{}`[{}]{}", variable.name, join(variable.label_conditions, "]["),
                      context.step.value_or(-1));
      return add_term(key, {.variables = {std::move(variable)}, .step = context.step}, context);
    }
    SyntaxNode node = add_term_variable(std::move(variable), *context.term);
    if (!context.step) return node;
    return {.kind = NodeKind::selection,
            .text = context.step == final_step ? "last" : std::to_string(*context.step),
            .operands = {std::move(node)}};
  }

  // A parameter depends only on the axis that sets it.
  SyntaxNode add_parameter(Term::Variable variable, const Context& context) {
    if (std::isnan(get_parameter_value(study_, variable.name, context.base_point)))
      throw InputError(
          std::format("{} is not a number, so a formula cannot use it", variable.name));
    if (context.term != nullptr) return add_term_variable(std::move(variable), *context.term);
    AxisSet free_axes;
    for (const auto& [index, axis] : std::views::enumerate(study_.space.axes))
      free_axes[index] = context.free_axes[index] && axis.find_column(variable.name) != nullptr;
    return add_input({std::nullopt, std::move(variable.name), context.base_point, free_axes});
  }

  static SyntaxNode add_term_variable(Term::Variable variable, Term& term) {
    const std::size_t index = std::ranges::find(term.variables, variable) - term.variables.begin();
    if (index == term.variables.size()) term.variables.push_back(std::move(variable));
    return make_variable(index);
  }

  SyntaxNode add_term(const std::string& key, Term term, const Context& context) {
    const auto [entry, is_new] = term_indices_.try_emplace(key, terms_.size());
    if (is_new) terms_.push_back(std::move(term));
    return add_input({entry->second, "", context.base_point, context.free_axes});
  }

  SyntaxNode add_input(Effect::Input input) {
    const auto [entry, is_new] = input_indices_.try_emplace(
        {input.term, input.parameter, input.base_point, input.free_axes.to_ulong()},
        inputs_.size());
    if (is_new) inputs_.push_back(std::move(input));
    return make_variable(entry->second);
  }

  StringList list_parameters() const {
    StringList names = merge_names(get_names(study_.defaults), get_names(study_.space.fixed));
    for (const Axis& axis : study_.space.axes) names = merge_names(names, get_names(axis.columns));
    return names;
  }

  const EffectScope& scope_;
  const Study& study_;
  const StringList array_names_ = get_names(study_.arrays), parameter_names_ = list_parameters();
  std::vector<Term> terms_;
  std::vector<Effect::Input> inputs_;
  std::map<std::string, std::size_t> term_indices_;
  std::map<std::tuple<std::optional<std::size_t>, std::string, Index, Index>, std::size_t>
      input_indices_;
  std::map<std::pair<std::size_t, StringList>, std::vector<Index>> rows_by_conditions_;
  Index node_count_ = 0;
};

}  // namespace

Effect compile_effect(const EffectScope& scope, std::string_view text) {
  return EffectCompiler(scope).compile_formula(text);
}

}  // namespace lexsweep
