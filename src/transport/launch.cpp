#include "transport/launch.hpp"

#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <thread>

#include "base/file.hpp"
#include "lexsweep/error.hpp"

namespace lexsweep {
namespace {

std::optional<long> read_integer_variable(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? std::nullopt : std::optional(std::strtol(text, nullptr, 10));
}

// In an `srun --pty` shell, srun's environment variables describe the shell, and not its child
// processes.
bool is_in_interactive_srun_shell() {
  const std::optional<long> task_pid = read_integer_variable("SLURM_TASK_PID");
  if (!task_pid || *task_pid == ::getpid()) return false;
  std::error_code ignored_error;
  return std::filesystem::read_symlink(std::format("/proc/{}/fd/0", *task_pid), ignored_error)
      .string()
      .starts_with("/dev/pts/");
}

std::optional<long> get_launcher_rank() {
  if (const auto rank = read_integer_variable("OMPI_COMM_WORLD_RANK")) return rank;
  if (is_in_interactive_srun_shell()) return std::nullopt;
  const auto rank = read_integer_variable("PMIX_RANK");
  return rank ? rank : read_integer_variable("PMI_RANK");
}

// SLURM_NTASKS cannot be used, since it is also set in the batch shell. Open MPI ranks are excluded
// because mpirun starts its daemons with srun, and the ranks inherit srun's variables.
bool is_in_multitask_srun_step() {
  return read_integer_variable("SLURM_STEP_NUM_TASKS").value_or(1) > 1 &&
         !read_integer_variable("OMPI_COMM_WORLD_RANK") && !is_in_interactive_srun_shell();
}

}  // namespace

bool is_first_task() {
  return get_launcher_rank().value_or(is_in_multitask_srun_step()
                                          ? read_integer_variable("SLURM_PROCID").value_or(0)
                                          : 0) == 0;
}

std::unique_ptr<Communicator> make_communicator() {
  // A rank can initialise MPI only once, but a script that is a launcher's only task may run many
  // studies.
  const long rank_count = read_integer_variable("OMPI_COMM_WORLD_SIZE")
                              .or_else([] { return read_integer_variable("PMI_SIZE"); })
                              .or_else([] { return read_integer_variable("SLURM_STEP_NUM_TASKS"); })
                              .value_or(0);
  auto communicator = get_launcher_rank() && rank_count != 1 ? make_mpi_communicator()
                                                             : std::make_unique<Communicator>();
  if (communicator->size() == 1 && is_in_multitask_srun_step()) {
    throw InputError(
        "srun started these tasks without PMIx, so they cannot communicate; launch with "
        "'srun --mpi=pmix', or with mpirun");
  }
  if (get_launcher_rank() && (communicator->get_rank() != *get_launcher_rank() ||
                              (rank_count > 1 && communicator->size() == 1))) {
    throw InputError(
        std::format("the launcher started {} ranks, but the size of MPI_COMM_WORLD is {}. Start "
                    "lexsweep with the mpirun of the MPI library that it was built with",
                    rank_count, communicator->size()));
  }
  return communicator;
}

// A model may link the OpenMP runtime. If OMP_PROC_BIND is set, as on many clusters, the runtime
// binds the process to one CPU at load time. The affinity mask is therefore saved before shared
// libraries are initialized, and restored afterwards.
namespace {

cpu_set_t initial_affinity;
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] void save_affinity() {
  ::sched_getaffinity(0, sizeof initial_affinity, &initial_affinity);
}
[[gnu::used, gnu::section(".preinit_array")]] void (*const preinit_hook)() = save_affinity;
[[gnu::constructor]] void restore_affinity() {
  ::sched_setaffinity(0, sizeof initial_affinity, &initial_affinity);
}

}  // namespace

Index get_default_thread_count() {
  if (get_launcher_rank())
    return std::max(1L, read_integer_variable("SLURM_CPUS_PER_TASK").value_or(1));
  cpu_set_t allowed_cpus;
  if (::sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus) == 0)
    return CPU_COUNT(&allowed_cpus);
  return std::max(1U, std::thread::hardware_concurrency());
}

void widen_affinity(Index thread_count) {
  cpu_set_t rank_cpus, launcher_cpus;
  if (read_integer_variable("OMPI_COMM_WORLD_RANK") &&
      ::sched_getaffinity(0, sizeof rank_cpus, &rank_cpus) == 0 &&
      static_cast<Index>(CPU_COUNT(&rank_cpus)) < thread_count &&
      ::sched_getaffinity(::getppid(), sizeof launcher_cpus, &launcher_cpus) == 0 &&
      CPU_COUNT(&launcher_cpus) > CPU_COUNT(&rank_cpus)) {
    ::sched_setaffinity(0, sizeof launcher_cpus,
                        &launcher_cpus);  // threads created later inherit the mask
  }
}

void configure_allocator() {
#ifdef __GLIBC__
  ::mallopt(M_MMAP_THRESHOLD, 4 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
}

}  // namespace lexsweep
