#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "lexsweep/model.hpp"
#include "stats/intervals.hpp"
#include "study/claim.hpp"
#include "study/precision.hpp"
#include "study/space.hpp"
#include "study/stored_array.hpp"

namespace lexsweep {

constexpr Index max_runs = 2'000'000'000;
constexpr Index max_axis_rows = 1'000'000;
constexpr std::size_t max_axes = 24;
constexpr std::int64_t max_steps = 10'000'000;
constexpr std::size_t max_input_megabytes = 512;
// The key in Study::model_files under which a command's argv is recorded.
constexpr const char* command_entry = "the model's command";

// The step dimension of a study's series, and the steps that are recorded.
struct Series {
  std::string name;  // empty if no series is measured
  // If `requested_steps` is empty and `is_last_requested` is false, every step is recorded.
  std::vector<std::int64_t> requested_steps;
  bool is_last_requested = false;
  // `lengths` has the series length for each combination of rows of `axes`, in row-major order.
  // `axes` has the indices of the axes that the length depends on.
  std::vector<std::size_t> axes;
  std::vector<std::int64_t> lengths;

  bool is_unfiltered() const { return requested_steps.empty() && !is_last_requested; }
  // Returns the series length of the point at `rows`.
  std::int64_t get_length(const Space& space, std::span<const Index> rows) const;
  // Returns true if `step`, which counts from 1, is recorded in a series of `length` steps.
  bool is_step_recorded(std::int64_t step, std::int64_t length) const;
  // Returns true if the series is unfiltered, or if the requested steps cover every step.
  bool is_every_step_recorded() const;
  // Returns the dimension's coordinate: the steps that any point records, in ascending order.
  std::vector<std::int64_t> get_steps() const;
  bool operator==(const Series&) const = default;
};

// A search over Space::searched, which runs independently at each point of the sweep.
struct Search {
  // The enumerator values are stored in results files.
  enum class Goal { minimize = 0, maximize = 1, solve = 2 };
  // Increment this when a change to a search method alters the trials that it proposes.
  static constexpr int current_version = 2;

  Goal goal = Goal::minimize;
  std::string measure;
  double target = 0;  // the value of `measure` that Goal::solve solves for
  std::uint64_t seed = 1;
  // The version of the method that proposed the trials. Only current_version can be resumed.
  int version = current_version;
  // If true, the mean excludes missing values. If false, a trial with a missing value ranks last.
  bool skip_missing = false;
  // A fit evaluates at least this many trials, even after convergence. The size of the `evaluation`
  // axis sets the maximum.
  Index min_evaluations = 0;
  bool operator==(const Search&) const = default;
};

// The name of the array that stores each run's effective seed in a search.
constexpr const char* run_seed_name = "run_seed";

// A job that has written to a results file.
struct JobRecord {
  std::string text;
  StringList overrides;    // NAME=VALUE, from --set and --seeds
  Inputs::Files tables{};  // the table files of its `points` axes
  // True if a later job requests every run that this job did. `tables` is then discarded.
  bool is_superseded = false;

