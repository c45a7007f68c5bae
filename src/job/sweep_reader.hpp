#pragma once

#include <map>
#include <set>
#include <string>

#include "base/file.hpp"
#include "job/yaml_tree.hpp"
#include "study/study.hpp"

namespace lexsweep {

// Reads a job's fixed parameters and axes into a study, and loads the input files that they name.
// Methods throw InputError with the source location of an invalid entry.
class SweepReader {
 public:
  // Relative paths are resolved against `base_directory`. `paths` maps an input file's name in the
  // job to its path, where they differ. `model` and `study` must outlive the reader.
  SweepReader(const Description& model, Study& study, Path base_directory,
              std::map<std::string, std::string> paths = {});

  // Applies `assignment`, a NAME=VALUE from --set, which takes precedence over the job. A path in
  // it is relative to the working directory. Only the first call for a parameter has an effect.
  void apply_override(const std::string& assignment);
  // Sets the parameter `key` to `value`, unless --set overrides it.
  void set_fixed_value(const Node& key, const Node& value);
  // Appends the axis `key` with the definition `body`. Returns false, and adds no axis, if --set
  // overrides the axis's parameter.
  bool add_axis(const Node& key, const Node& body);
  // Expands the presets on an axis into columns of parameter values. Values that the job sets
  // explicitly take precedence. Call it after the last add_axis.
  void expand_swept_presets();
  // Marks `parameter` as set by a formula or a search; `origin` is "derived" or "searched". Returns
  // false if --set overrides the parameter.
  bool mark_parameter_computed(const Parameter& parameter, const SourceLocation& key,
                               const std::string& origin);
  // Returns true unless `parameter` is fixed, computed, or set by an axis other than a `cases`
  // axis.
  bool is_assignable(const Parameter& parameter) const;
  // Returns the names of the cases that set `parameter`, by axis name.
  std::map<std::string, StringList> get_assigning_cases(const Parameter& parameter) const;
  // Returns the value of each parameter that no axis, formula or search has set yet.
  std::vector<Setting> get_fixed_settings() const;
  // Sets the study's fixed parameters, defaults and help texts, and loads default input files.
  void finalize_parameters();
  // Returns the source location at which the job sets `parameter`, or null.
  const SourceLocation* find_location(const std::string& parameter) const;

 private:
  Path resolve_path(const std::string& name) const;
  const Parameter& get_parameter(const SourceLocation& location, const std::string& name) const;
  const Parameter& get_parameter(const Node& key) const {
    return get_parameter(key, key.get_scalar("a parameter"));
  }
  const Value& get_base_value(const Parameter& parameter) const;
  void update_fixed_preset(const Parameter& parameter);
  void assign_to_axis(const Parameter& parameter, const SourceLocation& key, const Axis& axis);
  std::vector<Value> read_axis_values(const Node& node, const Parameter& parameter);
  void load_input_file(const SourceLocation& location, const Parameter& parameter,
                       const Value& value);
  void read_cases(const Node& cases, Axis& axis);
  void read_sample(const Node& body, Axis& axis);
  Column make_sampled_column(const Node& range, const Parameter& parameter,
                             std::span<const double> proportions);
  void read_points(const Node& body, Axis& axis);

  const Description& model_;
  const std::vector<Parameter> parameters_;  // including `preset`
  const StringList parameter_names_;
  Study& study_;
  Path base_directory_;
  std::map<std::string, std::string> paths_;
  std::map<std::string, Value> fixed_values_;
  std::vector<Setting> preset_values_;  // from the fixed preset, if any
  std::set<std::string> overridden_names_;
  std::map<std::string, std::string> axis_by_parameter_;
  std::map<std::string, std::string> computed_origins_;
  std::map<std::string, StringList> assigning_cases_;
  std::map<std::string, SourceLocation> locations_;
};

}  // namespace lexsweep
