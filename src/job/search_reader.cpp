#include "job/search_reader.hpp"

#include <cmath>
#include <format>
#include <ranges>

#include "job/derived_reader.hpp"
#include "job/values.hpp"
#include "study/measures.hpp"

namespace lexsweep {
namespace {

constexpr std::size_t max_search_parameters = 100;
constexpr Index max_evaluations = max_axis_rows - 1, default_evaluations_per_parameter = 3000;
// The minimum allows `solve` to scan its range and refine once.
constexpr Bounds solve_evaluation_bounds = {10, 2000};
constexpr Index default_solve_evaluations = 40;
Search read_goal(const Node& block, const Description& model, const Study& study) {
  using Goal = Search::Goal;
  std::optional<Search> search;
  for (const auto& [key, goal] : {std::pair("minimize", Goal::minimize),
                                  {"minimise", Goal::minimize},
                                  {"maximize", Goal::maximize},
                                  {"maximise", Goal::maximize},
                                  {"solve", Goal::solve}}) {
    const Node* value = block.find_value(key);
    if (value == nullptr) continue;
    if (search) value->throw_error("a search has one goal: minimize, maximize or solve");
    if (goal != Goal::solve) {
      search = {goal, read_objective(*value, model, study)};
      continue;
    }
    if (value->entries.size() != 1)
      value->throw_error("solve takes one measure and its target, as in solve: {accuracy: 0.5}");
    const Node::Entry& entry = value->entries.front();
    search = {goal, read_objective(*entry.key, model, study),
              read_finite_number(*entry.value, "the target")};
  }
  if (!search) block.throw_error("a search needs a goal: minimize, maximize or solve");
  if (const Node* seed = block.find_value("seed"))
    search->seed = read_integer(*seed, "seed", {0, 1e15});
  search->skip_missing = read_skip_missing(block);
  return *search;
}

// Reads one search parameter. If `range` is null, the interval is `parameter.usual`.
SearchParameter read_search_parameter(const Parameter& parameter, const Node& node,
                                      const Node* range, const SweepReader& reader) {
  if (!parameter.choices.empty() ||
      (parameter.type != Parameter::Type::real && parameter.type != Parameter::Type::integer))
    node.throw_error(std::format(
        "{} has no numeric range, so it cannot be searched; put it under 'sweep'", parameter.name));
  if (range != nullptr ? !range->is_map() : !parameter.usual)
    node.throw_error(std::format("give {} a range, as in {}: {{from: 0, to: 1}}", parameter.name,
                                 parameter.name));
  if (range != nullptr) range->check_allowed_keys({"from", "to", "scale"}, "a searched parameter");
  Interval interval =
      range != nullptr ? read_interval(*range, parameter) : parameter.usual.value_or(Interval());
  if (interval.from == interval.to) node.throw_error("'from' and 'to' must differ");
  if (interval.to < interval.from) std::swap(interval.from, interval.to);
  check_is_not_implied_unit_range(node, parameter, interval);
  return {parameter.name,
          interval,
          parameter.type == Parameter::Type::integer,
          parameter.default_value,
          {parameter.scope.choice, parameter.scope.values},
          reader.get_assigning_cases(parameter),
          0.5,
          range == nullptr ? std::optional(parameter.bounds) : std::nullopt};
}

// Removes the search parameters that are searched at no point. Returns the maximum number of
// parameters that are searched at one point.
std::size_t remove_unused_parameters(Space& space) {
  std::vector<Index> rows(space.axes.size());
  std::set<std::string> used_names;
  std::size_t max_parameter_count = 0;
  for (Index point = 0; point < space.point_count(); ++point) {
    space.get_rows(point, rows);
    std::size_t parameter_count = 0;
    for (const SearchParameter& parameter : space.searched) {
      if (!space.is_searched_at(parameter, rows)) continue;
      used_names.insert(parameter.name);
      ++parameter_count;
    }
    max_parameter_count = std::max(max_parameter_count, parameter_count);
  }
  std::erase_if(space.searched, [&](const SearchParameter& parameter) {
    return !used_names.contains(parameter.name);
  });
  return max_parameter_count;
}

// Reads the search's parameters into `space.searched`. Returns the maximum number of parameters
// that are searched at one point.
std::size_t read_search_parameters(const Node& block, const Description& model, SweepReader& reader,
                                   Space& space) {
  const Node* parameters_node = block.find_value("parameters");
  std::vector<std::pair<const Node*, const Node*>> entries;
  if (parameters_node == nullptr) {
    for (const Parameter& parameter : model.parameters) {
      if (!parameter.usual || !reader.is_assignable(parameter)) continue;
      space.searched.push_back(read_search_parameter(parameter, block, nullptr, reader));
      if (parameter.usual_scope) space.searched.back().scope = *parameter.usual_scope;
    }
  } else if (parameters_node->is_map()) {
    for (const auto& [key, range] : parameters_node->entries)
      entries.emplace_back(key.get(), range->kind == Node::Kind::null ? nullptr : range.get());
  } else {
    for (const Node* name : parameters_node->to_node_list()) entries.emplace_back(name, nullptr);
  }
  std::map<std::string, const Node*> key_nodes;
  for (const auto& [key, range] : entries) {
    const Parameter& parameter =
        model.parameters[key->match_scalar(get_names(model.parameters), "parameter")];
    if (!reader.mark_parameter_computed(parameter, *key, "searched")) continue;
    space.searched.push_back(read_search_parameter(parameter, *key, range, reader));
    key_nodes[parameter.name] = key;
  }

  // Whether a parameter has an effect can depend on a fixed choice.
  space.fixed = reader.get_fixed_settings();
  const std::size_t max_parameter_count = remove_unused_parameters(space);
  for (const auto& [name, key] : key_nodes) {
    if (find_by_name(space.searched, name) == nullptr)
      key->throw_error(std::format(
          "{} would not be searched at any point: every case sets it, or it has no effect there",
          name));
  }
  if (max_parameter_count == 0) {
    block.throw_error(
        "the search has no parameter to vary. List at least one, as in parameters: {x: {from: 0, "
        "to: 1}}");
  }
  if (max_parameter_count > max_search_parameters)
    block.throw_error(std::format("a search can have up to {} parameters", max_search_parameters));
  for (Axis& axis : space.axes) {
    for (const Column& column : axis.columns) {
      if (find_by_name(space.searched, column.name) != nullptr)
        axis.searched.push_back(column.name);
    }
  }
  return max_parameter_count;
}

void check_search_names_are_unused(const Node& block, const Description& model,
                                   const Study& study) {
  for (const StringList& used_names :
       {get_names(model.parameters), get_names(model.measures),
        get_names(collect_dimensions(model.measures)), get_names(study.space.axes),
        get_names(study.derived_measures), StringList{model.step_name}}) {
    for (const char* name : {evaluation_axis, run_seed_name}) {
      if (find_name_index(name, used_names))
        block.throw_error(
            std::format("a search reserves the name '{}', but the model or the job uses it", name));
    }
  }
}

}  // namespace

void read_search(const Node& block, const Description& model, SweepReader& reader, Study& study) {
  block.check_allowed_keys({"minimize", "maximize", "solve", "parameters", "evaluations", "seed",
                            "skip_missing", "minimise", "maximise"},
                           "search");
  if (study.precision)
    block.throw_error(
        "a search gives each setting the same number of seeds, so seeds cannot have a precision or "
        "'until'");
  check_search_names_are_unused(block, model, study);
  Search search = read_goal(block, model, study);
  const bool is_solve_goal = search.goal == Search::Goal::solve;
  const std::size_t parameter_count = read_search_parameters(block, model, reader, study.space);
  if (is_solve_goal && parameter_count > 1)
    block.throw_error(
        "solve varies one parameter. Name it under the search's 'parameters', and put the others "
        "under 'sweep'");

  const Node* evaluations_node = block.find_value("evaluations");
  const Index capacity = std::max<Index>(2, max_runs / study.space.run_count()) - 1;
  const Index evaluation_count =
      evaluations_node != nullptr
          ? read_integer(*evaluations_node, "evaluations",
                         is_solve_goal ? solve_evaluation_bounds : Bounds{1, max_evaluations})
      : is_solve_goal ? default_solve_evaluations
                      : std::min(default_evaluations_per_parameter * parameter_count, capacity);
  if (evaluations_node != nullptr && !is_solve_goal) search.min_evaluations = evaluation_count;
  // `solve` never widens its interval; it reports that the target is not crossed.
  for (SearchParameter& parameter : study.space.searched) {
    if (is_solve_goal) parameter.limits.reset();
  }
  // Each round of the search offsets the seeds to a disjoint range, which must not exceed
  // max_exact_integer.
  const Seeds& seeds = study.space.seeds;
  const auto last_seed = static_cast<double>(seeds[seeds.size() - 1]);
  if (last_seed + (last_seed - static_cast<double>(seeds[0]) + 1) *
                      static_cast<double>(evaluation_count + 1) >
      max_exact_integer)
    block.throw_error(
        "the seed range is too wide for a search, which offsets it for each round; use a range "
        "such as 1-10");
  Column evaluation_numbers = {evaluation_axis, {}};
  for (Index row = 0; row <= evaluation_count; ++row)
    evaluation_numbers.values.emplace_back(static_cast<std::int64_t>(row + 1));
  study.space.axes.push_back({evaluation_axis, "values", {std::move(evaluation_numbers)}});
  study.search = search;
}

void reserve_max_series_length(Study& study, const Model& model, const Inputs& inputs) {
  if (study.series.name.empty() || study.has_dynamic_schema) return;
  bool has_variable_length = false;
  for (SearchParameter& parameter : study.space.searched) {
    double max_length_proportion = parameter.nominal_proportion;
    bool affects_length = false;
    for (const double endpoint : {0.0, 1.0}) {
      const Series old_series = study.series;
      parameter.nominal_proportion = endpoint;
      try {
        prepare_points(study, model, inputs);
      } catch (const ParameterError&) {
        study.series = old_series;  // a search tolerates invalid trials
      }
      affects_length |= study.series != old_series;
      if (std::ranges::max(study.series.lengths) > std::ranges::max(old_series.lengths)) {
        max_length_proportion = endpoint;
      } else {
        study.series = old_series;
      }
    }
    parameter.nominal_proportion = max_length_proportion;
    // The file has no capacity for the longer series that a wider range might give.
    if (affects_length) parameter.limits.reset();
    has_variable_length |= affects_length;
  }
  if (!has_variable_length) return;
  std::vector<Measure> measures = get_top_level_measures(study);
  for (Measure& measure : measures) measure.ends_early = measure.is_series();
  set_measures(study, measures, std::string(study.series.name));
}

}  // namespace lexsweep
