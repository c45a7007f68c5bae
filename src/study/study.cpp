#include "study/study.hpp"

#include <algorithm>
#include <format>
#include <numeric>
#include <ranges>

#include "lexsweep/text.hpp"
#include "study/measures.hpp"
#include "study/point_reader.hpp"
#include "study/presets.hpp"

namespace lexsweep {

std::int64_t Series::get_length(const Space& space, std::span<const Index> rows) const {
  Index index = 0;
  for (const std::size_t axis : axes) index = index * space.axes[axis].size() + rows[axis];
  return lengths[index];
}

bool Series::is_step_recorded(std::int64_t step, std::int64_t length) const {
  if (name.empty() || step < 1 || step > length) return false;
  return is_unfiltered() || (is_last_requested && step == length) ||
         std::ranges::binary_search(requested_steps, step);
}

bool Series::is_every_step_recorded() const {
  return is_unfiltered() || std::ranges::all_of(lengths, [&](std::int64_t length) {
           return std::ranges::all_of(
               std::views::iota(std::int64_t{1}, length + 1),
               [&](std::int64_t step) { return is_step_recorded(step, length); });
         });
}

std::vector<std::int64_t> Series::get_steps() const {
  if (name.empty()) return {};
  const std::int64_t max_length = std::ranges::max(lengths);
  std::vector<std::int64_t> recorded_steps = requested_steps;
  if (is_unfiltered()) {
    recorded_steps.resize(max_length);
    std::ranges::iota(recorded_steps, 1);
    return recorded_steps;
  }
  if (is_last_requested)
    recorded_steps.insert(recorded_steps.end(), lengths.begin(), lengths.end());
  std::erase_if(recorded_steps, [&](std::int64_t step) { return step < 1 || step > max_length; });
  std::ranges::sort(recorded_steps);
  recorded_steps.erase(std::ranges::unique(recorded_steps).begin(), recorded_steps.end());
  return recorded_steps;
}

std::vector<Index> Study::get_array_widths() const {
  const Index step_count = series.get_steps().size();
  std::vector<Index> result;
  result.reserve(arrays.size());
  for (const Measure& measure : arrays)
    result.push_back((measure.is_series() ? step_count : 1) * measure.size());
  return result;
}

Index Study::get_bytes_per_run() const {
  const std::vector<Index> widths = get_array_widths();
  return 1 + sizeof(double) * std::accumulate(widths.begin(), widths.end(), Index{0});
}

bool Study::is_run_setting(std::string_view name) const {
  return (search && name == run_seed_name) || find_by_name(space.searched, name) != nullptr ||
         find_by_name(space.derived, name) != nullptr;
}

bool Study::is_computed_array(std::string_view name) const {
  return is_run_setting(name) || find_by_name(derived_measures, name) != nullptr;
}

StringList get_reserved_names(const Description& model) {
  StringList names = {"seed",
                      "status",
                      "run",
                      "lexsweep_log",
                      "lexsweep_study",
                      "lexsweep_chunks",
                      "lexsweep_answers",
                      "lexsweep_costs"};
  if (!model.step_name.empty()) names.push_back("last_" + model.step_name);
  return names;
}

void check_description(const Description& model) {
  std::map<std::string, std::string> used_names;  // by case-folded name
  for (const std::string& name : get_reserved_names(model)) used_names[fold_case(name)] = name;
  const auto reserve_name = [&](const std::string& name, std::string_view kind) {
    check_variable_name(name, kind);
    if (name.contains(' ')) {
      throw InputError(std::format("'{}' cannot name {}: it has a space", name, kind));
    }
    if (const auto [existing, is_new] = used_names.emplace(fold_case(name), name); !is_new) {
      throw InputError(
          std::format("'{}' cannot name {}: {}", name, kind,
                      existing->second == name
                          ? "that name is already in use"
                          : std::format("it conflicts with '{}', since names are case-insensitive",
                                        existing->second)));
    }
  };
  if (!model.step_name.empty()) reserve_name(model.step_name, "the steps");
  for (const Parameter& parameter : get_settable_parameters(model))
    reserve_name(parameter.name, "a parameter");
  for (const Preset& preset : model.presets) get_preset_values(model, preset.name);
  for (const Measure& measure : model.measures) {
    reserve_name(measure.name, "a measure");
    check_dimensions(measure);
    if (measure.ends_early && !measure.is_series())
      throw InputError(std::format("'{}' is not a series, so it cannot end early", measure.name));
    if (measure.is_series() && model.step_name.empty()) {
      throw InputError(std::format("'{}' is a series, but the steps have no name", measure.name));
    }
  }
  for (const Dimension& dimension : collect_dimensions(model.measures))
    reserve_name(dimension.name, "a dimension");
  Study study;
  set_measures(study, model.measures, model.step_name);
  for (const StoredArray& array : study.arrays) {
    if (array.parent) reserve_name(array.name, "the end of a series");
  }
}

std::vector<std::size_t> visit_distinct_points(const Space& space,
                                               const std::vector<Parameter>& parameters,
                                               const std::function<void(const Point&)>& visit,
                                               const std::function<void()>& restart) {
  PointReader reader(space, parameters);
  std::vector<char> read_flags(parameters.size());
  for (std::vector<std::size_t> axes;;) {
    restart();
    std::vector<Index> rows(space.axes.size());
    do {
      visit(reader.read_point(rows, read_flags.data()));
    } while (space.advance_rows(rows, axes));
    std::vector<std::size_t> accessed_axes = reader.get_accessed_axes(read_flags);
    if (accessed_axes == axes) return axes;
    axes = std::move(accessed_axes);
  }
}

namespace {

// Sets the labels of each dimension with `from_inputs`. Throws InputError if they differ between
// points.
void read_labels(Study& study, const Model& model, const Inputs& inputs,
                 const std::vector<Parameter>& parameters) {
  for (Measure& measure : study.arrays) {
    for (Dimension& dimension : measure.dimensions) {
      if (!dimension.from_inputs) continue;
      visit_distinct_points(study.space, parameters, [&](const Point& point) {
        std::vector<Value> labels = model.labels(dimension.name, point, inputs);
        if (!dimension.labels.empty() && labels != dimension.labels) {
          throw InputError(std::format(
              "{} has a value for each {}, but those differ between the points' input files. List "
              "the other measures under 'measures', or use a separate job for each file",
              measure.name, dimension.name));
        }
        dimension.labels = std::move(labels);
      });
    }
  }
}

}  // namespace

void prepare_points(Study& study, const Model& model, const Inputs& inputs) {
  prepare_points(study, model, inputs, model.describe().parameters);
}

void prepare_points(Study& study, const Model& model, const Inputs& inputs,
                    const std::vector<Parameter>& parameters) {
  Series& series = study.series;
  if (study.has_dynamic_schema) {
    visit_distinct_points(study.space, parameters,
                          [&](const Point& point) { model.prepare(point, inputs); });
    series.lengths.resize(1);
    return;
  }
  series.axes = visit_distinct_points(
      study.space, parameters,
      [&](const Point& point) { series.lengths.push_back(model.prepare(point, inputs)); },
      [&] { series.lengths.clear(); });

  read_labels(study, model, inputs, parameters);

  const auto [min_length, max_length] = std::ranges::minmax(series.lengths);
  if (series.name.empty() || min_length == max_length) {
    series.axes.clear();
    series.lengths = {series.name.empty() ? 0 : max_length};
  }
  if (!series.name.empty() && series.is_unfiltered() && max_length > max_steps) {
    throw ParameterError("record", std::format("a series of {} steps exceeds the limit of {}; "
                                               "select fewer steps with 'record'",
                                               max_length, max_steps));
  }
}

}  // namespace lexsweep
