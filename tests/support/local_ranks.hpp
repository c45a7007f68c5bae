#pragma once

#include <atomic>
#include <barrier>
#include <deque>
#include <mutex>
#include <thread>

#include "engine/messages.hpp"
#include "transport/communicator.hpp"

namespace lexsweep::testing {

// Simulates MPI ranks with threads of this process. Every rank except 0 runs the production worker
// loop.
class LocalRanks {
 public:
  LocalRanks(int size, const std::shared_ptr<const Model>& model);
  LocalRanks(const LocalRanks&) = delete;
  LocalRanks& operator=(const LocalRanks&) = delete;
  // Joins the worker threads. The master must have shut down the workers first.
  ~LocalRanks();

  // Returns the communicator of rank 0.
  Communicator& get_master();
  // Suspends message delivery to `rank`, and resumes it for the previous one. -1 suspends no rank.
  void suspend_rank(int rank) { suspended_rank_ = rank; }

 private:
  class Rank;

  std::mutex mutex_;
  std::barrier<> barrier_;
  std::string broadcast_buffer_;
  std::vector<Index> gather_buffer_;
  std::vector<std::deque<std::string>> message_queues_;
  std::atomic<int> suspended_rank_ = -1;
  std::vector<std::unique_ptr<Rank>> ranks_;
  std::vector<std::jthread> threads_;
};

}  // namespace lexsweep::testing
