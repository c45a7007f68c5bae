#pragma once

#include <memory>

#include "engine/messages.hpp"
#include "transport/communicator.hpp"

namespace lexsweep {

// Rank 0's interface to all ranks. The other ranks wait in serve_master() for SweepSettings, run
// batches until they are shut down, and wait again. The destructor broadcasts empty settings, which
// make serve_master() return.
class Cluster {
 public:
  explicit Cluster(Communicator& communicator, Seconds ping_timeout = 60s)
      : communicator_(communicator), ping_timeout_(ping_timeout) {}
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  // Starts worker threads for `context` on every rank, including rank 0. The result must be
  // destroyed before the next call. `thread_count` is per rank; 0 selects each rank's default.
  std::unique_ptr<Workers> start_workers(std::shared_ptr<RunContext> context,
                                         const ModelCommand& command, Index thread_count);

  // False once a rank is unresponsive. The MPI job must then be aborted.
  bool is_responsive() const { return is_responsive_; }

 private:
  class RankWorkers;

  Communicator& communicator_;
  Seconds ping_timeout_;  // the maximum time for a rank to respond to a ping
  bool is_responsive_ = true;
};

// A collective operation. Returns the first worker index of each rank, followed by the total worker
// count. A `thread_count` of 0 selects this rank's default.
std::vector<Index> gather_worker_offsets(Communicator& communicator, Index thread_count);

}  // namespace lexsweep
