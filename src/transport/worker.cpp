#include "transport/worker.hpp"

#include <format>

#include "base/exit_reason.hpp"
#include "base/log.hpp"
#include "base/signals.hpp"
#include "base/version.hpp"
#include "engine/worker_pool.hpp"
#include "transport/cluster.hpp"

namespace lexsweep {
namespace {

// Forwards messages between the master and `pool`, until the master sends
// ControlMessage::shut_down.
void relay_messages(Communicator& communicator, WorkerPool& pool) {
  const auto send_to_master = [&](const Message& message) {
    communicator.send_message(0, pack_message(message));
  };
  bool was_signalled = false, is_active = true;
  Backoff backoff(10ms);
  while (true) {
    const Seconds delay = backoff.compute_next_delay(std::exchange(is_active, false));
    for (WorkerEvent& event : pool.wait_for_events(
             communicator.is_transferring() ? std::min<Seconds>(delay, 1ms) : delay)) {
      send_to_master(std::move(event));
      is_active = true;
    }
    if (!was_signalled && get_stop_signal() != 0) {
      was_signalled = true;
      pool.cancel_runs();
      send_to_master(ControlMessage{ControlMessage::signal_received, communicator.get_rank()});
    }
    while (const auto bytes = communicator.receive_message()) {
      Message message = unpack_message(*bytes);
      if (auto* batch = std::get_if<Batch>(&message)) {
        pool.start_batch(std::move(*batch));
      } else if (std::get<ControlMessage>(message).kind == ControlMessage::ping) {
        send_to_master(ControlMessage{ControlMessage::ping, communicator.get_rank()});
      } else {
        pool.shut_down([&](BatchResult batch_result) {
          send_to_master(WorkerEvent(std::move(batch_result)));
        });
        return send_to_master(
            ControlMessage{ControlMessage::shutdown_ack, communicator.get_rank()});
      }
    }
  }
}

}  // namespace

void serve_master(Communicator& communicator, const ModelResolver& find_model) try {
  while (true) {
    std::string bytes;
    communicator.broadcast_bytes(bytes);
    if (bytes.empty()) return;
    SweepSettings settings = unpack_settings(std::exchange(bytes, {}));
    const std::vector<Index> worker_offsets =
        gather_worker_offsets(communicator, settings.thread_count);
    const Index first_worker = worker_offsets[communicator.get_rank()];
    WorkerPool pool(
        std::make_shared<RunContext>(settings.study, find_model(settings), settings.options),
        worker_offsets[communicator.get_rank() + 1] - first_worker, first_worker);
    relay_messages(communicator, pool);
  }
} catch (const std::exception& error) {
  log_error(
      std::format("rank {} on {}: {}", communicator.get_rank(), get_host_name(), error.what()));
  communicator.abort_job(get_stop_signal() != 0 ? exit_stopped : exit_failed);
}

}  // namespace lexsweep
