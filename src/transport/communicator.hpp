#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/range.hpp"

namespace lexsweep {

// Message passing between the ranks of a job. This base class is the single-process implementation,
// without MPI.
class Communicator {
 public:
  virtual ~Communicator() = default;

  virtual int get_rank() const { return 0; }
  virtual int size() const { return 1; }
  // Collective operations. broadcast_bytes() copies rank 0's `bytes` to every rank, and
  // gather_values() returns every rank's `value`, indexed by rank.
  virtual void broadcast_bytes(std::string& /*bytes*/) {}
  virtual std::vector<Index> gather_values(Index value) { return {value}; }

  // Non-blocking point-to-point operations. Messages from one rank arrive in order.
  virtual void send_message(int /*rank*/, std::string&& /*bytes*/) {}
  virtual std::optional<std::string> receive_message() { return std::nullopt; }
  // True while a transfer is incomplete. It progresses only during calls of receive_message().
  virtual bool is_transferring() const { return false; }
  // Terminates every rank with the exit status `status`.
  virtual void abort_job(int /*status*/) {}
};

// Initializes MPI. Throws InputError if the library does not support MPI_THREAD_FUNNELED.
std::unique_ptr<Communicator> make_mpi_communicator();

// Exponential backoff for polling: the delay resets to `min_delay` after activity, and otherwise
// grows to `max_delay`. A blocking MPI receive would busy-wait on a core.
class Backoff {
 public:
  explicit Backoff(Seconds max_delay) : max_delay_(max_delay) {}

  Seconds compute_next_delay(bool is_active) {
    delay_ = is_active ? min_delay : std::min(max_delay_, delay_ * 1.5);
    return delay_;
  }

 private:
  static constexpr Seconds min_delay = 50us;
  Seconds max_delay_, delay_ = min_delay;
};

}  // namespace lexsweep
