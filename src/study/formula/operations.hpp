#pragma once

#include <cmath>
#include <span>
#include <string_view>

#include "base/names.hpp"

namespace lexsweep {

// A superset of the values that a formula can evaluate to.
struct ValueRange {
  double low = -HUGE_VAL, high = HUGE_VAL;
  bool is_integer = false;
  // True if the formula depends on its variables only through Boolean values.
  bool is_from_boolean = false;

  bool is_boolean() const { return is_integer && low >= 0 && high <= 1; }
  bool operator==(const ValueRange&) const = default;
};

// A formula operator or function. Its results are bit-identical on every machine.
struct Operation {
  std::string_view name;
  std::size_t min_operands, max_operands;
  double (*apply)(std::span<const double> operands);
  // Returns the range of the result, given the ranges of the operands.
  ValueRange (*infer_range)(std::span<const ValueRange> operands);
  // If false, a NaN operand makes the result NaN, and `apply` is not called.
  bool accepts_missing = false;
  // If true, a call with one operand applies the operation to all steps of that operand.
  bool reduces_series = false;
  // For a binary operation that propagates NaN: sets left[i] to its result for left[i] and
  // right[i]. If null, `apply` is called for each element.
  void (*apply_elementwise)(std::span<double> left, const double* right) = nullptr;
};

// Returns the operation called `name`, which must exist: an operator symbol, "negate", "sum", "?",
// or a lower-case function name.
const Operation& get_operation(std::string_view name);
// Returns the names of the functions that a formula can call.
StringList get_function_names();

}  // namespace lexsweep
