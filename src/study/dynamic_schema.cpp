#include "study/dynamic_schema.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "study/derived.hpp"
#include "study/measure_types.hpp"
#include "study/measures.hpp"

namespace lexsweep {
namespace {

// Marks each run that recorded a shape in `errors_by_shape` as failed, and erases its entries.
void mark_runs_failed(ResultBatch& batch, const std::map<Index, std::string>& errors_by_shape) {
  std::map<Index, const std::string*> errors_by_run;
  std::vector<DynamicValues::Entry>& entries = batch.dynamic_values.entries;
  for (const DynamicValues::Entry& entry : entries) {
    if (errors_by_shape.contains(entry.shape_index))
      errors_by_run[entry.run_index] = &errors_by_shape.at(entry.shape_index);
  }
  std::erase_if(entries,
                [&](const auto& entry) { return errors_by_run.contains(entry.run_index); });
  Index run_index = 0;
  for_each_index(batch.cells, [&](Index cell) {
    if (const auto match = errors_by_run.find(run_index++); match != errors_by_run.end()) {
      batch.status[match->first] = Status::failed;
      batch.failures.push_back({cell, *match->second});
    }
  });
}

void check_schema_names(const Study& study, Description model,
                        const std::vector<Measure>& measures) {
  // An axis that sets one parameter has that parameter's name.
  for (const Axis& axis : study.space.axes) {
    if (find_by_name(model.parameters, axis.name) == nullptr)
      model.parameters.emplace_back().name = axis.name;
  }
  model.presets.clear();
  model.measures = measures;
  std::erase_if(model.measures, [&](const Measure& measure) {
    return study.is_computed_array(measure.name) &&
           find_by_name(model.parameters, measure.name) != nullptr;
  });
  check_description(model);
}

// Returns true if `recorded` matches `stored` except that dimensions may have fewer labels. Those
// labels need not be a subset of the stored ones.
bool is_smaller_instance(const Measure& recorded, const Measure& stored) {
  const auto is_smaller_dimension = [](const Dimension& recorded_dimension,
                                       const Dimension& stored_dimension) {
    return recorded_dimension.name == stored_dimension.name && !recorded_dimension.labels.empty() &&
           recorded_dimension.labels.front().index() == stored_dimension.labels.front().index() &&
           (recorded_dimension.labels.size() < stored_dimension.labels.size() ||
            recorded_dimension.labels == stored_dimension.labels);
  };
  return recorded.shape == stored.shape && merge_types(recorded.type, stored.type) == stored.type &&
         recorded.repeatable >= stored.repeatable && recorded.is_count <= stored.is_count &&
         std::ranges::equal(recorded.dimensions, stored.dimensions, is_smaller_dimension);
}

// Adds recorded shapes to a study. Each addition is linear in the study's label count, so new
// labels from small shapes are deferred and added in one batch.
class SchemaExtender {
 public:
  SchemaExtender(Study& study, const Description& model, LabelIndex& labels)
      : study_(study), model_(model), labels_(labels) {}

  // Adds `shapes`, and returns an error message for each incompatible one, by index in `shapes`.
  std::map<Index, std::string> add_shapes(std::span<const Measure> shapes) {
    std::map<Index, std::string> errors;
    const auto add_indexed_shapes = [&](const auto& indices, bool can_defer) {
      for (const Index index : indices) try {
          check_dimensions(shapes[index]);
          if (!can_defer || !try_defer_shape(shapes[index], index)) add_shape(shapes[index]);
        } catch (const InputError& error) {
          errors[index] = error.what();
        }
    };
    add_indexed_shapes(std::views::iota(Index{0}, Index{shapes.size()}), true);
    try {
      for (Measure& pending_measure : pending_measures_ | std::views::values)
        add_shape(deduplicate_labels(std::move(pending_measure)));
    } catch (const InputError&) {
      add_indexed_shapes(deferred_shapes_, false);  // identifies the shapes that exceed a limit
    }
    return errors;
  }

  bool has_changed = false;

 private:
  static Measure deduplicate_labels(Measure measure) {
    for (Dimension& dimension : measure.dimensions) {
      std::ranges::sort(dimension.labels);
      dimension.labels.erase(std::ranges::unique(dimension.labels).begin(), dimension.labels.end());
    }
    return measure;
  }

  bool try_defer_shape(const Measure& shape, Index index) {
    const auto array = find_measure(study_, shape.name, next_array_);
    if (!array || study_.arrays[*array].role != ArrayRole::model_measure ||
        !is_smaller_instance(shape, study_.arrays[*array]))
      return false;
    next_array_ = *array + 1;
    for (const auto& [dimension_index, dimension] : std::views::enumerate(shape.dimensions)) {
      for (const Value& label : dimension.labels) {
        if (label == Value(placeholder_label) ||
            labels_.find(study_.arrays[*array].dimensions[dimension_index], label) != absent_label)
          continue;
        pending_measures_.try_emplace(shape.name, shape)
            .first->second.dimensions[dimension_index]
            .labels.push_back(label);
        if (deferred_shapes_.empty() || deferred_shapes_.back() != index)
          deferred_shapes_.push_back(index);
      }
    }
    return true;
  }

