#pragma once

#include <string>
#include <variant>

#include "engine/dispatch.hpp"
#include "engine/run_context.hpp"
#include "study/model_command.hpp"

// Messages between processes: MPI ranks, and the child processes of isolated runs.
namespace lexsweep {

// The configuration that another process needs to compute a study's runs.
struct SweepSettings {
  std::shared_ptr<const Study> study;
  ModelCommand command{};
  RunOptions options{};
  Index thread_count = 0;  // per rank; 0 selects each rank's default
};

using ModelResolver = std::function<std::shared_ptr<const Model>(SweepSettings&)>;

struct ControlMessage {
  enum Kind {
    signal_received,  // to the master: the sender received a stop signal
    ping,             // to a rank, which echoes it as a liveness check
    shut_down,        // to a rank: cancel running batches, and send completed runs
    shutdown_ack,     // to the master: the sender's last message for the current SweepSettings
  };
  Kind kind = ping;
  int rank = 0;  // the sender
};

using Message = std::variant<Batch, WorkerEvent, ControlMessage>;

// Binary serialization, in native byte order. Both processes must run the same build.
std::string pack_message(const Message& message);
Message unpack_message(std::string_view bytes);
std::string pack_message(const SweepSettings& settings);
SweepSettings unpack_settings(std::string_view bytes);

}  // namespace lexsweep
