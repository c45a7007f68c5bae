#pragma once

#include <memory>
#include <vector>

#include "lexsweep/model.hpp"

namespace lexsweep {

using Models = std::vector<std::shared_ptr<const Model>>;

// Runs the command-line program with `models` registered in addition to the built-in models.
// Returns the exit status.
int main(int argc, char** argv, const Models& models = {});

}  // namespace lexsweep
