#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>

#include "engine/checkpoint_store.hpp"
#include "engine/external_model.hpp"
#include "engine/order.hpp"
#include "study/study.hpp"

namespace lexsweep {

// Execution options. They do not affect results.
struct RunOptions {
  bool share_work = true;       // see Model::run_together
  bool isolate = false;         // run in child processes; see make_backend
  bool measures_costs = false;  // fill in ResultBatch::costs
  // The limit on each run's duration. A compiled model needs `isolate` to enforce it.
  Seconds timeout = no_timeout;
  std::string checkpoint_directory{};  // empty to disable checkpoints
  std::string last_redo{};  // identifies the latest --redo, which invalidates earlier checkpoints
};

// Returns the failure message of a run that has exceeded `timeout`.
std::string describe_timeout(Seconds timeout);

// A model with its description and parsed input files, which several studies can share.
struct PreparedModel {
  PreparedModel(std::shared_ptr<const Model> source_model, const Inputs::Files& files)
      : model(std::move(source_model)), description(model->describe()), inputs(files) {}

  const std::shared_ptr<const Model> model;
  const Description description;
  const Inputs inputs;
};

// The state that all threads of a process share while they compute a study's runs.
struct RunContext {
  RunContext(const std::shared_ptr<const Study>& source_study,
             std::shared_ptr<const Model> source_model, RunOptions run_options = {});
  RunContext(std::shared_ptr<const Study> source_study,
             std::shared_ptr<const PreparedModel> source_model, RunOptions run_options = {});

  const std::shared_ptr<const Study> shared_study;
  const Study& study;
  const std::shared_ptr<const PreparedModel> prepared_model;
  const std::shared_ptr<const Model>& model = prepared_model->model;
  // Points to `model` if that is an ExternalModel, and is otherwise null.
  const ExternalModel* const external_model = dynamic_cast<const ExternalModel*>(model.get());
  const Description& description = prepared_model->description;
  const Inputs& inputs = prepared_model->inputs;
  const RunOptions options;
  const Order order;
  const std::vector<std::int64_t> steps;
  const std::vector<Index> array_widths;  // empty if the study has a dynamic schema
  // For each declared measure, its index in Study::arrays, or nullopt if it is not stored.
  std::vector<std::optional<std::size_t>> array_indices;
  std::unique_ptr<CheckpointStore> checkpoints;  // null if they are disabled
  // Cancels the runs in progress.
  std::stop_source stop_source;

  // For `replay`: the callback that prints a table row, the steps to print, and the table's name.
  std::function<void(std::int64_t step, std::span<const Value>)> print_row;
  Series printed_steps;
  std::string printed_table;
};

}  // namespace lexsweep
