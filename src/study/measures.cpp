#include "study/measures.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include "lexsweep/text.hpp"
#include "study/measure_types.hpp"
#include "study/values.hpp"

namespace lexsweep {
namespace {

// Converts an integer label to double, since a dimension with the labels 1 and 2 in one run may
// have 1.5 in the next.
Value make_label_key(const Value& label) {
  const auto* integer = std::get_if<std::int64_t>(&label);
  return integer != nullptr ? static_cast<double>(*integer) : label;
}

std::string format_measure_shape(const Measure& measure) {
  const std::string dimension_text =
      std::format("along {}", join(get_names(measure.dimensions), " and "));
  if (measure.dimensions.empty()) return measure.is_series() ? "a series" : "one number";
  return (measure.is_series() ? "a series " : "an array ") + dimension_text;
}

// Returns the union of the labels. If `first` or `second` contains all of them, its order is
// preserved, and otherwise they are sorted. If both do, the lexicographically greater order is
// preserved, so a sorted union never outranks a run's order. The merge is thus commutative and
// associative, and its result is independent of run completion order.
Dimension merge_dimension_labels(Dimension first, const Dimension& second) {
  const std::vector<Value> placeholder = {placeholder_label};
  if (first.labels == placeholder) return second;
  if (second.labels == placeholder) return first;
  std::set<Value> keys;
  for (const auto* labels : {&std::as_const(first).labels, &second.labels}) {
    for (const Value& label : *labels) keys.insert(make_label_key(label));
  }
  if (keys.begin()->index() != keys.rbegin()->index())
    throw InputError(std::format("the labels of '{}' mix numbers and names", first.name));
  if (keys.size() == first.labels.size() &&
      (keys.size() > second.labels.size() ||
       !std::ranges::lexicographical_compare(first.labels, second.labels, {}, make_label_key,
                                             make_label_key)))
    return first;
  if (keys.size() == second.labels.size()) return second;
  // Real labels that differ in every run, such as sampled times, would make the file size quadratic
  // in the run count.
  constexpr Index max_merged_real_labels = 10'000;
  const auto has_integer_labels = [](const Dimension& dimension) {
    return std::holds_alternative<std::int64_t>(dimension.labels.front());
  };
  const bool are_integer_labels = has_integer_labels(first) && has_integer_labels(second);
  if (!are_integer_labels && std::holds_alternative<double>(*keys.begin()) &&
      keys.size() > max_merged_real_labels) {
    throw InputError(std::format(
        "the labels of '{}' differ from run to run, and there are over {} of them. Use the same "
        "labels in each run, or return them as a separate series",
        first.name, max_merged_real_labels));
  }
  first.labels.clear();
  for (const Value& key : keys)
    first.labels.push_back(are_integer_labels ? static_cast<std::int64_t>(std::get<double>(key))
                                              : key);
  return first;
}

}  // namespace

void assign_array_roles(Study& study) {
  std::vector<StoredArray>& arrays = study.arrays;
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    StoredArray& array = arrays[index];
    array.role = !study.is_computed_array(array.name) ? ArrayRole::model_measure
                 : !study.is_run_setting(array.name)  ? ArrayRole::derived_measure
                 : study.space.is_varied(array.name)  ? ArrayRole::parameter
                                                      : ArrayRole::run_seed;
    if (!array.ends_early) continue;
    if (index + 2 >= arrays.size())
      throw std::runtime_error(
          std::format("the series '{}' has no last_value and last_step arrays", array.name));
    const std::size_t parent = index;
    array.last_value_array = ++index;
    array.last_step_array = ++index;
    arrays[array.last_value_array].role = ArrayRole::last_value;
    arrays[array.last_step_array].role = ArrayRole::last_step;
    arrays[array.last_value_array].parent = arrays[array.last_step_array].parent = parent;
  }
}

void set_measures(Study& study, const std::vector<Measure>& measures,
                  const std::string& step_name) {
  study.arrays.clear();
  study.series.name.clear();
  const auto add_array = [&](Measure measure) { study.arrays.push_back({std::move(measure)}); };
  for (const Measure& measure : measures) {
    add_array(measure);
    if (measure.is_series()) study.series.name = step_name;
    if (!measure.ends_early) continue;
    add_array({"last_" + measure.name,
               std::format("{} at the run's last {}", measure.name, step_name),
               Measure::Shape::scalar, measure.repeatable, measure.dimensions});
    add_array({std::format("last_{}_of_{}", step_name, measure.name),
               std::format("The {} at which {} ends", step_name, measure.name),
               Measure::Shape::scalar, measure.repeatable});
  }
  assign_array_roles(study);
}

std::vector<std::size_t> get_top_level_indices(const Study& study) {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < study.arrays.size(); ++index) {
    if (!study.arrays[index].parent) indices.push_back(index);
  }
  return indices;
}

std::vector<Measure> get_top_level_measures(const Study& study) {
  return {std::from_range, study.arrays | std::views::filter([](const StoredArray& array) {
                             return !array.parent;
                           })};
}

std::vector<Measure> get_model_measures(const Study& study) {
  return {std::from_range, study.arrays | std::views::filter([](const StoredArray& array) {
                             return array.role == ArrayRole::model_measure;
                           })};
}

void select_measures(Study& study, const Description& model, const StringList& names) {
  study.has_dynamic_schema = model.measures.empty();
  study.named_measures = names;
  if (study.has_dynamic_schema) {
    study.required_measures = names;
    return;
  }
  for (std::string& name : study.named_measures)
    name = get_by_name(model.measures, name, "measure").name;
  std::vector<Measure> selected_measures;
  for (const Measure& measure : model.measures) {
    if (names.empty() || std::ranges::contains(study.named_measures, measure.name))
      selected_measures.push_back(measure);
  }
  set_measures(study, selected_measures, model.step_name);
}

