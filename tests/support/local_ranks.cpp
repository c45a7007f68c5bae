#include "support/local_ranks.hpp"

#include "transport/worker.hpp"

namespace lexsweep::testing {

class LocalRanks::Rank final : public Communicator {
 public:
  Rank(LocalRanks& owner, int rank) : owner_(owner), rank_(rank) {}

  int get_rank() const override { return rank_; }
  int size() const override { return static_cast<int>(owner_.message_queues_.size()); }

  void broadcast_bytes(std::string& bytes) override {
    if (rank_ == 0) owner_.broadcast_buffer_ = bytes;
    owner_.barrier_.arrive_and_wait();
    bytes = owner_.broadcast_buffer_;
    owner_.barrier_.arrive_and_wait();
  }
  std::vector<Index> gather_values(Index value) override {
    owner_.gather_buffer_[rank_] = value;
    owner_.barrier_.arrive_and_wait();
    return owner_.gather_buffer_;
  }
  void send_message(int rank, std::string&& bytes) override {
    const std::scoped_lock guard(owner_.mutex_);
    owner_.message_queues_[rank].push_back(std::move(bytes));
  }
  std::optional<std::string> receive_message() override {
    const std::scoped_lock guard(owner_.mutex_);
    std::deque<std::string>& queue = owner_.message_queues_[rank_];
    if (queue.empty() || owner_.suspended_rank_ == rank_) return std::nullopt;
    std::string bytes = std::move(queue.front());
    queue.pop_front();
    return bytes;
  }

 private:
  LocalRanks& owner_;
  int rank_;
};

LocalRanks::LocalRanks(int size, const std::shared_ptr<const Model>& model)
    : barrier_(size), gather_buffer_(size), message_queues_(size) {
  for (int rank = 0; rank < size; ++rank) ranks_.push_back(std::make_unique<Rank>(*this, rank));
  for (int rank = 1; rank < size; ++rank) {
    threads_.emplace_back([this, rank, model] {
      serve_master(*ranks_[rank], [&](SweepSettings& /*settings*/) { return model; });
    });
  }
}

LocalRanks::~LocalRanks() = default;

Communicator& LocalRanks::get_master() { return *ranks_.front(); }

}  // namespace lexsweep::testing
