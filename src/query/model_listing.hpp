#pragma once

#include <ostream>

#include "lexsweep/model.hpp"

namespace lexsweep {

// These write the parameters, presets and measures of `model` to `output`, for `lexsweep models`.
void write_model_text(const Description& model, std::ostream& output);
void write_model_markdown(const Description& model, std::ostream& output);

}  // namespace lexsweep
