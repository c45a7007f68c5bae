#include "migration/search_merge.hpp"

#include <algorithm>
#include <format>

#include "migration/cell_map.hpp"
#include "migration/difference.hpp"
#include "study/formula/formula.hpp"
#include "study/selection.hpp"

namespace lexsweep {
namespace {

std::string describe_search_parameter(const Space& space, const std::string& name,
                                      std::span<const Index> rows) {
  const SearchParameter* parameter = find_by_name(space.searched, name);
  if (parameter == nullptr || !space.is_searched_at(*parameter, rows)) return "not searched";
  return std::format(
      "searched from {} to {}{}{}", to_text(parameter->interval.from),
      to_text(parameter->interval.to), parameter->interval.logarithmic ? " on a log scale" : "",
      parameter->limits ? std::format(" (widening up to [{}, {}])", to_text(parameter->limits->low),
                                      to_text(parameter->limits->high))
                        : "");
}

// Throws InputError unless the goal, seeds and objective formulas of `file` and `job` are equal. A
// search's trajectory depends on every earlier objective value.
void check_same_search(const Study& file, const Study& job) {
  const auto describe_search = [](const std::optional<Search>& search) -> std::string {
    if (!search) return "absent";
    const std::string goal =
        search->goal == Search::Goal::solve
            ? std::format("solve {} = {}", search->measure, to_text(search->target))
            : (search->goal == Search::Goal::minimize ? "minimize " : "maximize ") +
                  search->measure;
    return std::format("'{}' (seed {}{})", goal, search->seed,
                       search->skip_missing ? ", skip_missing" : "");
  };
  if (file.search && job.search && file.search->version != job.search->version) {
    throw InputError(
        "its search was made with the method of another version of lexsweep, so it cannot be "
        "continued. 'lexsweep best' still prints its answers");
  }
  if (describe_search(file.search) != describe_search(job.search))
    throw_difference_error("the search", describe_search(file.search), describe_search(job.search));
  if (!job.search) return;
  if (file.space.seeds != job.space.seeds)
    throw InputError(
        "a search cannot change its seeds, since it would then evaluate different settings");
  const StringList derived = get_names(job.derived_measures);
  for (StringList pending_names = {job.search->measure}, visited_names; !pending_names.empty();) {
    const auto index = find_name_index(pending_names.back(), derived);
    pending_names.pop_back();
    if (!index || find_name_index(derived[*index], visited_names)) continue;
    check_same_formula(visited_names.emplace_back(derived[*index]), file.derived_measures,
                       job.derived_measures);
    pending_names =
        merge_names(pending_names, find_formula_names(job.derived_measures[*index].formula));
  }
}

}  // namespace

bool has_larger_budget(const Study& study, const Study& other) {
  return study.search && other.search &&
         (study.space.axes.back().size() > other.space.axes.back().size() ||
          study.search->min_evaluations > other.search->min_evaluations);
}

void merge_search_settings(const Study& file, Study& job) {
  check_same_search(file, job);
  if (job.search)
    job.search->min_evaluations =
        std::max(job.search->min_evaluations, file.search->min_evaluations);
}

// `job` may add search parameters for new points, but must not change those of an existing point.
void merge_search_parameters(const Space& file, const Space& job, Space& merged) {
  merged.searched = file.searched;
  for (const SearchParameter& job_parameter : job.searched) {
    const auto match =
        std::ranges::find(merged.searched, job_parameter.name, &SearchParameter::name);
    if (match == merged.searched.end()) {
      merged.searched.push_back(job_parameter);
      continue;
    }
    for (const auto& [axis, cases] : job_parameter.fixed_cases)
      match->fixed_cases[axis] = merge_names(match->fixed_cases[axis], cases);
  }
  if (merged.searched.empty()) return;
  for (Axis& axis : merged.axes) {
    axis.searched = get_names(axis.columns);
    std::erase_if(axis.searched, [&](const std::string& name) {
      return find_by_name(merged.searched, name) == nullptr;
    });
  }
  std::vector<Index> rows(merged.axes.size()), source_rows;
  for (const Space* source : {&file, &job}) {
    const CellMap map(*source, merged);
    source_rows.resize(source->axes.size());
    for (Index point = 0; point < source->point_count(); point += source->axes.back().size()) {
      source->get_rows(point, source_rows);
      merged.get_rows(map(point), rows);
      for (const std::string& name : get_names(merged.searched)) {
        const std::string source_text = describe_search_parameter(*source, name, source_rows),
                          merged_text = describe_search_parameter(merged, name, rows);
        if (source_text != merged_text)
          source == &file ? throw_difference_error(name, source_text, merged_text)
                          : throw_difference_error(name, merged_text, source_text);
      }
    }
  }
}

void adopt_stored_search(const Study& stored, Study& job) {
  if (!job.search || !stored.search) return;
  job.search->version = stored.search->version;
  job.search->min_evaluations = stored.search->min_evaluations;
  job.space.axes.back() = stored.space.axes.back();
}

void check_redoes_entire_searches(const Study& job, const StringList& conditions) {
  if (job.search && std::ranges::any_of(conditions, [](const std::string& condition) {
        const auto [name, values] = split_condition(condition);
        return find_name_index(name, {evaluation_axis, "seed"}) && values != "all";
      })) {
    throw InputError(
        "--redo must select entire searches, since each setting depends on the earlier ones. "
        "Specify points of the sweep, or seed=all");
  }
}

}  // namespace lexsweep
