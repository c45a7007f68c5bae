#pragma once

#include <memory>

#include "transport/communicator.hpp"

// The process environment that a launcher (mpirun or srun) sets up: rank, CPU count and affinity.
namespace lexsweep {

// True for task 0 of a launcher, and without a launcher. Only that process prints.
bool is_first_task();

// Initializes MPI only under a launcher. Throws InputError if the MPI communicator does not match
// the launcher's tasks.
std::unique_ptr<Communicator> make_communicator();

// Under a launcher, returns SLURM_CPUS_PER_TASK, or 1 if that is unset. Otherwise returns the
// number of CPUs in this process's affinity mask.
Index get_default_thread_count();

// mpirun binds a rank to one core by default. If this rank's affinity mask has fewer than
// `thread_count` CPUs, replaces it with the launcher's larger mask.
void widen_affinity(Index thread_count);

// Raises malloc's mmap and trim thresholds, so that runs reuse freed memory without page faults.
void configure_allocator();

}  // namespace lexsweep
