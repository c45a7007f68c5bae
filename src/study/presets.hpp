#pragma once

#include "lexsweep/model.hpp"
#include "study/space.hpp"

// A preset is shorthand for a set of parameter values. A study stores the expanded values, not the
// preset's name, so a job in either form can resume the same results file.
namespace lexsweep {

constexpr const char* preset_key = "preset";

// Returns the parameters that a job can set: the model's, plus `preset` if the model has presets.
std::vector<Parameter> get_settable_parameters(const Description& model);

// Returns the validated values of the preset `name`, or none if `name` is empty. Throws InputError
// for an unknown name or an invalid value.
std::vector<Setting> get_preset_values(const Description& model, const Value& name);

// Returns `point` with its `preset` setting, if any, replaced by the preset's values. Explicit
// settings in `point` take precedence.
std::vector<Setting> expand_preset(const Description& model, std::vector<Setting> point);

}  // namespace lexsweep