const Measure& get_owning_measure(const Study& study, std::size_t array_index) {
  return study.arrays[study.arrays[array_index].parent.value_or(array_index)];
}

std::optional<std::size_t> find_measure(const Study& study, std::string_view name,
                                        std::size_t index_hint) {
  if (index_hint < study.arrays.size() && study.arrays[index_hint].name == name) return index_hint;
  const auto match = std::ranges::find(study.arrays, name, &Measure::name);
  if (match == study.arrays.end()) return std::nullopt;
  return match - study.arrays.begin();
}

std::vector<Dimension> collect_dimensions(const std::vector<Measure>& measures) {
  std::vector<Dimension> dimensions;
  for (const Measure& measure : measures) {
    for (const Dimension& dimension : measure.dimensions) {
      const auto existing = std::ranges::find(dimensions, dimension.name, &Dimension::name);
      if (existing == dimensions.end()) {
        dimensions.push_back(dimension);
      } else if (*existing != dimension) {
        throw InputError(
            std::format("two measures give the dimension '{}' different labels", dimension.name));
      }
    }
  }
  return dimensions;
}

std::vector<Dimension> collect_dimensions(const Study& study) {
  return collect_dimensions(get_top_level_measures(study));
}

void check_dimensions(const Measure& measure) {
  const auto throw_invalid_measure = [&](const std::string& cause) {
    throw InputError(std::format("the measure '{}' {}", measure.name, cause));
  };
  if (measure.is_count && measure.is_series())
    throw_invalid_measure("cannot be both a count and a series");
  double value_count = 1;
  for (const auto& [name, labels, from_inputs] : measure.dimensions) {
    if (std::ranges::count(measure.dimensions, name, &Dimension::name) > 1)
      throw_invalid_measure(std::format("has two dimensions named '{}'", name));
    if ((labels.empty() && !from_inputs) || labels.size() > max_labels)
      throw_invalid_measure(std::format("needs 1 to {} labels for '{}'", max_labels, name));
    std::set<Value> seen_labels;
    for (const Value& label : labels) {
      if (label.index() != labels.front().index())
        throw_invalid_measure(std::format("has labels of different types for '{}'", name));
      if (const auto* integer = std::get_if<std::int64_t>(&label);
          integer != nullptr && std::abs(static_cast<double>(*integer)) > max_exact_integer)
        throw_invalid_measure(
            std::format("has a label of '{}' above 2^53; give such numbers as text", name));
      if (!seen_labels.insert(label).second)
        throw_invalid_measure(std::format("has the label {} of '{}' twice", to_text(label), name));
    }
    value_count *= static_cast<double>(labels.size());
  }
  if (measure.dimensions.size() > max_dimensions || value_count > max_values_per_measure) {
    throw_invalid_measure(std::format("is too large: the limit is {} dimensions and {} values",
                                      max_dimensions, max_values_per_measure));
  }
}

void merge_measure(std::vector<Measure>& measures, Measure new_measure) {
  const auto existing = std::ranges::find(measures, new_measure.name, &Measure::name);
  if (existing != measures.end() &&
      (existing->shape != new_measure.shape ||
       get_names(existing->dimensions) != get_names(new_measure.dimensions))) {
    throw InputError(std::format(
        "the measure '{}' was {}, and is now {}. For no value, return None or null. In "
        "R, list a series that can have one value under 'series'",
        new_measure.name, format_measure_shape(*existing), format_measure_shape(new_measure)));
  }
  for (Dimension& dimension : new_measure.dimensions) {
    for (Measure& measure : measures) {
      const auto shared_dimension =
          std::ranges::find(measure.dimensions, dimension.name, &Dimension::name);
      if (shared_dimension == measure.dimensions.end() || *shared_dimension == dimension) continue;
      dimension = *shared_dimension = merge_dimension_labels(*shared_dimension, dimension);
      check_dimensions(measure);
    }
  }
  if (existing == measures.end()) {
    measures.push_back(std::move(new_measure));
  } else {
    existing->ends_early |= new_measure.ends_early;
    existing->repeatable &= new_measure.repeatable;
    existing->type = merge_types(existing->type, new_measure.type);
    existing->is_count |= new_measure.is_count;
  }
}

Index LabelIndex::find(const Dimension& dimension, const Value& label) {
  auto& indices = indices_[dimension.name];
  const Value key = make_label_key(label);
  auto match = indices.find(key);
  // The cache is stale if labels were added or reordered, or one has replaced the placeholder.
  if (indices.size() != dimension.labels.size() || indices.size() == 1 ||
      (match != indices.end() && make_label_key(dimension.labels[match->second]) != key)) {
    indices.clear();
    for (const Value& stored_label : dimension.labels)
      indices.emplace(make_label_key(stored_label), indices.size());
    match = indices.find(key);
  }
  return match == indices.end() ? absent_label : match->second;
}

std::vector<Index> map_label_indices(const Measure& source_measure, const Measure& target_measure,
                                     LabelIndex& target_labels) {
  std::vector<Index> flat_indices = {0};
  for (const auto& [source, target] :
       std::views::zip(source_measure.dimensions, target_measure.dimensions)) {
    std::vector<Index> expanded_indices;
    for (const Index flat_index : flat_indices) {
      for (const Value& label : source.labels) {
        const Index label_index = target_labels.find(target, label);
        expanded_indices.push_back(flat_index == absent_label || label_index == absent_label
                                       ? absent_label
                                       : flat_index * target.labels.size() + label_index);
      }
    }
    flat_indices = std::move(expanded_indices);
  }
  return flat_indices;
}

}  // namespace lexsweep
