#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/file.hpp"
#include "job/claims_reader.hpp"
#include "slurm/settings.hpp"
#include "study/model_command.hpp"
#include "study/study.hpp"

namespace lexsweep {

// A validated job. Only `study` is stored in the results file.
struct Job {
  std::string name;            // the job file's name, without directory or extension
  std::string sweep_location;  // "file:line", for error messages about the sweep's size
  std::vector<ClaimLocation> claim_locations;
  Study study;
  ModelCommand command;
  SlurmSettings slurm;
  std::shared_ptr<const Model> model;
  // Jobs to run before this one, with the same results file. They share this job's model.
  std::vector<Job> earlier_jobs;
};

// Command-line values that take precedence over the job file.
struct Overrides {
  std::string seeds;
  StringList settings;    // NAME=VALUE
  Path base_directory{};  // for relative paths; if empty, the job file's directory
};

// Resolves a model by `name`, or starts the ModelCommand and records the model's files in it.
// Throws InputError.
using ModelFinder = std::function<ResolvedModel(const std::string& name, ModelCommand&)>;

// Reads and validates the job file at `path`. Throws InputError with the file, line and cause.
Job read_job(const Path& path, const Overrides& overrides, const ModelFinder& find_model);
// Parses and validates the job `text`. `path` supplies the job's name, its default base directory
// and the file name in error messages.
Job parse_job(const Path& path, const std::string& text, const Overrides& overrides,
              const ModelFinder& find_model);
// Parses `text` as the value of a job's `model` key, and sets `command` for an external model.
ResolvedModel parse_model(const std::string& text, const ModelFinder& find_model,
                          ModelCommand& command);

}  // namespace lexsweep
