#include <mpi.h>

#include <algorithm>
#include <list>
#include <map>
#include <set>
#include <thread>

#include "base/clock.hpp"
#include "lexsweep/error.hpp"
#include "transport/communicator.hpp"

namespace lexsweep {
namespace {

// MPI's default error handler aborts the job, so return codes are not checked. Only the main thread
// calls MPI.
class MpiCommunicator final : public Communicator {
 public:
  MpiCommunicator() {
    int thread_level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &thread_level);
    if (thread_level < MPI_THREAD_FUNNELED) {
      MPI_Finalize();
      throw InputError(
          "this MPI library does not support MPI_THREAD_FUNNELED, which worker threads need");
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;

  ~MpiCommunicator() override {
    for (Transfer& transfer : outgoing_) wait_for_request(transfer.request);
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    wait_for_request(barrier);
    MPI_Finalize();
  }

  int get_rank() const override { return rank_; }
  int size() const override { return size_; }

  void broadcast_bytes(std::string& bytes) override {
    std::uint64_t size = bytes.size();
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&size, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD, &request);
    wait_for_request(request);
    bytes.resize(size);
    for (std::uint64_t offset = 0; offset < size; offset += max_block_size) {
      MPI_Ibcast(&bytes[offset], static_cast<int>(std::min(max_block_size, size - offset)),
                 MPI_BYTE, 0, MPI_COMM_WORLD, &request);
      wait_for_request(request, 1ms);
    }
  }

  // Unlike MPI_Allgather, this opens only the connections that a sweep needs anyway.
  std::vector<Index> gather_values(Index value) override {
    std::vector<Index> values(size_);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Igather(&value, 1, MPI_UINT64_T, values.data(), 1, MPI_UINT64_T, 0, MPI_COMM_WORLD,
                &request);
    wait_for_request(request);
    MPI_Ibcast(values.data(), size_, MPI_UINT64_T, 0, MPI_COMM_WORLD, &request);
    wait_for_request(request);
    return values;
  }

  void send_message(int rank, std::string&& bytes) override {
    const auto start_send = [&](std::string block, Tag tag) {
      Transfer& transfer = outgoing_.emplace_back(Transfer{std::move(block)});
      MPI_Isend(transfer.bytes.data(), static_cast<int>(transfer.bytes.size()), MPI_BYTE, rank, tag,
                MPI_COMM_WORLD, &transfer.request);
    };
    std::size_t offset = 0;
    for (; bytes.size() - offset > max_block_size; offset += max_block_size)
      start_send(bytes.substr(offset, max_block_size), nonfinal_block);
    start_send(offset == 0 ? std::move(bytes) : bytes.substr(offset), final_block);
  }

  std::optional<std::string> receive_message() override {
    while (!outgoing_.empty() && is_complete(outgoing_.front().request)) outgoing_.pop_front();
    // Rotate the list, so that a send to a lost rank does not retain the later ones.
    if (!outgoing_.empty()) outgoing_.splice(outgoing_.end(), outgoing_, outgoing_.begin());
    // Probe twice, since the first MPI_Improbe may only advance MPI's progress engine.
    if (incoming_.size() < max_incoming_count && !try_start_receive()) try_start_receive();
    // Preserve each rank's message order, without letting one rank's stalled transfer block others.
    std::set<int> blocked_ranks;
    for (auto entry = incoming_.begin(); entry != incoming_.end();) {
      if (blocked_ranks.contains(entry->rank) || !is_complete(entry->request)) {
        blocked_ranks.insert(entry++->rank);
        continue;
      }
      Transfer transfer = std::move(*entry);
      entry = incoming_.erase(entry);
      if (transfer.tag == nonfinal_block) {
        partial_messages_[transfer.rank] += transfer.bytes;
      } else if (auto prefix = partial_messages_.extract(transfer.rank)) {
        return std::move(prefix.mapped()) + transfer.bytes;
      } else {
        return std::move(transfer.bytes);
      }
    }
    return std::nullopt;
  }

  bool is_transferring() const override { return !outgoing_.empty() || !incoming_.empty(); }
  void abort_job(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  static constexpr std::size_t max_incoming_count = 32;
  // MPI's byte count is an int, so a longer message is split into blocks of this size.
  static constexpr std::uint64_t max_block_size = 1 << 26;
  enum Tag : int { final_block, nonfinal_block };

  struct Transfer {
    std::string bytes;
    int rank = 0, tag = final_block;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  static bool is_complete(MPI_Request& request) {
    int completion_flag = 0;
    MPI_Test(&request, &completion_flag, MPI_STATUS_IGNORE);
    return completion_flag != 0;
  }

  // Polls with backoff, since a blocking call would busy-wait and slow down other ranks on its
  // core.
  static void wait_for_request(MPI_Request& request, Seconds max_delay = 5ms) {
    for (Backoff backoff(max_delay); !is_complete(request);) {
      std::this_thread::sleep_for(backoff.compute_next_delay(false));
    }
  }

  bool try_start_receive() {
    int has_message = 0, size = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &has_message, &message, &status);
    if (has_message == 0) return false;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Transfer& transfer = incoming_.emplace_back(
        Transfer{std::string(size, '\0'), status.MPI_SOURCE, status.MPI_TAG});
    MPI_Imrecv(transfer.bytes.data(), size, MPI_BYTE, &message, &transfer.request);
    return true;
  }

  int rank_ = 0, size_ = 1;
  // std::list keeps element addresses stable, and MPI holds pointers to the buffers.
  std::list<Transfer> outgoing_, incoming_;
  std::map<int, std::string> partial_messages_;  // indexed by sender rank
};

}  // namespace

std::unique_ptr<Communicator> make_mpi_communicator() {
  return std::make_unique<MpiCommunicator>();
}

}  // namespace lexsweep
