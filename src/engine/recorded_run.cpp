#include "engine/recorded_run.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "study/measures.hpp"

namespace lexsweep {

RecordedRun::RecordedRun(const RunContext& context)
    : context_(context),
      series_(context.study.series),
      reader_(context.study.space, context.description.parameters),
      rows_(context.study.space.axes.size()),
      point_(reader_.get_point()) {}

std::expected<void, std::string> RecordedRun::load_position(Index position,
                                                            const Trials& trials) try {
  const Space& space = context_.study.space;
  cell_ = context_.order.decode_position(position, rows_);
  seed_ = space.seeds[cell_ / context_.order.point_count()];
  length_ = stored_length_ = series_.get_length(space, rows_);
  const auto trial =
      trials.empty() ? trials.end() : trials.find(cell_ % context_.order.point_count());
  point_ = reader_.read_point(rows_, nullptr, trial != trials.end() ? &trial->second : nullptr);
  if (trial == trials.end()) return {};

  seed_ += trial->second.seed_offset;
  const std::int64_t length = context_.model->prepare(point_, context_.inputs);
  if (series_.name.empty() || context_.study.has_dynamic_schema) return {};
  if (length > stored_length_ ||
      (length < stored_length_ &&
       std::ranges::none_of(context_.study.arrays, &Measure::ends_early)))
    return std::unexpected(std::format("the trial's series has {} steps, but the file stores {}",
                                       length, stored_length_));
  length_ = length;
  return {};
} catch (const InputError& error) {
  return std::unexpected(error.what());
}

void RecordedRun::bind_results(ResultBatch& results, Index slot, Index tile_size) {
  printed_step_ = length_;
  results_ = &results;
  slot_ = slot;
  tile_size_ = tile_size;
  recorded_names_.clear();
  checkpoint_.reset();
}

Checkpoint& RecordedRun::checkpoint() {
  if (!context_.checkpoints) return Run::checkpoint();
  if (!checkpoint_) checkpoint_ = std::make_unique<RunCheckpoint>(context_, *this, tile_size_);
  return *checkpoint_;
}

ResultBatch RecordedRun::copy_values() const {
  ResultBatch batch;
  for (const auto& [array, width] : std::views::enumerate(context_.array_widths))
    batch.values.emplace_back(std::from_range,
                              std::span(results_->values[array]).subspan(slot_ * width, width));
  const DynamicValues& dynamic_values = results_->dynamic_values;
  for (const auto& [run, shape, values] : dynamic_values.entries) {
    if (run == slot_)
      batch.dynamic_values.add_entry(
          0, dynamic_values.shapes[shape],
          std::span(dynamic_values.values).subspan(values.begin, values.size()));
  }
  return batch;
}

void RecordedRun::restore_values(const ResultBatch& batch) {
  for (const auto& [array, values] : std::views::enumerate(batch.values))
    std::ranges::copy(values, results_->values[array].data() + slot_ * values.size());
  const DynamicValues& dynamic_values = batch.dynamic_values;
  for (const auto& [run, shape, values] : dynamic_values.entries)
    record(dynamic_values.shapes[shape],
           std::span(dynamic_values.values).subspan(values.begin, values.size()));
}

bool RecordedRun::can_share_with(const RecordedRun& other) const {
  const std::vector<Parameter>& parameters = context_.description.parameters;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].work == Work::separate && point_[index] != other.point_[index])
      return false;
  }
  return seed_ == other.seed_;
}

bool RecordedRun::wants(std::string_view measure) const {
  const Study& study = context_.study;
  if (!study.has_dynamic_schema)
    return context_.array_indices[find_declared_measure(measure)].has_value();
  return study.named_measures.empty() || find_name_index(measure, study.named_measures);
}

bool RecordedRun::wants_step(std::int64_t step) const {
  return context_.study.has_dynamic_schema || series_.is_step_recorded(step, stored_length_) ||
         (step == length_ && length_ < stored_length_);
}

std::size_t RecordedRun::find_declared_measure(std::string_view measure) const {
  const std::vector<Measure>& measures = context_.description.measures;
  // Most models record in declaration order, so the linear search resumes at `last_measure_index_`.
  for (std::size_t remaining_count = measures.size(); remaining_count > 0; --remaining_count) {
    if (measures[last_measure_index_].name == measure) return last_measure_index_;
    if (++last_measure_index_ == measures.size()) last_measure_index_ = 0;
  }
  throw std::logic_error(std::format("the model declares no measure '{}'", measure));
}

