#include "study/point_reader.hpp"

#include <cmath>
#include <format>
#include <set>

#include "lexsweep/error.hpp"
#include "study/values.hpp"

namespace lexsweep {

PointReader::PointReader(const Space& space, const std::vector<Parameter>& parameters)
    : space_(space), parameters_(parameters) {
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const Value* fixed_value = space.find_fixed_value(parameters[index].name);
    values_.push_back(fixed_value != nullptr ? fixed_value : &parameters[index].default_value);
    for (std::size_t axis = 0; axis < space.axes.size(); ++axis) {
      if (const Column* column = space.axes[axis].find_column(parameters[index].name)) {
        swept_parameters_.push_back({index, axis, column->values.data()});
      }
    }
  }
  for (const SearchParameter& parameter : space.searched)
    search_indices_.push_back(get_parameter_index(parameter.name));
  for (const DerivedVariable& derived : space.derived) {
    ParameterFormula& entry = formulas_.emplace_back(
        ParameterFormula{get_parameter_index(derived.name), Formula(derived.formula), {}});
    for (const std::string& name : entry.formula.get_variables())
      entry.inputs.push_back(get_parameter_index(name));
  }
  if (!search_indices_.empty() || !formulas_.empty()) computed_values_.resize(parameters.size());
}

std::size_t PointReader::get_parameter_index(std::string_view name) const {
  return &get_by_name(parameters_, name, "parameter") - parameters_.data();
}

Point PointReader::read_point(std::span<const Index> rows, char* read_flags, const Trial* trial) {
  for (std::size_t search_index = 0; search_index < search_indices_.size(); ++search_index)
    values_[search_indices_[search_index]] = &space_.searched[search_index].default_value;
  for (const SweptParameter& swept : swept_parameters_)
    values_[swept.parameter] = swept.values + rows[swept.axis];
  if (!computed_values_.empty()) {
    set_search_parameters(rows, trial);
    set_derived_parameters(read_flags);
  }
  return {parameters_, values_, read_flags};
}

void PointReader::set_search_parameters(std::span<const Index> rows, const Trial* trial) {
  for (std::size_t search_index = 0; search_index < search_indices_.size(); ++search_index) {
    const SearchParameter& parameter = space_.searched[search_index];
    if (trial != nullptr ? std::isnan(trial->values[search_index])
                         : !space_.is_searched_at(parameter, rows))
      continue;
    const double number = trial != nullptr ? trial->values[search_index]
                                           : parameter.get_value(parameter.nominal_proportion);
    const std::size_t index = search_indices_[search_index];
    computed_values_[index] =
        parameter.is_integer ? Value(static_cast<std::int64_t>(number)) : number;
    values_[index] = &computed_values_[index];
  }
}

void PointReader::set_derived_parameters(char* read_flags) {
  std::vector<double> input_values;
  for (auto& [index, formula, inputs] : formulas_) {
    input_values.clear();
    for (const std::size_t input : inputs) {
      input_values.push_back(to_number(*values_[input]));
      // Flag every input, so that the formula is validated at each combination of its inputs even
      // if the model does not read its result.
      if (read_flags != nullptr) read_flags[input] = 1;
    }
    const Parameter& parameter = parameters_[index];
    const Value number = make_comparison_key(formula.evaluate(ScalarInputs(input_values)));
    try {
      computed_values_[index] = parameter.type == Parameter::Type::flag
                                    ? parse_value(to_text(number), parameter)
                                    : to_checked_value(to_number(number), parameter);
    } catch (const InputError& error) {
      std::string input_text;
      for (const std::size_t input : inputs)
        input_text += std::format("{} {}={}", input_text.empty() ? " at" : "",
                                  parameters_[input].name, to_text(*values_[input]));
      throw ParameterError(parameter.name,
                           std::format("{}, which its formula gives{}", error.what(), input_text));
    }
    values_[index] = &computed_values_[index];
  }
}

std::vector<std::size_t> PointReader::get_accessed_axes(std::span<const char> read_flags) const {
  std::set<std::size_t> axes;
  for (const SweptParameter& swept : swept_parameters_) {
    if (read_flags[swept.parameter] != 0) axes.insert(swept.axis);
  }
  return {axes.begin(), axes.end()};
}

}  // namespace lexsweep
