#include "engine/run_checkpoint.hpp"

#include <format>

#include "engine/messages.hpp"
#include "engine/recorded_run.hpp"

namespace lexsweep {

std::optional<std::string> RunCheckpoint::load_bytes() {
  start_time_ = last_save_time_ = now();
  CheckpointStore& store = *context_.checkpoints;
  if (!store.may_have_checkpoints()) return std::nullopt;
  const std::string name = store.compute_name(run_.seed(), run_.point());
  std::optional<std::string> contents = store.load_checkpoint(name);
  if (!contents) return std::nullopt;
  stored_name_ = name;
  std::string recorded_values, model_bytes;
  StateArchive(std::move(*contents))(resumed_duration_, recorded_values, model_bytes);
  run_.restore_values(
      std::get<BatchResult>(std::get<WorkerEvent>(unpack_message(recorded_values))).results);
  return model_bytes;
}

bool RunCheckpoint::is_due() {
  if (!start_time_) throw std::logic_error("a model must load its checkpoint before it saves");
  due_time_ = now();
  if (!context_.stop_source.stop_requested())
    return due_time_ - last_save_time_ >=
           context_.checkpoints->get_interval(due_time_ - *start_time_);
  if (!delays_cancellation()) throw Cancelled();
  return true;
}

void RunCheckpoint::save_bytes(std::string_view bytes) {
  if (!start_time_) throw std::logic_error("a model must load its checkpoint before it saves");
  Seconds duration = resumed_duration_ + (now() - *start_time_) / static_cast<double>(tile_size_);
  if (duration > context_.options.timeout)
    throw std::runtime_error(describe_timeout(context_.options.timeout));
  const TimePoint save_start_time = due_time_ > last_save_time_ ? due_time_ : now();
  StateArchive archive;
  archive(duration, pack_message(Message(WorkerEvent(BatchResult{.results = run_.copy_values()}))),
          std::string(bytes));
  stored_name_ = context_.checkpoints->compute_name(run_.seed(), run_.point());
  context_.checkpoints->save_checkpoint(stored_name_, archive.get_bytes(), save_start_time);
  last_save_time_ = now();
  if (context_.stop_source.stop_requested()) grace_deadline_ = last_save_time_;
}

bool RunCheckpoint::delays_cancellation() {
  constexpr Seconds min_unsaved_duration = 100ms;
  const TimePoint time = now();
  if (!grace_deadline_)
    grace_deadline_ = start_time_ && time - last_save_time_ > min_unsaved_duration
                          ? time + checkpoint_grace_period
                          : time;
  return time < *grace_deadline_;
}

}  // namespace lexsweep
