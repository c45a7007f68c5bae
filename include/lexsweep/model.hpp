#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lexsweep/checkpoint.hpp"
#include "lexsweep/error.hpp"
#include "lexsweep/inputs.hpp"
#include "lexsweep/measure_type.hpp"
#include "lexsweep/parameters.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep {

// A labelled dimension of a measure, such as test items or times. `labels` are either all numbers
// or all strings.
struct Dimension {
  std::string name;
  std::vector<Value> labels;
  // True if the labels depend on the input files. Model::labels then returns them.
  bool from_inputs = false;

  bool operator==(const Dimension& other) const {
    return name == other.name && labels == other.labels;
  }
};

struct Measure {
  // A scalar has one value per run, and a series has one value per step.
  enum class Shape { scalar = 0, series = 1 };  // results files store these integers

  std::string name;
  std::string help;
  Shape shape = Shape::scalar;
  // False if the seed does not determine the value, as for an elapsed time. Checks that repeat runs
  // then skip this measure.
  bool repeatable = true;
  // The measure has one value per combination of labels, in row-major order.
  std::vector<Dimension> dimensions{};
  // True for a series that a run may stop recording early. `last` then selects each run's last
  // recorded step.
  bool ends_early = false;
  // The domain of the values, such as MeasureType::boolean() or MeasureType::bounded(0, 1).
  MeasureType type{};
  // True if the value defaults to 0 for a label that a run does not record. Applies only to a model
  // that declares no measures.
  bool is_count = false;

  bool is_series() const { return shape == Shape::series; }
  // Returns the number of values per run for a scalar, or per step for a series.
  std::size_t size() const {
    std::size_t value_count = 1;
    for (const Dimension& dimension : dimensions) value_count *= dimension.labels.size();
    return value_count;
  }
  bool operator==(const Measure&) const = default;
};

// Returns a measure with the bounds [0, 1].
inline Measure make_proportion(std::string name, std::string help,
                               Measure::Shape shape = Measure::Shape::scalar) {
  return {.name = std::move(name),
          .help = std::move(help),
          .shape = shape,
          .type = MeasureType::bounded(0, 1)};
}

// A named set of parameter values, which a job selects with the key `preset`. Values set in the job
// override them.
struct Preset {
  std::string name, help;
  std::vector<std::pair<std::string, Value>> values{};
};

// An additional table that `replay --show NAME` prints instead of the lexicon.
struct ReplayTable {
  std::string name;
  std::vector<std::string> columns;
};

struct Description {
  std::string name;
  // Increment this whenever the results for a seed change. Resuming a results file requires the
  // same version.
  int version = 1;
  std::string summary;
  std::vector<Parameter> parameters;
  // If empty, the schema is dynamic: each run passes a Measure to Run::record.
  std::vector<Measure> measures;
  // The name of the step dimension of all series, such as "generation".
  std::string step_name{};
  // The columns of the rows that a run passes to Run::print.
  std::vector<std::string> lexicon_columns{};
  // The maximum number of runs per call of Model::run_together, which bounds a worker's memory use.
  int largest_group = 24;
  // The steps at which a run can call Run::print. With `at_any_step`, the model must check
  // Run::wants_lexicon_at.
  enum class Printing { at_end, at_any_step };
  Printing printing = Printing::at_end;
  std::vector<Preset> presets{};
  std::vector<ReplayTable> tables{};
  // Maps measure names to bounds, for a model that declares no measures.
  std::map<std::string, Bounds> measure_bounds{};
  // Maps the names of the model's interpreter and libraries to their versions, which the results
  // file stores.
  std::map<std::string, std::string> versions{};
};

// One simulation: provides the seed, point and inputs to the model, and receives the measure
// values.
class Run {
 public:
  virtual ~Run() = default;

  virtual std::uint64_t seed() const = 0;
  virtual const Point& point() const = 0;
  virtual const Inputs& inputs() const = 0;

  // Return whether the job requests `measure` or `step`. `record` ignores unrequested values, so
  // these serve only to skip expensive computations.
  virtual bool wants(std::string_view measure) const = 0;
  virtual bool wants_step(std::int64_t step) const = 0;
  // Records `value` for the scalar `measure`.
  virtual void record(std::string_view measure, double value) = 0;
  // Records `value` for the series `measure` at the 1-based `step`.
  virtual void record(std::string_view measure, std::int64_t step, double value) = 0;
  // Overloads for a measure with dimensions. `values` has Measure::size() elements in row-major
  // order.
  virtual void record(std::string_view measure, std::span<const double> values) = 0;
  virtual void record(std::string_view measure, std::int64_t step,
                      std::span<const double> values) = 0;
  // Records all `values` of `measure` in step order, for a model that declares no measures. The
  // labels and the step count may differ between runs.
  virtual void record(const Measure& measure, std::span<const double> values) = 0;

  // Throws if the sweep is cancelled. Call it periodically in a long run, and let the exception
  // propagate.
  virtual void stop_if_cancelled() const = 0;
  // Returns the run's checkpoint, through which a long run saves and resumes its state.
  virtual Checkpoint& checkpoint() {
    static Checkpoint disabled_checkpoint;
    return disabled_checkpoint;
  }

  // Returns true in `replay`, which prints the learnt lexicon as rows of
  // Description::lexicon_columns.
  virtual bool wants_lexicon() const = 0;
  // Returns true if `replay --at` selects `step`. The default selection is the run's last step.
  virtual bool wants_lexicon_at(std::int64_t step) const = 0;
  // Returns the name of the requested entry of Description::tables, or an empty string for the
  // lexicon.
  virtual std::string_view wanted_table() const { return {}; }
  // Outputs one `row` of the requested table, with one value per column.
  virtual void print(std::initializer_list<Value> row) = 0;
};

// The interface of a simulation model. Its methods are called concurrently from many threads, so it
// must store no state between runs.
class Model {
 public:
  virtual ~Model() = default;

  virtual Description describe() const = 0;

  // Validates `point` before any run starts, and returns the step count of its series. Throws
  // ParameterError or InputError. It is called once per combination of the parameters that it
  // reads, so in a large sweep read only the necessary parameters, by name.
  virtual std::int64_t prepare(const Point& /*point*/, const Inputs& /*inputs*/) const { return 0; }

  // Returns the labels of `dimension`, which has Dimension::from_inputs set. They must be identical
  // for all points.
  virtual std::vector<Value> labels(std::string_view /*dimension*/, const Point& /*point*/,
                                    const Inputs& /*inputs*/) const {
    return {};
  }

  // Returns a one-line summary of the input files of `point`, which `plan` and `run` print. Each
  // additional line is a warning, for example about skipped rows.
  virtual std::string summarise_inputs(const Point& /*point*/, const Inputs& /*inputs*/) const {
    return {};
  }
  // Executes one simulation and records its measures in `run`. An exception marks the run as
  // failed.
  virtual void run(Run& run) const = 0;

  // Executes `runs`, which have the same seed and differ only in Work::shared parameters. Each must
  // record exactly the values that Model::run would record.
  virtual void run_together(std::span<Run* const> runs) const {
    for (Run* grouped_run : runs) run(*grouped_run);
  }
};

}  // namespace lexsweep