  bool is_same_job(const JobRecord& other) const {
    return text == other.text && overrides == other.overrides &&
           (tables == other.tables || is_superseded || other.is_superseded);
  }
};

// All data that determines a results file's contents. It can be deserialized without the model.
struct Study {
  std::string model;
  int model_version = 0;
  Space space;
  // The stored arrays, in file order. Modify them only through set_measures.
  std::vector<StoredArray> arrays;
  // True if the model declares no measures. `arrays` and the series length are then extended as
  // runs record values.
  bool has_dynamic_schema = false;
  // The measures that the jobs list. Empty, meaning all measures, if any job lists none.
  StringList named_measures;
  // The measures that were added after some runs had finished. Partial runs may lack them.
  StringList added_measures;
  Series series;
  std::vector<DerivedVariable> derived_measures;  // in dependency order
  // Measure bounds from the job or the model, by case-folded measure name. See get_measure_type.
  std::map<std::string, Bounds> bounds;
  std::optional<Precision> precision;
  // Sampling::sequential once any job with a precision has determined seed counts.
  Sampling sampling = Sampling::fixed;
  std::optional<Search> search;
  ClaimSet claim_set;
  // The contents of the input files that file parameters name.
  Inputs::Files inputs;
  // The files of a user-defined model: a script's text, or a digest of compiled code. Empty for a
  // built-in model, which `model_version` alone identifies.
  Inputs::Files model_files;
  // The version of the input readers. It is 1 for runs from a format 1 file, until a spot check has
  // verified them.
  int reader_version = 2;
  // Increment this when a fix changes how a value is computed or an input is parsed. Before a file
  // with a lower revision is resumed, its formulas are re-evaluated and its runs are spot-checked.
  int revision = 3;

  // The remaining members do not affect the study's identity.
  //
  // The default of every parameter. It is also the parameter's implied value in files that were
  // written before the model declared it.
  std::vector<Setting> defaults;
  // The measures that the latest job lists. A run that does not record one fails, since the name
  // may be misspelt.
  StringList required_measures;
  std::map<std::string, std::string> parameter_help;
  JobRecord job;  // the most recent job
  std::vector<JobRecord> earlier_jobs;
  // For an in-memory Python function: the serialized module that workers load.
  std::string model_snapshot;

  // Returns true if lexsweep, not the model, computes the array `name`: it is a derived measure or
  // a run setting.
  bool is_computed_array(std::string_view name) const;
  // Returns true if the array `name` stores a search parameter, a derived parameter or run_seed.
  bool is_run_setting(std::string_view name) const;
  // Returns each array's value count per run.
  std::vector<Index> get_array_widths() const;
  // Returns the storage size of one run's values and status byte.
  Index get_bytes_per_run() const;
};

// Returns the names that the results format reserves, which `model` cannot use.
StringList get_reserved_names(const Description& model);

// Throws InputError if names in `model` conflict or cannot be stored, or if a measure or preset is
// invalid.
void check_description(const Description& model);

// Calls Model::prepare for every distinct point, and sets the series lengths and the labels that
// depend on input files. Throws ParameterError or InputError for an invalid point.
void prepare_points(Study& study, const Model& model, const Inputs& inputs);
void prepare_points(Study& study, const Model& model, const Inputs& inputs,
                    const std::vector<Parameter>& parameters);

// Calls `visit` for each combination of rows of the axes whose parameters it reads, and returns the
// indices of those axes. The iteration restarts whenever `visit` has read an additional axis.
// `restart` is called before each pass, including the first.
std::vector<std::size_t> visit_distinct_points(
    const Space& space, const std::vector<Parameter>& parameters,
    const std::function<void(const Point&)>& visit, const std::function<void()>& restart = [] {});

// Returns messages for `plan` and `run` to print: summaries of the input files, and warnings about
// varied parameters that have no effect.
std::vector<LogMessage> collect_diagnostics(const Study& study, const Model& model);

// Serializes `study` as one line of JSON, followed by the contents of its files. This encoding is
// part of the results format. `is_sparse` is true if the file has chunked arrays or unrequested
// cells.
std::string serialize_study(const Study& study, bool is_sparse = false);
// Parses the output of serialize_study. Throws std::runtime_error if `bytes` is corrupt or uses an
// unsupported feature.
Study deserialize_study(std::string_view bytes);

// Returns the entry in Study::model_files for a file: a digest if `contents` is compiled code, and
// otherwise `contents` itself.
std::string to_recorded_form(std::string_view contents);

// Returns the text and overrides of each earlier job, as a JSON array.
std::string format_earlier_jobs_json(const Study& study);

// Returns the fixed parameters as a JSON object.
std::string format_fixed_parameters_json(const Space& space);

}  // namespace lexsweep
