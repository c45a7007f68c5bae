#pragma once

#include <vector>

#include "job/yaml_tree.hpp"
#include "study/space.hpp"
#include "study/values.hpp"

// Readers for a job's values, lists and ranges. They throw InputError with the node's location.
namespace lexsweep {

// Reads a scalar, and validates it against the type, bounds and choices of `parameter`.
Value read_value(const Node& node, const Parameter& parameter);
// Reads an integer within `bounds`. `name` identifies it in error messages.
std::int64_t read_integer(const Node& node, std::string name, Bounds bounds);

// Reads a finite number. `name` identifies it in error messages.
double read_finite_number(const Node& node, const std::string& name);
// Reads the flag `skip_missing` of the map `block`, which is false by default.
bool read_skip_missing(const Node& block);
// Reads the keys `from`, `to` and `scale` of `node`. The interval may be descending.
Interval read_interval(const Node& node, const Parameter& parameter);

// Throws InputError if `interval` is [0, 1] and the integer type of `parameter` is only inferred
// from its default. A search or sample over that range almost certainly intends real values.
void check_is_not_implied_unit_range(const Node& node, const Parameter& parameter,
                                     const Interval& interval);

// Reads a value, a range, or a list of values and ranges. Rejects an empty list and duplicates.
std::vector<Value> read_values(const Node& node, const Parameter& parameter);

// Reads a seed count, a range, or a list of seeds and ranges.
Seeds read_seeds(const Node& node);

}  // namespace lexsweep
