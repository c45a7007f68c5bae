#include "transport/cluster.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

#include "base/clock.hpp"
#include "base/log.hpp"
#include "engine/worker_pool.hpp"
#include "transport/launch.hpp"

namespace lexsweep {

// Local threads wake rank 0 through a condition variable. Messages from other ranks are polled.
class Cluster::RankWorkers final : public Workers {
 public:
  RankWorkers(Cluster& cluster, std::vector<Index> worker_offsets,
              std::shared_ptr<RunContext> context)
      : cluster_(cluster),
        communicator_(cluster.communicator_),
        worker_offsets_(std::move(worker_offsets)),
        pool_(std::move(context), worker_offsets_[1]),
        ranks_(communicator_.size()) {}
  RankWorkers(const RankWorkers&) = delete;
  RankWorkers& operator=(const RankWorkers&) = delete;
  ~RankWorkers() override {
    if (!is_shut_down_) shut_down([](const BatchResult& /*batch_result*/) {});
  }

  Index get_worker_count() const override { return worker_offsets_.back(); }
  StopReason get_failure() const override {
    return was_signalled_    ? StopReason::signal
           : lost_count_ > 0 ? StopReason::unresponsive_rank
                             : StopReason::none;
  }
  Index get_rank(Index worker) const override {
    return std::ranges::upper_bound(worker_offsets_, worker) - worker_offsets_.begin() - 1;
  }
  bool is_silent(Index worker) const override { return is_rank_silent(ranks_[get_rank(worker)]); }

  void start_batch(Batch batch) override {
    const Index rank = get_rank(batch.worker);
    if (rank == 0) return pool_.start_batch(std::move(batch));
    communicator_.send_message(static_cast<int>(rank), pack_message(Message(std::move(batch))));
  }

  std::vector<WorkerEvent> collect_events(bool has_capacity) override {
    constexpr int max_receive_count = 16;
    const bool was_active = std::exchange(is_active_, false);
    const Seconds delay =
        backoff_.compute_next_delay(was_active || communicator_.is_transferring());
    std::vector<WorkerEvent> events = pool_.wait_for_events(was_active ? 0s : delay);
    for (int count = 0; has_capacity && count < max_receive_count; ++count) {
      const auto bytes = communicator_.receive_message();
      if (!bytes) break;
      is_active_ = true;
      Message message = unpack_message(*bytes);
      if (auto* event = std::get_if<WorkerEvent>(&message)) {
        events.push_back(std::move(*event));
      } else {
        handle_control_message(std::get<ControlMessage>(message));
      }
    }
    if (has_capacity && !is_shut_down_) check_rank_liveness();
    return events;
  }

  void shut_down(const std::function<void(BatchResult)>& on_result) override {
    is_shut_down_ = true;
    pool_.cancel_runs();
    for (int rank = 1; rank < communicator_.size(); ++rank) {
      communicator_.send_message(rank,
                                 pack_message(Message(ControlMessage{ControlMessage::shut_down})));
    }
    // Use a shorter timeout after a signal or failure, to leave time to commit the received
    // results. Do not wait for ranks that are already silent.
    const bool is_urgent =
        poll_stop_reason(no_deadline) != StopReason::none || get_failure() != StopReason::none;
    const Seconds ping_timeout = std::min<Seconds>(cluster_.ping_timeout_, is_urgent ? 5s : 10s);
    const auto is_pending = [](const RankState& state) {
      return !state.has_acknowledged && !(state.has_responded && is_rank_silent(state));
    };
    const auto remote_ranks = std::span(ranks_).subspan(1);
    for (TimePoint deadline = now() + ping_timeout; std::ranges::any_of(remote_ranks, is_pending) &&
                                                    (now() < deadline || is_any_rank_starting());) {
      forward_results(on_result);
      if (is_active_) deadline = now() + ping_timeout;
    }
    if (!std::ranges::all_of(remote_ranks, &RankState::has_acknowledged))
      cluster_.is_responsive_ = false;
    pool_.shut_down(on_result);
  }

