#include "claims/effect_evaluator.hpp"

#include <cmath>
#include <ranges>
#include <set>

#include "claims/brackets.hpp"
#include "stats/moments.hpp"
#include "study/measure_types.hpp"
#include "study/values.hpp"

namespace lexsweep {

void TermTable::resize(Index run_count, const Effect& effect) {
  status.resize(run_count, Status::pending);
  scalars.resize(effect.terms.size());
  series.resize(effect.terms.size());
  for (std::size_t term = 0; term < effect.terms.size(); ++term) {
    scalars[term].resize(run_count);
    if (!effect.terms[term].step) series[term].resize(run_count);
  }
}

// The variables of one term in one run.
class EffectEvaluator::TermInputs final : public FormulaInputs {
 public:
  TermInputs(const EffectEvaluator& evaluator, std::size_t term, const RunReference& run)
      : schema_(evaluator.schema_),
        variables_(evaluator.effect_.terms[term].variables),
        readers_(evaluator.readers_[term]),
        run_(run) {}

  double get_value(std::size_t variable, std::int64_t step) const override {
    // The array of a searched or derived parameter is NaN where the job sets the value.
    const double value = readers_[variable].get_value(run_, step);
    return variables_[variable].is_parameter && std::isnan(value)
               ? get_parameter_value(schema_, variables_[variable].name, run_.cell)
               : value;
  }
  std::int64_t get_step_count(std::size_t variable) const override {
    return readers_[variable].get_step_count(run_);
  }

 private:
  const Study& schema_;
  const std::vector<Term::Variable>& variables_;
  const std::vector<MeasureReader>& readers_;
  const RunReference& run_;
};

// The inputs of one case at one seed.
class EffectEvaluator::SeedInputs final : public FormulaInputs {
 public:
  SeedInputs(const EffectEvaluator& evaluator, std::span<const PointRuns> runs, Index first_seed)
      : evaluator_(evaluator), runs_(runs), first_seed_(first_seed) {}

  double get_value(std::size_t input, std::int64_t step) const override {
    const std::span<const double> series = get_series(input);
    if (step == final_step || series.empty()) return evaluator_.columns_[input][seed_offset];
    return step > std::ssize(series) ? std::nan("") : series[step - 1];
  }
  std::int64_t get_step_count(std::size_t input) const override {
    return std::ssize(get_series(input));
  }

  Index seed_offset = 0;

 private:
  std::span<const double> get_series(std::size_t input) const {
    const std::optional<std::size_t> term = evaluator_.effect_.inputs[input].term;
    if (!term || evaluator_.effect_.terms[*term].step) return {};
    return runs_[input].table->series[*term][runs_[input].first_run + first_seed_ + seed_offset];
  }

