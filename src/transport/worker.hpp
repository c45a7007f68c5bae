#pragma once

#include "engine/messages.hpp"
#include "transport/communicator.hpp"

namespace lexsweep {

// The main loop of every rank except 0. Runs batches for each SweepSettings that the master
// broadcasts, and returns on empty settings. An exception aborts the MPI job.
void serve_master(Communicator& communicator, const ModelResolver& find_model);

}  // namespace lexsweep