 private:
  struct RankState {
    bool has_responded = false;
    bool has_acknowledged = false, is_lost = false;
    int missed_round_count = 0;
  };

  static bool is_rank_silent(const RankState& state) {
    constexpr int max_missed_round_count = 4;
    return state.missed_round_count >= max_missed_round_count;
  }

  // A rank may take minutes to start a command model, which can exceed the duration of a short
  // sweep.
  bool is_any_rank_starting() const {
    return get_failure() == StopReason::none &&
           poll_stop_reason(start_time_ + 3 * cluster_.ping_timeout_) == StopReason::none &&
           !std::all_of(ranks_.begin() + 1, ranks_.end(), std::mem_fn(&RankState::has_responded));
  }

  void handle_control_message(ControlMessage message) {
    lost_count_ -= ranks_[message.rank].is_lost ? 1 : 0;
    ranks_[message.rank] = {true, message.kind == ControlMessage::shutdown_ack};
    if (message.kind == ControlMessage::signal_received) was_signalled_ = true;
  }

  // Pings each rank, since a hung rank would never return its batch. The timeout counts polling
  // rounds instead of elapsed time, so that suspending the entire job does not trigger it.
  void check_rank_liveness() {
    if (now() < next_round_time_) return;
    // The interval grows with the rank count, which bounds the master's message rate.
    const Seconds interval = std::min<Seconds>(cluster_.ping_timeout_ / 4,
                                               std::max<Seconds>(1s, 500us * communicator_.size()));
    next_round_time_ = now() + interval;
    for (int rank = 1; rank < communicator_.size(); ++rank) {
      RankState& state = ranks_[rank];
      if (state.missed_round_count++ == 0)
        communicator_.send_message(rank,
                                   pack_message(Message(ControlMessage{ControlMessage::ping})));
      if (state.is_lost || state.missed_round_count * interval <=
                               (state.has_responded ? 1 : 3) * cluster_.ping_timeout_)
        continue;
      log_warning(std::format("Rank {} is unresponsive (ping timeout).", rank));
      state.is_lost = true;
      ++lost_count_;
    }
  }

  Cluster& cluster_;
  Communicator& communicator_;
  std::vector<Index> worker_offsets_;
  WorkerPool pool_;
  std::vector<RankState> ranks_;
  Backoff backoff_{communicator_.size() > 1 ? 2ms : 10ms};
  int lost_count_ = 0;
  TimePoint start_time_ = now(), next_round_time_{};
  bool was_signalled_ = false, is_active_ = true, is_shut_down_ = false;
};

Cluster::~Cluster() {
  std::string empty_settings;
  if (is_responsive_) communicator_.broadcast_bytes(empty_settings);
}

std::unique_ptr<Workers> Cluster::start_workers(std::shared_ptr<RunContext> context,
                                                const ModelCommand& command, Index thread_count) {
  // A broadcast needs every rank, so after losing one, only rank 0 can compute.
  if (!is_responsive_) {
    return std::make_unique<WorkerPool>(
        std::move(context), thread_count > 0 ? thread_count : get_default_thread_count());
  }
  std::string bytes = communicator_.size() > 1
                          ? pack_message(SweepSettings{context->shared_study, command,
                                                       context->options, thread_count})
                          : "";
  // Until RankWorkers is constructed, an exception would leave the ranks without a shutdown
  // message.
  is_responsive_ = communicator_.size() == 1;
  communicator_.broadcast_bytes(bytes);
  auto workers = std::make_unique<RankWorkers>(
      *this, gather_worker_offsets(communicator_, thread_count), std::move(context));
  is_responsive_ = true;
  return workers;
}

std::vector<Index> gather_worker_offsets(Communicator& communicator, Index thread_count) {
  if (thread_count == 0) thread_count = get_default_thread_count();
  widen_affinity(thread_count);
  const std::vector<Index> thread_counts = communicator.gather_values(thread_count);
  std::vector<Index> worker_offsets = {0};
  std::partial_sum(thread_counts.begin(), thread_counts.end(), std::back_inserter(worker_offsets));
  return worker_offsets;
}

}  // namespace lexsweep