  const EffectEvaluator& evaluator_;
  std::span<const PointRuns> runs_;
  Index first_seed_;
};

EffectEvaluator::EffectEvaluator(const EffectScope& scope, Effect& effect, const Study& schema)
    : scope_(scope), effect_(effect), schema_(schema) {
  for (const Term& term : effect.terms) {
    std::vector<MeasureReader>& readers = readers_.emplace_back();
    for (const Term::Variable& variable : term.variables) {
      readers.push_back(make_reader(variable));
      // A derived measure may depend on any added measure.
      uses_added_measure_ |= find_name_index(variable.name, schema.added_measures) ||
                             schema.is_computed_array(variable.name);
    }
  }
  has_several_terms_ = std::ranges::count_if(effect.inputs, [](const Effect::Input& input) {
                         return input.term.has_value();
                       }) > 1;
  effect.formula.visit_nodes(SyntaxNode::Kind::reduction,
                             [&](const SyntaxNode&, const StringList&) { has_reduction_ = true; });
  ranges_ = {infer_effect_range(false), infer_effect_range(true)};
}

MeasureReader EffectEvaluator::make_reader(const Term::Variable& variable) const {
  const auto array = find_name_index(variable.name, get_names(schema_.arrays));
  if (!array) return {schema_, variable.name};
  try {
    return {schema_, variable.name,
            select_labels(schema_, schema_.arrays[*array], variable.label_conditions)};
  } catch (const InputError&) {
    // No run has recorded some label. A single count is then 0, and any other value is missing.
    if (!scope_.is_schema_open) throw;
    const bool is_single = std::ranges::all_of(variable.label_conditions, selects_one_value);
    return {schema_, is_single ? variable.name : "", {}};
  }
}

std::vector<std::size_t> EffectEvaluator::get_arrays() const {
  std::set<std::size_t> arrays;
  for (const auto& [term, readers] : std::views::zip(effect_.terms, readers_)) {
    for (const MeasureReader& reader : readers)
      arrays.insert_range(reader.get_arrays(term.reduction || term.step != final_step));
  }
  return {std::from_range, arrays};
}

ValueRange EffectEvaluator::infer_variable_range(const Term::Variable& variable,
                                                 bool are_terms_binary) const {
  if (!variable.is_parameter || schema_.is_computed_array(variable.name)) {
    const MeasureType type = get_measure_type(schema_, variable.name);
    ValueRange range =
        to_value_range(are_terms_binary && type == MeasureType() ? MeasureType::boolean() : type);
    range.is_integer &= variable.label_conditions.empty();  // labels may be averaged
    return range;
  }
  std::vector values = {get_parameter_value(schema_, variable.name, 0)};
  for (const Axis& axis : schema_.space.axes) {
    if (const Column* column = axis.find_column(variable.name))
      values.append_range(column->values | std::views::transform(to_number));
  }
  const Moments moments = compute_moments(values);
  return {moments.min, moments.max, false, true};
}

ValueRange EffectEvaluator::infer_effect_range(bool are_terms_binary) const {
  std::vector<ValueRange> term_ranges, input_ranges;
  for (const Term& term : effect_.terms) {
    // The value of a reduction does not show whether its variables are binary.
    const bool is_binary = are_terms_binary && !term.reduction && term.step;
    std::vector<ValueRange> ranges;
    ranges.reserve(term.variables.size());
    for (const Term::Variable& variable : term.variables)
      ranges.push_back(infer_variable_range(variable, is_binary));
    term_ranges.push_back(term.reduction ? term.reduction->infer_range(ranges) : ranges.front());
  }
  std::map<std::string, ValueRange> parameter_ranges;
  for (const Effect::Input& input : effect_.inputs) {
    if (!input.term && !parameter_ranges.contains(input.parameter))
      parameter_ranges[input.parameter] = infer_variable_range({input.parameter, {}, true}, false);
    input_ranges.push_back(input.term ? term_ranges[*input.term]
                                      : parameter_ranges[input.parameter]);
  }
  return effect_.formula.infer_range(input_ranges);
}

void EffectEvaluator::read_runs(const ResultBatch& batch, std::span<const RunIndices> runs,
                                TermTable& table) {
  const Status partial_status = uses_added_measure_ ? Status::pending : Status::done;
  for (const RunIndices& run : runs) {
    const Status status = batch.status[run.batch_index];
    table.status[run.table_index] = status == Status::partial ? partial_status : status;
  }
  for (const auto& [index, term] : std::views::enumerate(effect_.terms)) {
    std::vector<double>& scalars = table.scalars[index];
    const bool is_stored = !term.reduction && term.step && !term.variables.front().is_parameter;
    if (const auto location =
            is_stored ? readers_[index].front().find_location(*term.step) : std::nullopt) {
      const double* values = batch.values[location->array].data() + location->offset;
      for (const RunIndices& run : runs)
        scalars[run.table_index] = values[run.batch_index * location->width];
      continue;
    }
    for (const auto& [cell, batch_index, table_index] : runs) {
      if (table.status[table_index] != Status::done) continue;
      const RunReference run = {batch, batch_index, cell};
      const TermInputs inputs(*this, index, run);
      scalars[table_index] = term.reduction ? term.reduction->evaluate(inputs)
                                            : inputs.get_value(0, term.step.value_or(final_step));
      if (term.step) continue;
      std::vector<double>& series = table.series[index][table_index];
      series.resize(inputs.get_step_count(0));
      for (auto&& [step_index, value] : std::views::enumerate(series))
        value = inputs.get_value(0, step_index + 1);
    }
  }
}

// The formula is evaluated for all seeds, and the results of those that are not done are discarded.
void EffectEvaluator::evaluate_seeds(std::span<const Index> points, std::span<const PointRuns> runs,
                                     Range seeds, SeedValues& result) {
  result = {std::move(result.values), 0, true, true};
  result.values.resize(seeds.size());
  columns_.clear();
  std::size_t parameter_count = 0;
  Index done_count = 0;
  for (const auto& [input, point, point_runs] : std::views::zip(effect_.inputs, points, runs)) {
    if (!input.term) {
      if (parameter_columns_.size() == parameter_count) parameter_columns_.emplace_back();
      std::vector<double>& column = parameter_columns_[parameter_count++];
      column.assign(seeds.size(), get_parameter_value(schema_, input.parameter, point));
      columns_.push_back(column.data());
      continue;
    }
    const Index first_run = point_runs.first_run + seeds.begin;
    const auto status = std::span(point_runs.table->status).subspan(first_run, seeds.size());
    const double* values =
        columns_.emplace_back(point_runs.table->scalars[*input.term].data() + first_run);
    done_count += std::ranges::count(status, Status::done);
    for (Index index = 0; index < status.size() && result.are_terms_binary; ++index) {
      result.are_terms_binary = status[index] != Status::done || values[index] == 0 ||
                                values[index] == 1 || std::isnan(values[index]);
    }
  }
  has_reduction_ ? evaluate_each_seed(runs, seeds, result.values)
                 : effect_.formula.evaluate_columns(columns_, result.values);
  if (done_count < (columns_.size() - parameter_count) * seeds.size())
    discard_unfinished_seeds(runs, seeds, result);
}

void EffectEvaluator::evaluate_each_seed(std::span<const PointRuns> runs, Range seeds,
                                         std::span<double> values) {
  for (SeedInputs inputs(*this, runs, seeds.begin); inputs.seed_offset < values.size();
       ++inputs.seed_offset)
    values[inputs.seed_offset] = effect_.formula.evaluate(inputs);
}

void EffectEvaluator::discard_unfinished_seeds(std::span<const PointRuns> runs, Range seeds,
                                               SeedValues& result) const {
  Index done_count = 0;
  result.is_requested = false;
  for (Index seed = seeds.begin; seed < seeds.end; ++seed) {
    bool is_done = true, has_failed = false, is_requested = true;
    for (const auto& [input, point_runs] : std::views::zip(effect_.inputs, runs)) {
      const Status status =
          input.term ? point_runs.table->status[point_runs.first_run + seed] : Status::done;
      is_done &= status == Status::done;
      has_failed |= status == Status::failed;
      is_requested &= status != Status::unrequested;
    }
    result.failed_count += has_failed ? 1 : 0;
    result.is_requested |= is_requested;
    if (is_done) result.values[done_count++] = result.values[seed - seeds.begin];
  }
  result.values.resize(done_count);
}

}  // namespace lexsweep
