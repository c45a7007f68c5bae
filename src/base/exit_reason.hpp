#pragma once

#include "lexsweep/error.hpp"

namespace lexsweep {

enum ExitStatus : int { exit_complete = 0, exit_failed = 1, exit_bad_input = 2, exit_stopped = 75 };

// The reason why `run` exited. It is more specific than the exit status, and determines the next
// step under Slurm. `run` writes the integer value to the file named by LEXSWEEP_EXIT_FILE.
enum class ExitReason {
  complete = 0,
  some_failed = 1,  // all runs were attempted, but a run failed or a point has no result
  bad_input = 2,
  busy = 73,  // another process is writing the file
  system_failed = 74,
  stopped = 75,
};

constexpr ExitStatus to_exit_status(ExitReason reason) {
  if (reason == ExitReason::busy) return exit_bad_input;
  return reason == ExitReason::system_failed ? exit_failed : static_cast<ExitStatus>(reason);
}

// Thrown when another process holds the lease on the results file.
class BusyError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace lexsweep
