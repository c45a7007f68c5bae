#include "engine/messages.hpp"

#include <cereal/archives/binary.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/common.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

namespace lexsweep {

template <class Archive>
void serialize(Archive& archive, Range& range) {
  archive(range.begin, range.end);
}

template <class Archive>
void serialize(Archive& archive, Trial& trial) {
  archive(trial.seed_offset, trial.values);
}

template <class Archive>
void serialize(Archive& archive, Batch& batch) {
  archive(batch.worker, batch.positions, batch.time_budget, batch.trials);
}

template <class Archive>
void serialize(Archive& archive, Failure& failure) {
  archive(failure.cell, failure.message, failure.has_crashed);
}

template <class Archive>
void serialize(Archive& archive, RunCost& cost) {
  archive(cost.end, cost.duration, cost.peak_bytes);
}

template <class Archive>
void serialize(Archive& archive, Dimension& dimension) {
  archive(dimension.name, dimension.labels);
}

template <class Archive>
void serialize(Archive& archive, Measure& measure) {
  archive(measure.name, measure.help, measure.shape, measure.repeatable, measure.dimensions,
          measure.ends_early, measure.type.bounds.low, measure.type.bounds.high,
          measure.type.is_boolean, measure.is_count);
}

template <class Archive>
void serialize(Archive& archive, DynamicValues::Entry& entry) {
  archive(entry.run_index, entry.shape_index, entry.value_range);
}

template <class Archive>
void serialize(Archive& archive, ControlMessage& message) {
  archive(message.kind, message.rank);
}

template <class Archive>
void serialize(Archive& archive, ReleasedRuns& released_runs) {
  archive(released_runs.worker, released_runs.positions);
}

template <class Archive>
void serialize(Archive& archive, BatchResult& batch_result) {
  ResultBatch& results = batch_result.results;
  archive(batch_result.worker, batch_result.duration, results.cells, results.values,
          results.failures, results.costs, results.checkpoint_names, results.dynamic_values.shapes,
          results.dynamic_values.entries, results.dynamic_values.values);
  // Serialize `status` as one block, since cereal would process an enum vector element by element.
  Index run_count = results.run_count();
  archive(run_count);
  if constexpr (Archive::is_loading::value) results.status.resize(run_count);
  archive(cereal::binary_data(results.status.data(), run_count));
}

template <class Archive>
void serialize(Archive& archive, SweepSettings& settings) {
  std::string study = Archive::is_saving::value ? serialize_study(*settings.study) : "";
  RunOptions& options = settings.options;
  ModelCommand& command = settings.command;
  archive(study, settings.thread_count, options.share_work, options.isolate, options.measures_costs,
          options.timeout, options.checkpoint_directory, options.last_redo, command.argv,
          command.directory, command.timeout, command.files, command.imported_files,
          command.are_files_recorded, command.function.file, command.function.name,
          command.function.source, command.package_directory);
  if constexpr (Archive::is_loading::value)
    settings.study = std::make_shared<const Study>(deserialize_study(study));
}

namespace {

template <class T>
std::string to_bytes(const T& value) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive archive(stream);
  archive(value);
  return std::move(stream).str();
}

template <class T>
T from_bytes(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  cereal::BinaryInputArchive archive(stream);
  T value;
  archive(value);
  return value;
}

}  // namespace

std::string pack_message(const Message& message) { return to_bytes(message); }
std::string pack_message(const SweepSettings& settings) { return to_bytes(settings); }
Message unpack_message(std::string_view bytes) { return from_bytes<Message>(bytes); }
SweepSettings unpack_settings(std::string_view bytes) { return from_bytes<SweepSettings>(bytes); }

}  // namespace lexsweep
