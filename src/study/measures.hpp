#pragma once

#include <optional>
#include <unordered_map>

#include "study/study.hpp"

// The stored arrays of a study, and the dimensions and labels of its measures.

namespace lexsweep {

constexpr Index max_labels = 100'000;
constexpr std::size_t max_dimensions = 6;
constexpr Index max_values_per_measure = 10'000'000;

// A count measure without labels is recorded as 0 under this label, until a run records a label.
constexpr const char* placeholder_label = "(no labels)";
// The index of a label that the target dimension does not contain.
constexpr Index absent_label = std::numeric_limits<Index>::max();

// Sets each array's role and parent. In the results format, a series with `ends_early` is followed
// by its last_value and last_step arrays. Throws std::runtime_error if they are absent.
void assign_array_roles(Study& study);
// Replaces the study's arrays with the arrays for `measures`. `step_name` names the step dimension
// of their series.
void set_measures(Study& study, const std::vector<Measure>& measures, const std::string& step_name);
// Returns the arrays that have no parent.
std::vector<Measure> get_top_level_measures(const Study& study);
// Returns the indices in Study::arrays of the arrays that have no parent.
std::vector<std::size_t> get_top_level_indices(const Study& study);
// Returns the arrays whose role is model_measure.
std::vector<Measure> get_model_measures(const Study& study);

// Sets the study's measures to those in `names`, in the model's order. An empty `names` selects
// all. If `model` declares no measures, sets `has_dynamic_schema` and makes `names` required.
// Otherwise throws InputError for an unknown name.
void select_measures(Study& study, const Description& model, const StringList& names);

// Returns the parent of the array at `array_index`, or the array itself if it has no parent.
const Measure& get_owning_measure(const Study& study, std::size_t array_index);

// Returns the index of the array `name` (case-sensitive), or nullopt. Checks `index_hint` first.
std::optional<std::size_t> find_measure(const Study& study, std::string_view name,
                                        std::size_t index_hint = 0);
// Returns the distinct dimensions of all measures. Throws InputError if two measures have different
// labels for one dimension.
std::vector<Dimension> collect_dimensions(const std::vector<Measure>& measures);
std::vector<Dimension> collect_dimensions(const Study& study);

// Throws InputError if `measure` has a duplicate dimension or label, has labels of mixed types,
// exceeds a size limit, or is both a count and a series.
void check_dimensions(const Measure& measure);

// Appends `new_measure` to `measures`, or merges its labels and type into the entry with its name.
// Measures that share a dimension keep identical labels. Throws InputError if the existing entry
// has a different shape or the labels cannot be merged.
void merge_measure(std::vector<Measure>& measures, Measure new_measure);

// A cache of label indices for the dimensions of one study. Labels may be added or reordered
// between calls.
class LabelIndex {
 public:
  // Returns the index of `label` in `dimension`, or absent_label.
  Index find(const Dimension& dimension, const Value& label);

 private:
  std::map<std::string, std::unordered_map<Value, Index>> indices_;  // by dimension name
};

// Maps the flat index of each value of `source_measure` at one step to its flat index in
// `target_measure`, or to absent_label. The measures must have the same dimension names.
// `target_labels` must be used only with the study of `target_measure`.
std::vector<Index> map_label_indices(const Measure& source_measure, const Measure& target_measure,
                                     LabelIndex& target_labels);

}  // namespace lexsweep
