// If the child crashes, its positions are bisected to isolate the crashing run, and only that run
// fails. The child re-executes this program: fork without exec would be faster, but is unsafe once
// MPI has registered memory with an InfiniBand or EFA adapter. Frames use the child's standard
// input, which is a socket, so the model's stdout and stderr still reach the user.
#include "engine/child_process_backend.hpp"

#include <csignal>
#include <ranges>
#include <thread>

#include "base/channel.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "engine/backend.hpp"
#include "engine/run_recorder.hpp"

namespace lexsweep {
namespace {

struct ChildFailure {
  bool has_timed_out = false;
  int wait_status = 0;
};

class ChildProcessBackend final : public Backend {
 public:
  explicit ChildProcessBackend(const RunContext& context) : context_(context), recorder_(context) {}

  Ranges run_batch(BatchCursor& cursor, const Trials& trials, ResultBatch& results) override {
    for (std::vector<Index> positions;
         !context_.stop_source.stop_requested() && cursor.claim_tile(positions);
         positions.clear()) {
      // Send up to half the batch per message, since a round trip costs more than a short run.
      while (positions.size() < cursor.get_run_count() / 2 && cursor.claim_tile(positions))
        continue;
      run_or_bisect(positions, trials, results);
    }
    return {};
  }

 private:
  void run_or_bisect(std::span<const Index> positions, const Trials& trials, ResultBatch& results) {
    TimePoint start_time = now();
    std::expected<void, ChildFailure> result = run_in_child(positions, trials, results);
    if (result) return;
    if (positions.size() > 1) {
      // After a timeout, each bisection would take as long again.
      const std::size_t part_size =
          result.error().has_timed_out ? 1 : ceil_div(positions.size(), 2);
      for (const auto part : positions | std::views::chunk(part_size))
        run_or_bisect(part, trials, results);
      return;
    }
    // Retry a crash once, since another process may have killed the child.
    if (!result.error().has_timed_out) {
      start_time = now();
      if ((result = run_in_child(positions, trials, results))) return;
    }
    const auto [has_timed_out, wait_status] = result.error();
    const std::string message =
        has_timed_out ? describe_timeout(context_.options.timeout)
                      : "the run crashed its process, which " + describe_exit(wait_status);
    recorder_.add_failure(positions.front(), trials, {0, message, !has_timed_out}, results);
    if (context_.options.measures_costs)
      results.add_cost(results.run_count(), now() - start_time, 0);
  }

  // Starts the child, and waits until it has loaded the model, which does not count towards a
  // timeout.
  bool start_child() {
    child_ = std::make_unique<Process>(StringList{"/proc/self/exe", isolated_worker_option},
                                       ProcessOptions{.captures_output = false});
    child_->queue_input(
        encode_frame({pack_message(SweepSettings{context_.shared_study, {}, context_.options})}));
    return receive_frame(no_deadline).has_value();
  }

  // Appends the runs at `positions` to `results`, unless the child terminates or times out.
  std::expected<void, ChildFailure> run_in_child(std::span<const Index> positions,
                                                 const Trials& trials, ResultBatch& results) {
    TimePoint deadline = no_deadline;
    if (child_ || start_child()) {
      Batch batch = {.positions = {}, .trials = trials};
      for (const Index position : positions)
        append_range(batch.positions, {position, position + 1});
      child_->queue_input(encode_frame({pack_message(Message(std::move(batch)))}));
      deadline = now() + context_.options.timeout;
      if (const auto bytes = receive_frame(deadline)) {
        append_batch(results,
                     std::get<BatchResult>(std::get<WorkerEvent>(unpack_message(*bytes))).results);
        return {};
      }
    }
    if (get_stop_signal() != 0) throw Cancelled();
    const bool has_timed_out = now() > deadline;
    if (has_timed_out) child_->signal_group(SIGKILL);
    return std::unexpected(
        ChildFailure{has_timed_out, std::exchange(child_, nullptr)->close_and_wait()});
  }

  std::optional<std::string> receive_frame(TimePoint deadline) {
    return read_frame([&](std::size_t size) { return read_bytes(size, deadline); });
  }

  std::optional<std::string> read_bytes(std::size_t size, TimePoint deadline) {
    for (bool had_exited = false; !context_.stop_source.stop_requested();
         had_exited = child_->has_exited()) {
      if (auto bytes = child_->read_bytes(size, 50ms)) return bytes;
      if (had_exited || child_->is_output_closed() || now() > deadline) return std::nullopt;
    }
    // The child exits once its run has saved a checkpoint, or has been cancelled.
    if (context_.checkpoints && !child_->has_exited()) {
      ::kill(child_->get_pid(), SIGUSR1);
      child_->read_bytes(size, 1.25 * checkpoint_grace_period);
    }
    child_->signal_group(SIGKILL);
    throw Cancelled();
  }

  const RunContext& context_;
  RunRecorder recorder_;
  std::unique_ptr<Process> child_;
};

}  // namespace

std::unique_ptr<Backend> make_child_process_backend(const RunContext& context) {
  return std::make_unique<ChildProcessBackend>(context);
}

void serve_parent(const ModelResolver& find_model) try {
  // Slurm signals every process of a job, and a run may need to save its checkpoint first.
  install_stop_handlers();
  const ParentChannel channel;
  const std::optional<std::string> first_frame = channel.receive_frame();
  if (!first_frame) return;
  SweepSettings settings = unpack_settings(*first_frame);
  RunContext context(settings.study, find_model(settings), settings.options);
  // Parse the input files in advance, so that the first run's duration excludes parsing.
  Study prepared_study = context.study;
  prepare_points(prepared_study, *context.model, context.inputs);
  const std::unique_ptr<Backend> backend = make_thread_backend(context);
  const std::jthread signal_thread([&](const std::stop_token& stop_token) {
    while (sleep_unless_stopped(20ms, stop_token)) {
      if (get_stop_signal() != 0) context.stop_source.request_stop();
    }
  });
  channel.send_frame({"ready"});
  while (const auto frame = channel.receive_frame()) {
    const Batch batch = std::get<Batch>(unpack_message(*frame));
    BatchResult batch_result = {
        .results = run_entire_batch(*backend, context, batch.positions, batch.trials)};
    channel.send_frame({pack_message(Message(WorkerEvent(std::move(batch_result))))});
  }
} catch (const Cancelled&) {
  return;
}

}  // namespace lexsweep