std::optional<std::size_t> RecordedRun::find_array_index(std::string_view measure,
                                                         Measure::Shape shape,
                                                         std::size_t size) const {
  const std::size_t index = find_declared_measure(measure);
  const Measure& declaration = context_.description.measures[index];
  if (declaration.shape != shape) {
    throw std::logic_error(std::format("'{}' is declared as {}", measure,
                                       declaration.is_series() ? "a series" : "a single value"));
  }
  const std::optional<std::size_t> array = context_.array_indices[index];
  // Prefer the stored array's size, since the declaration omits labels that come from input files.
  if (const std::size_t expected_size =
          (array ? context_.study.arrays[*array] : declaration).size();
      expected_size != size && expected_size > 0) {
    throw std::logic_error(
        std::format("'{}' expects {} values per call, not {}", measure, expected_size, size));
  }
  return array;
}

void RecordedRun::record(std::string_view measure, double value) {
  if (const auto index = find_array_index(measure, Measure::Shape::scalar, 1))
    *get_array_values(*index) = value;
}

void RecordedRun::record(std::string_view measure, std::span<const double> values) {
  if (const auto index = find_array_index(measure, Measure::Shape::scalar, values.size()))
    std::ranges::copy(values, get_array_values(*index));
}

void RecordedRun::record(std::string_view measure, std::int64_t step, double value) {
  record(measure, step, std::span(&value, 1));
}

void RecordedRun::record(std::string_view measure, std::int64_t step,
                         std::span<const double> values) {
  const auto index = find_array_index(measure, Measure::Shape::series, values.size());
  if (!index) return;
  if (step < 1 || step > length_) {
    throw std::logic_error(std::format(
        "'{}' was recorded at step {}, but the valid steps are 1 to {}", measure, step, length_));
  }
  const std::vector<std::int64_t>& steps = context_.steps;
  if (series_.is_unfiltered() || series_.is_step_recorded(step, stored_length_)) {
    const Index slot =
        series_.is_unfiltered() ? step - 1 : std::ranges::lower_bound(steps, step) - steps.begin();
    std::ranges::copy(values, get_array_values(*index) + slot * values.size());
  }
  const StoredArray& array = context_.study.arrays[*index];
  if (!array.ends_early) return;
  if (double& last_step = *get_array_values(array.last_step_array);
      !(static_cast<double>(step) < last_step)) {
    last_step = static_cast<double>(step);
    std::ranges::copy(values, get_array_values(array.last_value_array));
  }
}

void RecordedRun::record(const Measure& measure, std::span<const double> values) {
  const Study& study = context_.study;
  if (!study.has_dynamic_schema)
    throw std::logic_error("a model that declares its measures must record them by name");
  if (!study.required_measures.empty()) recorded_names_.push_back(measure.name);
  const Index size = measure.size();
  if (size == 0 || !wants(measure.name)) return;
  if (measure.is_series() ? values.size() % size != 0 : values.size() != size) {
    throw std::logic_error(std::format("'{}' has {} values for {} combinations of labels",
                                       measure.name, values.size(), size));
  }
  if (measure.is_series() && series_.is_unfiltered() && values.size() / size > max_steps) {
    throw std::runtime_error(
        std::format("'{}' exceeds the maximum of {} steps; select fewer steps with 'record'",
                    measure.name, max_steps));
  }
  if (measure.ends_early == measure.is_series())
    return results_->dynamic_values.add_entry(slot_, measure, values);
  Measure corrected = measure;
  corrected.ends_early = measure.is_series();
  results_->dynamic_values.add_entry(slot_, corrected, values);
}

void RecordedRun::check_required_measures() const {
  for (const std::string& name : context_.study.required_measures)
    get_name_index(name, recorded_names_, "measure");
}

// If a model never calls this, its rows are printed with its last step.
bool RecordedRun::wants_lexicon_at(std::int64_t step) const {
  if (!wants_lexicon()) return false;
  printed_step_ = step;
  // A study without a series stores no lengths, so Model::prepare supplies the length.
  return context_.printed_steps.is_step_recorded(
      step, series_.name.empty() ? context_.model->prepare(point_, context_.inputs) : length_);
}

void RecordedRun::print(std::initializer_list<Value> row) {
  if (wants_lexicon()) context_.print_row(printed_step_, {row.begin(), row.size()});
}

}  // namespace lexsweep
