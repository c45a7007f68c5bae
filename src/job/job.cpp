#include "job/job.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "base/clock.hpp"
#include "job/bounds_reader.hpp"
#include "job/derived_reader.hpp"
#include "job/precision_reader.hpp"
#include "job/search_reader.hpp"
#include "job/sweep_reader.hpp"
#include "job/values.hpp"
#include "job/yaml_tree.hpp"
#include "job/yaml_writer.hpp"
#include "lexsweep/text.hpp"
#include "study/derived.hpp"
#include "study/measures.hpp"
#include "study/presets.hpp"

namespace lexsweep {
namespace {

constexpr std::size_t max_job_megabytes = 1;

// Returns the model measures that `node` lists, plus those that formulas, claims, a precision or a
// search reference. An empty result means all measures.
StringList read_measures(const Node* node, const Description& model, const Study& study) {
  StringList listed_names, selected_names, valid_names = get_names(model.measures);
  if (node == nullptr) return selected_names;
  const StringList derived_names = get_names(study.derived_measures);
  valid_names.insert(valid_names.end(), derived_names.begin(), derived_names.end());
  for (const Node* item : node->to_node_list()) {
    if (!model.measures.empty()) item->match_scalar(valid_names, "measure");
    if (find_name_index(item->get_scalar("a measure"), listed_names))
      item->throw_error(std::format("the measure {} is repeated", item->text));
    if (!find_name_index(listed_names.emplace_back(item->text), derived_names))
      selected_names.push_back(item->text);
  }
  if (listed_names.empty()) node->throw_error("the list of measures is empty");
  for (const std::string& name : get_used_measures(study)) {
    // check_claims reports an unknown name with its line.
    if ((model.measures.empty() || find_name_index(name, valid_names)) &&
        !find_name_index(name, selected_names))
      selected_names.push_back(name);
  }
  return selected_names;
}

void check_final_values_are_recorded(const Node& record, const Study& study) {
  const Series& series = study.series;
  const auto is_last_step_recorded = [&](std::int64_t length) {
    return series.is_step_recorded(length, length);
  };
  if (study.has_dynamic_schema || std::ranges::all_of(series.lengths, is_last_step_recorded))
    return;
  for (const std::string& name : get_referenced_measures(study)) {
    const Measure& measure = get_by_name(study.arrays, name, "measure");
    if (measure.is_series() && !measure.ends_early)
      record.throw_error(
          std::format("the job uses the final value of {}, so add 'last' to the steps here", name));
  }
}

void read_record(const Node& record, const Description& model, Series& series) {
  record.check_allowed_keys(model.step_name.empty() ? StringList{} : StringList{model.step_name},
                            "record");
  if (record.entries.empty()) return;
  const Node& steps = *record.entries.front().value;
  Node numbered_steps = steps;
  const auto is_last_keyword = [](const Node& item) { return fold_case(item.text) == "last"; };
  series.is_last_requested =
      is_last_keyword(steps) ||
      std::erase_if(numbered_steps.items, [&](auto& item) { return is_last_keyword(*item); }) > 0;
  if (series.is_last_requested && numbered_steps.items.empty()) return;
  for (const Value& step :
       read_values(numbered_steps, make_integer_parameter(model.step_name, {1, 1e15}))) {
    series.requested_steps.push_back(std::get<std::int64_t>(step));
  }
  std::ranges::sort(series.requested_steps);
}

// Each axis, coordinate and measure is a dataset and a CSV column, so their names must be unique.
// An axis may share its name with a fixed parameter, which a later model version may have added.
void check_axis_names(const Node& key, const Axis& axis, const Description& model,
                      const Space& space) {
  StringList used_names = get_reserved_names(model);
  for (const Measure& measure : model.measures) used_names.push_back(measure.name);
  for (const Dimension& dimension : collect_dimensions(model.measures))
    used_names.push_back(dimension.name);
  used_names.push_back(model.step_name);
  for (const Parameter& parameter : model.parameters) {
    if (axis.find_column(parameter.name) == nullptr && space.is_varied(parameter.name))
      used_names.push_back(parameter.name);
  }
  if (find_name_index(axis.name, used_names)) {
    key.throw_error(
        std::format("an axis cannot be named '{}': a measure, dimension or parameter has "
                    "that name",
                    axis.name));
  }
}

void read_settings(const Node& root, const Overrides& overrides, SweepReader& reader) {
  // The last --set of a parameter takes precedence. SweepReader retains the first value that it
  // receives, so iterate in reverse.
  for (const auto& text : overrides.settings | std::views::reverse) {
    reader.apply_override(text);
  }
  if (const Node* parameters = root.find_value("parameters")) {
    for (const auto& [key, value] : parameters->get_entries("parameters"))
      reader.set_fixed_value(*key, *value);
  }
}

ModelCommand::Function read_function(const Node& model, const Path& base_directory) {
  const Node& file = model.get_required_value("python");
  ModelCommand::Function function = {file.get_scalar("python"), {}, {}};
  if (!is_regular_file(base_directory / function.file))
    file.throw_error(
        std::format("there is no file '{}'", (base_directory / function.file).string()));
  if (const Node* name = model.find_value("function")) function.name = name->get_scalar("function");
  if (const Node* source = model.find_value("source")) {
    for (const Node* entry : source->to_node_list()) {
      const StringList texts = entry->get_strings("source");
      if (texts.size() != 2) entry->throw_error("'source' is reserved for the Python package");
      function.source[texts[0]] = texts[1];
    }
  }
  return function;
}

Seconds read_timeout(const Node& timeout) {
  const std::string& text = timeout.get_scalar("timeout");
  if (parse_number(text)) timeout.throw_error("give the timeout a unit, as in 30s, 5m or 2h");
  return timeout.with_location([&] { return parse_duration(text); });
}

ModelCommand read_model_command(const Node& model, Path base_directory) {
  ModelCommand command;
  if (const Node* directory = model.find_value("directory")) {
    base_directory /= directory->get_scalar("directory");
    if (!is_directory(base_directory))
      directory->throw_error(std::format("there is no directory '{}'", base_directory.string()));
  }
  if (model.find_value("python") != nullptr) {
    model.check_allowed_keys({"python", "function", "source", "timeout", "files", "directory"},
                             "a Python model");
    command.function = read_function(model, base_directory);
  } else {
    model.check_allowed_keys({"command", "python", "timeout", "files", "directory"}, "model");
    const Node& command_node = model.get_required_value("command");
    command.argv = command_node.get_strings("command");
    if (!command_node.is_list()) {
      const auto arguments = split_words(command_node.text);
      command.argv.assign(arguments.begin(), arguments.end());
    }
    if (command.argv.empty()) command_node.throw_error("the command is empty");
  }
  command.directory = weakly_canonical(absolute(base_directory / ".")).string();
  if (const Node* timeout = model.find_value("timeout")) command.timeout = read_timeout(*timeout);
  if (const Node* files = model.find_value("files"))
    command.listed_files = files->get_strings("files");
  return command;
}

SlurmSettings read_slurm_block(const Node& block) {
  SlurmSettings slurm;
  std::set<std::string> seen_options;
  for (const Node::Entry& entry : block.get_entries("slurm")) {
    const Node& value = *entry.value;
    const std::string name =
        entry.key->with_location([&] { return normalize_sbatch_option(entry.key->text); });
    if (!seen_options.insert(name).second)
      entry.key->throw_error(std::format("duplicate key '{}'", name));
    if (name == "setup") {
      slurm.setup_commands = value.get_strings("setup");
    } else if (name == "launcher") {
      slurm.launcher = value.get_scalar("launcher");
    } else {
      const std::string& text = value.get_scalar(name);
      value.with_location([&] { slurm.set_option(name, text); });
    }
  }
  return slurm;
}

// Validates the top-level keys of `root`. A parameter at the top level is a common error, so it has
// a more specific message than "unknown key".
void check_top_level_keys(const Node& root, const StringList& parameters) {
  const StringList keys = {"model",  "seeds",        "parameters", "sweep",  "derived",
                           "search", "measures",     "bounds",     "record", "slurm",
                           "paths",  "earlier_jobs", "claims",     "timeout"};
  for (const Node::Entry& entry : root.get_entries("a job")) {
    if (fold_case(entry.key->text) == "skip_missing")
      entry.key->throw_error(
          "put skip_missing beside the precision under 'seeds', under 'search', or in a claim");
    if (!find_name_index(entry.key->text, keys) && find_name_index(entry.key->text, parameters)) {
      entry.key->throw_error(
          std::format("{} is a parameter; put it under 'parameters' or 'sweep'", entry.key->text));
    }
  }
  root.check_allowed_keys(keys, "a job");
}

void check_sweep_size(const Node& node, Job& job) {
  const Space& space = job.study.space;
  auto run_count = static_cast<double>(space.seeds.size());
  for (const Axis& axis : space.axes) run_count *= static_cast<double>(axis.size());
  job.sweep_location = std::format("{}:{}", *node.source, node.line);
  if (run_count > max_runs || space.axes.size() > max_axes) {
    node.throw_error(
        std::format("the sweep is too large to store: {:.3g} runs on {} axes, and the "
                    "limit is {} runs on {} axes",
                    run_count, space.axes.size(), max_runs, max_axes));
  }
}

// Reads the keys that define the set of runs: `seeds`, `sweep`, `derived`, `claims` and `search`.
void read_space(const Node& root, const Node* seeds, const Description& model, SweepReader& reader,
                Job& job) {
  Study& study = job.study;
  const bool has_precision = seeds != nullptr && is_precision_request(*seeds);
  study.space.seeds = seeds == nullptr || has_precision ? Seeds({{1, 2}}) : read_seeds(*seeds);
  check_sweep_size(root.find_value("seeds") != nullptr ? *root.find_value("seeds") : root, job);
  std::vector<const Node*> axis_keys;
  if (const Node* sweep = root.find_value("sweep")) {
    for (const auto& [key, body] : sweep->get_entries("sweep")) {
      if (!reader.add_axis(*key, *body)) continue;
      axis_keys.push_back(key.get());
      check_sweep_size(*key, job);
    }
  }
  reader.expand_swept_presets();
  if (const Node* derived = root.find_value("derived"))
    read_derived_block(*derived, model, reader, study);
  study.claim_set.step_name = model.step_name;
  if (const Node* claims = root.find_value("claims"))
    job.claim_locations = read_claims_block(*claims, study);
  if (has_precision) {
    read_precision(*seeds, model, study, job.claim_locations);
    check_sweep_size(*seeds, job);
  }
  if (const Node* search = root.find_value("search")) {
    read_search(*search, model, reader, study);
    check_sweep_size(*search, job);
  }
  for (std::size_t axis = 0; axis < axis_keys.size(); ++axis)
    check_axis_names(*axis_keys[axis], study.space.axes[axis], model, study.space);
  reader.finalize_parameters();
}

ResolvedModel resolve_model(const Node& model_node, const Path& base_directory,
                            const ModelFinder& find_model, ModelCommand& command,
                            const Node* timeout = nullptr) {
  if (model_node.is_map()) command = read_model_command(model_node, base_directory);
  if (timeout != nullptr) {
    if (command.timeout) timeout->throw_error("'model' has a timeout too; keep only one");
    command.timeout = read_timeout(*timeout);
  }
  const std::string name = model_node.is_map() ? "" : model_node.get_scalar("model");
  if (name.ends_with(".py"))
    model_node.throw_error(std::format("for a Python function, write model: {{python: {}}}", name));
  return model_node.with_location([&] { return find_model(name, command); });
}

std::map<std::string, std::string> read_paths(const Node* block) {
  std::map<std::string, std::string> paths;
  if (block == nullptr) return paths;
  for (const auto& [name, path] : block->get_entries("paths"))
    paths[name->text] = path->get_scalar("a path");
  return paths;
}

void read_earlier_jobs(const Node& list, const Node& model, const Path& directory, Job& job) {
  for (const Node* item : list.to_node_list()) {
    const Path path = directory / item->get_scalar("earlier_jobs");
    const std::string text =
        item->with_location([&] { return read_file(path, max_job_megabytes); });
    const Node::Pointer root = parse_yaml(path.string(), text);
    if (const Node* nested = root->find_value("earlier_jobs"))
      nested->throw_error("an earlier job cannot have 'earlier_jobs' itself");
    if (format_yaml(root->get_required_value("model")) != format_yaml(model))
      root->get_required_value("model").throw_error(
          "an earlier job must have the same 'model' as the job that lists it");
    job.earlier_jobs.push_back(
        parse_job(path, text, {}, [&](const std::string& /*name*/, ModelCommand& command) {
          command = job.command;
          return ResolvedModel{job.model, job.study.model_files};
        }));
  }
}

}  // namespace

ResolvedModel parse_model(const std::string& text, const ModelFinder& find_model,
                          ModelCommand& command) {
  return resolve_model(*parse_yaml("model", text, false), ".", find_model, command);
}

Job read_job(const Path& path, const Overrides& overrides, const ModelFinder& find_model) {
  if (path.extension() == ".h5") {
    throw InputError(
        std::format("'{}' is a results file; give the job's YAML file", path.string()));
  }
  return parse_job(path, read_file(path, max_job_megabytes), overrides, find_model);
}

Job parse_job(const Path& path, const std::string& text, const Overrides& overrides,
              const ModelFinder& find_model) {
  const Node::Pointer tree = parse_yaml(path.string(), text);
  const Node& root = *tree;
  if (root.find_value("model") == nullptr) check_top_level_keys(root, {});
  Job job;
  job.name = path.stem().string();
  Study& study = job.study;
  study.job.text = text;

  const Node& model_node = root.get_required_value("model");
  const Path base_directory =
      overrides.base_directory.empty() ? path.parent_path() : overrides.base_directory;
  ResolvedModel resolved_model = resolve_model(model_node, base_directory, find_model, job.command,
                                               root.find_value("timeout"));
  job.model = std::move(resolved_model.model);
  study.model_files = std::move(resolved_model.files);
  if (const ModelCommand::Function& function = job.command.function; !function.source.empty())
    study.model_snapshot = job.command.files.at(function.file);
  const Description description = job.model->describe();
  check_top_level_keys(root, get_names(get_settable_parameters(description)));
  model_node.with_location([&] { check_description(description); });
  study.model = description.name;
  study.model_version = description.version;

  Node::Pointer seeds_override;
  if (!overrides.seeds.empty()) {
    seeds_override = parse_yaml("--seeds", overrides.seeds, false);
  }
  SweepReader reader(description, study, base_directory, read_paths(root.find_value("paths")));
  read_settings(root, overrides, reader);
  if (seeds_override) study.job.overrides.push_back("seeds=" + overrides.seeds);
  read_space(root, seeds_override ? seeds_override.get() : root.find_value("seeds"), description,
             reader, job);

  select_measures(study, description,
                  read_measures(root.find_value("measures"), description, study));
  if (study.has_dynamic_schema && study.required_measures.empty())
    study.required_measures = get_used_measures(study);
  read_measure_bounds(root.find_value("bounds"), description, study);
  add_computed_arrays(study);
  if (study.precision) resolve_min_seeds(study);
  const Node* record = root.find_value("record");
  if (record != nullptr) read_record(*record, description, study.series);
  if (study.has_dynamic_schema) {
    // Each run's last step is stored regardless. Requesting it ensures that the file has at least
    // one step, even if every series ends before the first requested step.
    study.series.is_last_requested = !study.series.is_unfiltered();
  } else if (study.series.name.empty()) {
    study.series = {};
  }
  if (const Node* slurm = root.find_value("slurm")) job.slurm = read_slurm_block(*slurm);

  try {
    const Inputs inputs(study.inputs);
    prepare_points(study, *job.model, inputs);
    reserve_max_series_length(study, *job.model, inputs);
  } catch (const ParameterError& error) {
    const SourceLocation* location = reader.find_location(error.get_parameter_name());
    const bool has_parameter_name =
        std::string_view(error.what()).contains(error.get_parameter_name());
    (location != nullptr ? *location : model_node)
        .throw_error((has_parameter_name ? "" : error.get_parameter_name() + ": ") + error.what());
  }
  if (!study.series.name.empty() && study.series.get_steps().empty()) {
    (record != nullptr ? *record : model_node)
        .throw_error(std::format("no {} would be recorded: the longest run has {}",
                                 study.series.name, std::ranges::max(study.series.lengths)));
  }
  if (const Node* derived = root.find_value("derived"))
    check_formula_steps(*derived, description, study);
  if (record != nullptr) check_final_values_are_recorded(*record, study);
  check_claims(study, job.claim_locations, study.has_dynamic_schema);
  if (const Node* earlier_jobs_node = root.find_value("earlier_jobs"))
    read_earlier_jobs(*earlier_jobs_node, model_node, base_directory, job);
  return job;
}

}  // namespace lexsweep
