#pragma once

#include <optional>
#include <string_view>

#include "base/range.hpp"
#include "lexsweep/parameters.hpp"
#include "lexsweep/text.hpp"

// Parsing and validation of values, independent of the text's source. Errors are InputErrors
// without a location; SourceLocation::with_location adds one.
namespace lexsweep {

// A double represents every integer up to this magnitude exactly.
constexpr double max_exact_integer = 0x1p53 - 1;

// Parses a flag: any text that parse_boolean accepts, or 1, 0, on, off, T or F. Returns nullopt for
// other text.
std::optional<bool> parse_flag(std::string_view text);
// Parses `text` as a number and removes rounding error, as in 0.30000000000000004. Throws
// InputError, with `name` in the message, if `text` is not a number.
double read_number(std::string_view text, std::string_view name);

// Converts `text` to the type of `parameter`. Throws InputError if it violates the parameter's
// type, bounds or choices.
Value parse_value(std::string_view text, const Parameter& parameter);
// Converts `number` to the numeric type of `parameter`, with the same checks as parse_value.
Value to_checked_value(double number, const Parameter& parameter);

// Returns a Parameter for validating an integer that is not a model parameter, such as a count.
Parameter make_integer_parameter(std::string name, Bounds bounds);
// Parses an integer within `bounds`. Throws InputError, with `name` in the message, for other text.
std::int64_t parse_bounded_integer(std::string_view text, std::string name, Bounds bounds);

// Parses one seed, or an inclusive range such as 11-20. Throws InputError for other text.
Range parse_seed_range(std::string_view text);

// Converts `value` to a double. A flag converts to 0 or 1, and a string to NaN.
double to_number(const Value& value);

// Returns a key for equality comparisons of values. Non-integer reals are rounded to 14 significant
// digits, since different computations of one value differ in the last bits.
Value make_comparison_key(const Value& value);

}  // namespace lexsweep
