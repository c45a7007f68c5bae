#include "job/sweep_reader.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "job/points_table.hpp"
#include "job/values.hpp"
#include "lexsweep/text.hpp"
#include "study/designs.hpp"
#include "study/presets.hpp"

namespace lexsweep {
namespace {

constexpr Index max_axis_values = 5'000'000;

void check_axis_size(const Node& node, double row_count, std::size_t column_count) {
  if (row_count <= max_axis_rows &&
      row_count * static_cast<double>(column_count) <= max_axis_values)
    return;
  node.throw_error(std::format("the axis is too large: the limit is {} rows and {} values",
                               max_axis_rows, max_axis_values));
}

bool is_numeric(const Parameter& parameter) {
  return parameter.type == Parameter::Type::integer || parameter.type == Parameter::Type::real;
}

}  // namespace

SweepReader::SweepReader(const Description& model, Study& study, Path base_directory,
                         std::map<std::string, std::string> paths)
    : model_(model),
      parameters_(get_settable_parameters(model)),
      parameter_names_(get_names(parameters_)),
      study_(study),
      base_directory_(std::move(base_directory)),
      paths_(std::move(paths)) {}

Path SweepReader::resolve_path(const std::string& name) const {
  const auto match = paths_.find(name);
  return base_directory_ / (match == paths_.end() ? name : match->second);
}

const Parameter& SweepReader::get_parameter(const SourceLocation& location,
                                            const std::string& name) const {
  return parameters_[location.with_location(
      [&] { return get_name_index(name, parameter_names_, "parameter"); })];
}

const SourceLocation* SweepReader::find_location(const std::string& parameter) const {
  const auto match = locations_.find(parameter);
  return match == locations_.end() ? nullptr : &match->second;
}

const Value& SweepReader::get_base_value(const Parameter& parameter) const {
  if (const auto match = fixed_values_.find(parameter.name); match != fixed_values_.end())
    return match->second;
  const Setting* preset = find_by_name(preset_values_, parameter.name);
  return preset != nullptr ? preset->value : parameter.default_value;
}

void SweepReader::load_input_file(const SourceLocation& location, const Parameter& parameter,
                                  const Value& value) {
  if (parameter.type != Parameter::Type::file) return;
  const auto& name = std::get<std::string>(value);
  if (name.empty() || study_.inputs.contains(name)) return;
  study_.inputs[name] =
      location.with_location([&] { return read_file(resolve_path(name), max_input_megabytes); });
}

void SweepReader::apply_override(const std::string& assignment) {
  const SourceLocation location("--set " + assignment);
  const std::size_t separator_index = assignment.find('=');
  if (separator_index == std::string::npos) location.throw_error("expected NAME=VALUE");
  const Parameter& parameter = get_parameter(location, assignment.substr(0, separator_index));
  if (!overridden_names_.insert(parameter.name).second) return;
  std::string text = assignment.substr(separator_index + 1);
  if (parameter.type == Parameter::Type::file && !text.empty()) {
    // Make the path relative to base_directory_, so that one name never denotes two files.
    text =
        std::filesystem::proximate(text, base_directory_.empty() ? "." : base_directory_).string();
  }
  StringList& overrides = study_.job.overrides;  // overrides arrive in reverse order
  overrides.insert(overrides.begin(), assignment.substr(0, separator_index + 1) + text);
  load_input_file(location, parameter, fixed_values_[parameter.name] = location.with_location([&] {
    return parse_value(text, parameter);
  }));
  locations_[parameter.name] = location;
  update_fixed_preset(parameter);
}

void SweepReader::update_fixed_preset(const Parameter& parameter) {
  if (&parameter >= parameters_.data() + model_.parameters.size())
    preset_values_ = get_preset_values(model_, fixed_values_[parameter.name]);
}

void SweepReader::set_fixed_value(const Node& key, const Node& value) {
  const Parameter& parameter = get_parameter(key);
  if (overridden_names_.contains(parameter.name)) return;
  if (value.is_list() || value.is_map()) {
    value.throw_error(std::format(
        "{} must be a single value here; to vary it, put it under 'sweep'", parameter.name));
  }
  load_input_file(value, parameter, fixed_values_[parameter.name] = read_value(value, parameter));
  locations_[parameter.name] = key;
  update_fixed_preset(parameter);
}

// Records that `axis` sets `parameter`, and throws InputError on a conflict. A `cases` axis may set
// a fixed parameter; the fixed value then applies to the cases that omit it.
void SweepReader::assign_to_axis(const Parameter& parameter, const SourceLocation& key,
                                 const Axis& axis) {
  if (fixed_values_.contains(parameter.name) && !axis.is_cases()) {
    const SourceLocation& fixed_location = locations_.at(parameter.name);
    key.throw_error(std::format("{} is both fixed ({}) and swept", parameter.name,
                                fixed_location.line > 0
                                    ? std::format("line {}", fixed_location.line)
                                    : *fixed_location.source));
  }
  const std::string& owner = axis_by_parameter_.emplace(parameter.name, axis.name).first->second;
  if (owner != axis.name) {
    key.throw_error(
        std::format("{} is set by two axes, '{}' and '{}'", parameter.name, owner, axis.name));
  }
  locations_.emplace(parameter.name, key);
}

std::vector<Value> SweepReader::read_axis_values(const Node& node, const Parameter& parameter) {
  std::vector<Value> values = read_values(node, parameter);
  for (const Value& value : values) load_input_file(node, parameter, value);
  return values;
}

bool SweepReader::add_axis(const Node& key, const Node& body) {
  Axis axis = {key.text, "values", {}};
  if (const Node* cases = body.find_value("cases")) {
    body.check_allowed_keys({"cases"}, "an axis");
    read_cases(*cases, axis);
  } else if (body.find_value("points") != nullptr) {
    read_points(body, axis);
  } else if (body.find_value("sample") != nullptr) {
    read_sample(body, axis);
  } else {
    if (!find_name_index(key.text, parameter_names_) && body.is_map() &&
        body.find_value("from") == nullptr) {
      body.check_allowed_keys({"cases", "points", "sample", "from", "to", "step", "count"},
                              "an axis");
    }
    const Parameter& parameter = get_parameter(key);
    if (overridden_names_.contains(parameter.name)) return false;
    if (!is_numeric(parameter) && !body.is_quoted && body.text.contains(',')) {
      body.throw_error(
          std::format("to sweep several values, put them in brackets: [{0}]. If it is one value, "
                      "put it in quotes",
                      body.text));
    }
    axis.name = parameter.name;
    assign_to_axis(parameter, key, axis);
    axis.columns = {{parameter.name, read_axis_values(body, parameter)}};
  }
  key.with_location([&] { check_variable_name(axis.name, "an axis"); });
  study_.space.axes.push_back(std::move(axis));
  return true;
}

void SweepReader::read_cases(const Node& cases, Axis& axis) {
  axis.kind = "cases";
  if (cases.get_entries("cases").empty())
    cases.throw_error("the axis is empty; give it at least one case");
  std::vector<const Value*> defaults;
  std::map<std::string, std::size_t> assignment_counts;
  for (const auto& [label, settings] : cases.entries) {
    std::map<std::string, std::vector<Value>> grid;
    std::map<std::string, Index> periods;
    Index row_count = 1;
    for (const auto& [key, values] : settings->get_entries("a case")) {
      const Parameter& parameter = get_parameter(*key);
      assign_to_axis(parameter, *key, axis);
      ++assignment_counts[parameter.name];
      assigning_cases_[parameter.name].push_back(label->text);
      if (axis.find_column(parameter.name) == nullptr) {
        axis.columns.push_back({parameter.name, {axis.labels.size(), get_base_value(parameter)}});
        defaults.push_back(&get_base_value(parameter));
      }
      row_count *= (grid[parameter.name] = read_axis_values(*values, parameter)).size();
      periods[parameter.name] = row_count;
      check_axis_size(*key, static_cast<double>(axis.labels.size() + row_count),
                      axis.columns.size());
    }
    // Within a case, as in the sweep, the last parameter varies fastest.
    for (std::size_t index = 0; index < axis.columns.size(); ++index) {
      Column& column = axis.columns[index];
      const auto match = grid.find(column.name);
      const Index stride = match == grid.end() ? 1 : row_count / periods[column.name];
      for (Index row = 0; row < row_count; ++row) {
        column.values.push_back(match == grid.end()
                                    ? *defaults[index]
                                    : match->second[row / stride % match->second.size()]);
      }
    }
    axis.labels.insert(axis.labels.end(), row_count, label->text);
  }
  for (const auto& [name, assignment_count] : assignment_counts) {
    if (assignment_count < cases.entries.size() || !overridden_names_.contains(name)) continue;
    locations_.at(name).throw_error(std::format(
        "every case of '{}' sets {} itself, so this override has no effect", axis.name, name));
  }
}

void SweepReader::read_sample(const Node& body, Axis& axis) {
  body.check_allowed_keys({"sample", "count", "seed", "parameters"}, "a sampled axis");
  const StringList kinds = {"latin_hypercube", "sobol", "saltelli"};
  const std::size_t kind = body.get_required_value("sample").match_scalar(kinds, "sample");
  axis.kind = kinds[kind];
  const auto& entries = body.get_required_value("parameters").get_entries("parameters");
  if (entries.empty()) body.throw_error("the axis is empty; give it at least one parameter");
  for (const Node::Entry& entry : entries)
    assign_to_axis(get_parameter(*entry.key), *entry.key, axis);
  const Index count = read_integer(body.get_required_value("count"), "count", {1, max_axis_rows});
  const Node* seed = body.find_value("seed");
  const Index block_size = axis.kind == "saltelli" ? entries.size() + 2 : 1;
  check_axis_size(body.get_required_value("count"), static_cast<double>(count * block_size),
                  entries.size());

  const Sample sample = std::array{sample_latin_hypercube, sample_sobol, sample_saltelli}[kind](
      entries.size(), count, seed == nullptr ? 1 : read_integer(*seed, "seed", {0, 1e15}));
  for (const auto& [key, range] : entries) {
    axis.columns.push_back(
        make_sampled_column(*range, get_parameter(*key), sample[axis.columns.size()]));
  }
}

Column SweepReader::make_sampled_column(const Node& range, const Parameter& parameter,
                                        std::span<const double> proportions) {
  Column column = {parameter.name, {}};
  if (range.is_list()) {
    const std::vector<Value> options = read_axis_values(range, parameter);
    const auto count = static_cast<double>(options.size());
    for (const double proportion : proportions) {
      column.values.push_back(
          options[static_cast<std::size_t>(std::min(proportion * count, count - 1))]);
    }
    return column;
  }
  if (!range.is_map()) {
    range.throw_error(
        std::format("to sample {}, give a range such as {{from: 0, to: 1}} or a list of values",
                    parameter.name));
  }
  range.check_allowed_keys({"from", "to", "scale"}, "a sampled parameter");
  Interval interval = read_interval(range, parameter);
  check_is_not_implied_unit_range(range, parameter, interval);
  if (interval.to == interval.from) range.throw_error("'from' and 'to' must differ");
  if (interval.to < interval.from) std::swap(interval.from, interval.to);
  // Integers are sampled from [from, to + 1) and rounded down, so that on a linear scale all are
  // equally probable.
  const bool is_integer = parameter.type == Parameter::Type::integer;
  const double max_value = interval.to;
  interval.to += is_integer ? 1 : 0;
  for (const double proportion : proportions) {
    const double number = std::min(is_integer ? std::floor(interval.interpolate(proportion))
                                              : interval.interpolate(proportion),
                                   max_value);
    column.values.push_back(
        range.with_location([&] { return to_checked_value(number, parameter); }));
  }
  return column;
}

void SweepReader::read_points(const Node& body, Axis& axis) {
  body.check_allowed_keys({"points", "columns"}, "an axis");
  axis.kind = "points";
  const Node& file = body.get_required_value("points");
  const Node* columns = body.find_value("columns");
  const std::string source = resolve_path(file.get_scalar("points"));
  const std::string contents = file.with_location([&] { return read_file(source, 64); });
  study_.job.tables[file.text] = contents;
  const Table table = read_points_table(
      source, contents, columns == nullptr ? StringList() : columns->get_strings("columns"),
      parameters_);
  check_axis_size(file, static_cast<double>(table.rows.size()), table.header.cells.size());

  for (const std::string& name : table.header.cells) {
    SourceLocation location =
        columns != nullptr ? SourceLocation(*columns) : SourceLocation(source, table.header.line);
    const Parameter& parameter = get_parameter(location, name);
    assign_to_axis(parameter, location, axis);
    const std::size_t index = table.get_column_index(source, name);
    Column& column = axis.columns.emplace_back(Column{parameter.name, {}});
    location = SourceLocation(source);
    for (const Table::Row& row : table.rows) {
      location.line = row.line;
      column.values.push_back(
          location.with_location([&] { return parse_value(row.cells[index], parameter); }));
      load_input_file(location, parameter, column.values.back());
    }
  }
  if (axis.columns.empty()) file.throw_error("the table has no column that names a parameter");
}

// Adds a column to the preset axis for each parameter that its presets set, unless the job sets it.
void SweepReader::expand_swept_presets() {
  if (model_.presets.empty() || !axis_by_parameter_.contains(preset_key)) return;
  Axis& axis = *std::ranges::find(study_.space.axes, axis_by_parameter_[preset_key], &Axis::name);
  const std::vector<Value> preset_names = axis.find_column(preset_key)->values;
  if (axis.is_values()) {
    axis.kind = "cases";
    for (const Value& name : preset_names) axis.labels.push_back(to_text(name));
  }
  if (axis.is_cases())
    std::erase_if(axis.columns, [](const Column& column) { return column.name == preset_key; });
  std::map<Value, std::vector<Setting>> presets;
  for (const Value& name : preset_names) {
    if (!presets.contains(name)) presets[name] = get_preset_values(model_, name);
  }
  for (const Parameter& parameter : model_.parameters) {
    const std::string& name = parameter.name;
    const auto has_parameter = [&](const auto& preset) {
      return find_by_name(preset.second, name) != nullptr;
    };
    if (!is_assignable(parameter) || (std::ranges::none_of(presets, has_parameter) &&
                                      find_by_name(preset_values_, name) == nullptr))
      continue;
    if (const auto owner = axis_by_parameter_.find(name);
        owner != axis_by_parameter_.end() && owner->second != axis.name) {
      if (std::ranges::all_of(study_.space.find_axis(owner->second)->labels,
                              [&](const std::string& label) {
                                return std::ranges::contains(assigning_cases_[name], label);
                              }))
        continue;
      locations_.at(name).throw_error(
          std::format("only some cases of '{}' set {}, and the others would take it from the "
                      "presets of '{}'. Set it in every case, or name the preset in the cases",
                      owner->second, name, axis.name));
    }
    axis_by_parameter_[name] = axis.name;
    locations_.emplace(name, locations_.at(preset_key));
    if (axis.find_column(name) == nullptr)
      axis.columns.push_back({name, {preset_names.size(), parameter.default_value}});
    Column& column = *std::ranges::find(axis.columns, name, &Column::name);
    for (Index row = 0; row < preset_names.size(); ++row) {
      if (axis.is_cases() && assigning_cases_.contains(name) &&
          std::ranges::contains(assigning_cases_[name], axis.labels[row]))
        continue;
      const Setting* preset_setting = find_by_name(presets[preset_names[row]], name);
      load_input_file(locations_.at(name), parameter,
                      column.values[row] = preset_setting != nullptr ? preset_setting->value
                                                                     : parameter.default_value);
    }
    if (axis.is_cases()) assigning_cases_[name];  // an empty entry keeps it searchable
  }
}

bool SweepReader::is_assignable(const Parameter& parameter) const {
  const std::string& name = parameter.name;
  return !fixed_values_.contains(name) && !computed_origins_.contains(name) &&
         (!axis_by_parameter_.contains(name) || assigning_cases_.contains(name));
}

bool SweepReader::mark_parameter_computed(const Parameter& parameter, const SourceLocation& key,
                                          const std::string& origin) {
  const std::string& name = parameter.name;
  if (overridden_names_.contains(name)) return false;
  if (!is_assignable(parameter) || (origin == "derived" && axis_by_parameter_.contains(name) &&
                                    !assigning_cases_.at(name).empty())) {
    key.throw_error(std::format("{} is both {} (line {}) and {}", name,
                                computed_origins_.contains(name) ? computed_origins_[name]
                                : fixed_values_.contains(name)   ? "fixed"
                                                                 : "swept",
                                locations_.at(name).line, origin));
  }
  if (origin == "derived" && axis_by_parameter_.contains(name)) {
    const Axis* preset_axis = study_.space.find_axis(axis_by_parameter_.extract(name).mapped());
    std::erase_if(study_.space.axes[preset_axis - study_.space.axes.data()].columns,
                  [&](const Column& column) { return column.name == name; });
  }
  computed_origins_[name] = origin;
  locations_[name] = key;
  return true;
}

std::map<std::string, StringList> SweepReader::get_assigning_cases(
    const Parameter& parameter) const {
  const auto cases = assigning_cases_.find(parameter.name);
  if (cases == assigning_cases_.end()) return {};
  return {{axis_by_parameter_.at(parameter.name), cases->second}};
}

std::vector<Setting> SweepReader::get_fixed_settings() const {
  std::vector<Setting> settings;
  for (const Parameter& parameter : model_.parameters) {
    if (!study_.space.is_varied(parameter.name))
      settings.push_back({parameter.name, get_base_value(parameter)});
  }
  return settings;
}

void SweepReader::finalize_parameters() {
  study_.space.fixed = get_fixed_settings();
  for (const Parameter& parameter : model_.parameters) {
    study_.defaults.push_back({parameter.name, parameter.default_value});
    if (!parameter.help.empty()) study_.parameter_help[parameter.name] = parameter.help;
    const auto owner = axis_by_parameter_.find(parameter.name);
    // Load a default input file, which no entry in the job references.
    if (parameter.type == Parameter::Type::file &&
        (owner == axis_by_parameter_.end() ||
         std::ranges::count(
             study_.space.find_axis(owner->second)->find_column(parameter.name)->values,
             get_base_value(parameter)) > 0)) {
      load_input_file(SourceLocation("the default of " + parameter.name), parameter,
                      get_base_value(parameter));
    }
  }
}

}  // namespace lexsweep
