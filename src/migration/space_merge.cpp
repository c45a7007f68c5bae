#include "migration/space_merge.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "lexsweep/text.hpp"
#include "migration/axis_pair.hpp"
#include "migration/difference.hpp"
#include "migration/search_merge.hpp"
#include "study/values.hpp"

namespace lexsweep {
namespace {

// A case may add parameter values. Throws InputError if a case has no value of some parameter in
// common between the file and the job.
void check_cases(const AxisPair& pair) {
  for (std::size_t index = 0; index < pair.parameters.size(); ++index) {
    std::map<std::string, std::set<Value>> file_cases, job_cases;
    for (Index row = 0; row < pair.first.labels.size(); ++row) {
      file_cases[pair.first.labels[row]].insert(make_comparison_key(pair.first.rows[row][index]));
    }
    for (Index row = 0; row < pair.second.labels.size(); ++row) {
      job_cases[pair.second.labels[row]].insert(make_comparison_key(pair.second.rows[row][index]));
    }
    for (const auto& [label, file_values] : file_cases) {
      const std::set<Value>& job_values = job_cases[label];
      const auto is_in_job = [&](const Value& value) { return job_values.contains(value); };
      if (job_values.empty() || std::ranges::any_of(file_values, is_in_job)) continue;
      throw_difference_error(std::format("{} in the case '{}'", pair.parameters[index], label),
                             to_text(*file_values.begin()), to_text(*job_values.begin()));
    }
  }
}

void check_axes_compatible(const AxisPair& pair, const Axis& axis,
                           const std::vector<Index>& matches) {
  const Axis* file_axis = pair.first.axis;
  const Axis* job_axis = pair.second.axis;
  const auto unmatched_count = static_cast<Index>(std::ranges::count(matches, absent_index));
  if (file_axis == nullptr || job_axis == nullptr) {
    if (axis.is_values() || unmatched_count < matches.size()) return;
    throw InputError(
        std::format("no row of the axis '{}' has the values of {} that are fixed in "
                    "the {}",
                    axis.name, join(pair.parameters, ", "), file_axis == nullptr ? "file" : "job"));
  }
  if (file_axis->kind != job_axis->kind) {
    throw_difference_error(std::format("the axis '{}'", axis.name), file_axis->kind,
                           job_axis->kind);
  }
  check_cases(pair);
  const Index common_row_count = std::min(file_axis->size(), job_axis->size());
  for (Index row = 0; row < common_row_count && axis.is_design(); ++row) {
    if (matches[row] == row) continue;
    throw InputError(std::format("the points of the design '{}' would move", axis.name));
  }
}

Axis merge_axis(const std::string& name, const Space& file, const Space& job) {
  const AxisPair pair(name, file, job);
  const Axis& reference_axis = pair.first.axis != nullptr ? *pair.first.axis : *pair.second.axis;
  const std::vector<Index> matches = pair.match_rows();
  check_axes_compatible(pair, reference_axis, matches);

  // Use the job's row order if it has every row. Otherwise append its new rows to the file's.
  const bool job_has_all_rows =
      !std::ranges::contains(matches, absent_index) && pair.second.rows.size() > matches.size();
  AxisPair::Side merged = job_has_all_rows || pair.first.axis == nullptr ? pair.second : pair.first;
  // Use the file's values for matched rows, since the finished runs were computed with exactly
  // those.
  for (Index row = 0; row < matches.size() && (job_has_all_rows || pair.first.axis == nullptr);
       ++row) {
    if (matches[row] != absent_index) merged.rows[matches[row]] = pair.first.rows[row];
  }
  if (pair.first.axis == nullptr) {
    if (matches.front() == absent_index) merged.rows.push_back(pair.first.rows.front());
  } else if (!job_has_all_rows) {
    const std::set<Index> matched(matches.begin(), matches.end());
    for (Index row = 0; row < pair.second.rows.size(); ++row) {
      if (matched.contains(row)) continue;
      merged.rows.push_back(pair.second.rows[row]);
      if (reference_axis.is_cases()) merged.labels.push_back(pair.second.labels[row]);
    }
  }
  if (reference_axis.is_values() && std::ranges::is_sorted(pair.first.rows) &&
      std::ranges::is_sorted(pair.second.rows) && merged.rows.size() > matches.size()) {
    std::ranges::sort(merged.rows);
  }

  Axis axis = {name, reference_axis.kind, {}, merged.labels};
  for (std::size_t index = 0; index < pair.parameters.size(); ++index) {
    Column& column = axis.columns.emplace_back(Column{pair.parameters[index], {}});
    for (const AxisPair::Row& row : merged.rows) column.values.push_back(row[index]);
  }
  return axis;
}

}  // namespace

Space merge_spaces(const Space& file, const Space& job, bool has_precision) {
  for (const std::string& name : merge_names(get_names(file.derived), get_names(job.derived)))
    check_same_formula(name, file.derived, job.derived);
  Ranges seeds = file.seeds.get_ranges();
  seeds.insert(seeds.end(), job.seeds.get_ranges().begin(), job.seeds.get_ranges().end());
  Space merged = {Seeds(seeds), {}, {}, file.derived};

  const bool has_new_axis = std::ranges::any_of(
      job.axes, [&](const Axis& axis) { return file.find_axis(axis.name) == nullptr; });
  auto run_count = static_cast<double>(has_precision ? file.seeds.size() : merged.seeds.size());
  for (const Space* space : {has_new_axis ? &job : &file, &file}) {
    for (const Axis& axis : space->axes) {
      if (merged.find_axis(axis.name) != nullptr) continue;
      const Axis* file_axis = file.find_axis(axis.name);
      const Axis* job_axis = job.find_axis(axis.name);
      const bool is_unchanged =
          file_axis != nullptr && job_axis != nullptr && *file_axis == *job_axis;
      merged.axes.push_back(is_unchanged ? axis : merge_axis(axis.name, file, job));
      run_count *= static_cast<double>(merged.axes.back().size());
    }
  }
  if (run_count > max_runs || merged.axes.size() > max_axes) {
    throw InputError(
        std::format("the merged study has {:.0f} runs and {} axes; the limits are {} and {}",
                    run_count, merged.axes.size(), max_runs, max_axes));
  }

  if (!job.searched.empty())
    std::ranges::stable_partition(merged.axes,
                                  [](const Axis& axis) { return axis.name != evaluation_axis; });
  merge_search_parameters(file, job, merged);

  for (const Setting& file_setting : file.fixed) {
    if (merged.is_varied(file_setting.name)) continue;
    const Value* job_setting = job.find_fixed_value(file_setting.name);
    if (job_setting == nullptr ||
        make_comparison_key(*job_setting) != make_comparison_key(file_setting.value)) {
      throw_difference_error(file_setting.name, to_text(file_setting.value),
                             job_setting == nullptr ? "unknown" : to_text(*job_setting));
    }
    merged.fixed.push_back(file_setting);
  }
  for (const Setting& job_setting : job.fixed) {
    if (!merged.is_varied(job_setting.name) && merged.find_fixed_value(job_setting.name) == nullptr)
      merged.fixed.push_back(job_setting);
  }
  return merged;
}

Space add_missing_parameters(Space space, const std::vector<Setting>& defaults) {
  for (const Setting& setting : defaults) {
    if (space.find_fixed_value(setting.name) == nullptr && !space.is_varied(setting.name)) {
      space.fixed.push_back(setting);
    }
  }
  return space;
}

}  // namespace lexsweep
