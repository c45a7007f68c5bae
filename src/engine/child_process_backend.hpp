#pragma once

#include "engine/messages.hpp"

namespace lexsweep {

// The command-line option that starts this program as a child of the child process backend.
constexpr const char* isolated_worker_option = "--isolated-worker";

// Runs the child's main loop, which computes the parent's batches with the model from `find_model`.
// Returns when the parent closes the channel.
void serve_parent(const ModelResolver& find_model);

}  // namespace lexsweep