  void add_shape(const Measure& shape) {
    if (study_.is_computed_array(shape.name))
      throw InputError("the model records a measure '" + shape.name +
                       "', but the job already uses that name");
    if (find_name_index(shape.name, get_referenced_measures(study_)))
      check_has_no_dimensions(shape);
    const std::vector<Measure> measures = get_top_level_measures(study_);
    std::vector<Measure> extended_measures = measures;
    merge_measure(extended_measures, shape);
    if (extended_measures == measures) return;
    check_schema_names(study_, model_, extended_measures);
    set_measures(study_, extended_measures, model_.step_name);
    has_changed = true;
  }

  Study& study_;
  const Description& model_;
  LabelIndex& labels_;
  std::size_t next_array_ = 0;                       // the index hint for find_measure
  std::map<std::string, Measure> pending_measures_;  // by name, with the deferred labels
  std::vector<Index> deferred_shapes_;               // indices of shapes with deferred labels
};

// Writes each label's last value that is not padding to `last_values[indices[label]]`. `values` has
// one row of `indices.size()` elements per step.
void copy_last_values(std::span<const double> values, std::span<const Index> indices,
                      double* last_values) {
  for (Index label = 0; label < indices.size(); ++label) {
    Index source_index = values.size() - indices.size() + label;
    while (is_series_padding(values[source_index]) && source_index >= indices.size())
      source_index -= indices.size();
    if (!is_series_padding(values[source_index]))
      last_values[indices[label]] = values[source_index];
  }
}

}  // namespace

bool extend_schema(Study& study, const Description& model, ResultBatch& batch, LabelIndex& labels) {
  const DynamicValues& dynamic_values = batch.dynamic_values;
  SchemaExtender extender(study, model, labels);
  if (const auto errors = extender.add_shapes(dynamic_values.shapes); !errors.empty())
    mark_runs_failed(batch, errors);
  bool has_changed = extender.has_changed;
  if (has_changed) infer_formula_types(study);

  std::int64_t& step_count = study.series.lengths.front();
  for (const DynamicValues::Entry& entry : dynamic_values.entries) {
    const Measure& shape = dynamic_values.shapes[entry.shape_index];
    const auto required_step_count =
        std::max<std::int64_t>(1, entry.value_range.size() / shape.size());
    if (!shape.is_series() || required_step_count <= step_count) continue;
    step_count = required_step_count;
    has_changed = true;
  }
  return has_changed;
}

void fill_value_arrays(const Study& study, ResultBatch& batch, LabelIndex& labels) {
  const DynamicValues dynamic_values = std::exchange(batch.dynamic_values, {});
  const std::vector<Index> widths = study.get_array_widths();
  const std::vector<std::int64_t> steps = study.series.get_steps();
  batch.values.clear();
  for (const Index width : widths)
    batch.values.emplace_back(batch.run_count() * width, std::nan(""));

  struct Target {
    std::size_t array_index = 0;
    std::vector<Index> label_indices;
  };
  std::vector<Target> targets(dynamic_values.shapes.size());
  for (const DynamicValues::Entry& entry : dynamic_values.entries) {
    const Measure& shape = dynamic_values.shapes[entry.shape_index];
    std::size_t& array_index = targets[entry.shape_index].array_index;
    std::vector<Index>& label_indices = targets[entry.shape_index].label_indices;
    if (label_indices.empty()) {
      array_index = find_by_name(study.arrays, shape.name) - study.arrays.data();
      label_indices = map_label_indices(shape, study.arrays[array_index], labels);
    }
    const auto recorded_values =
        std::span(dynamic_values.values).subspan(entry.value_range.begin, entry.value_range.size());
    const Index label_count = study.arrays[array_index].size();
    const auto get_run_values = [&](std::size_t array) {
      return batch.values[array].data() + entry.run_index * widths[array];
    };
    const auto copy_row = [&](Index step_index, Index row) {
      double* destination = get_run_values(array_index) + step_index * label_count;
      for (const double* source = &recorded_values[row * label_indices.size()];
           const Index index : label_indices) {
        if (index != absent_label && !is_series_padding(*source)) destination[index] = *source;
        ++source;
      }
    };
    const auto length = static_cast<std::int64_t>(recorded_values.size() / label_indices.size());
    if (!shape.is_series()) {
      if (study.arrays[array_index].is_count)
        std::fill_n(get_run_values(array_index), label_count, 0.0);
      copy_row(0, 0);
    } else if (length > 0) {
      for (Index step_index = 0; step_index < steps.size() && steps[step_index] <= length;
           ++step_index)
        copy_row(step_index, steps[step_index] - 1);
      copy_last_values(recorded_values, label_indices,
                       get_run_values(study.arrays[array_index].last_value_array));
      batch.values[study.arrays[array_index].last_step_array][entry.run_index] =
          static_cast<double>(length);
    }
  }
}

}  // namespace lexsweep
