#include "migration/study_merge.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <set>

#include "base/file.hpp"
#include "lexsweep/text.hpp"
#include "migration/axis_pair.hpp"
#include "migration/difference.hpp"
#include "migration/search_merge.hpp"
#include "migration/space_merge.hpp"
#include "study/derived.hpp"
#include "study/formula/formula.hpp"
#include "study/measures.hpp"
#include "study/values.hpp"

namespace lexsweep {
namespace {

std::string format_recorded_steps(const Series& series) {
  if (series.is_unfiltered()) return "every step";
  return std::format("[{}{}{}]", join(series.requested_steps, ", "),
                     series.is_last_requested && !series.requested_steps.empty() ? ", " : "",
                     series.is_last_requested ? "last" : "");
}

// Sets the lengths of `series` over `merged_space` from `primary` and `other`, with 0 at a point
// that neither has. prepare_points computes all lengths later if the model is available.
void merge_series_lengths(const Study& primary, const Study& other, const Space& merged_space,
                          Series& series) {
  struct SourceRows {
    const Study& study;
    std::vector<std::vector<Index>> rows;  // source row, by merged axis and row
  };
  std::array<SourceRows, 2> sources = {{{primary, {}}, {other, {}}}};
  const bool is_constant =
      primary.series.lengths.size() == 1 && primary.series.lengths == other.series.lengths;
  series.axes.clear();
  if (is_constant || other.series.name.empty()) {
    series.lengths = {other.series.name.empty() ? std::ranges::max(primary.series.lengths)
                                                : primary.series.lengths.front()};
    return;
  }
  for (std::size_t axis = 0; axis < merged_space.axes.size(); ++axis) {
    const std::string& name = merged_space.axes[axis].name;
    bool affects_length = false;
    for (SourceRows& source : sources) {
      const Space& space = source.study.space;
      affects_length |=
          std::ranges::count(
              source.rows.emplace_back(AxisPair(name, merged_space, space).match_rows()),
              absent_index) > 0;
      for (const std::size_t source_axis : source.study.series.axes)
        affects_length |= space.axes[source_axis].name == name;
    }
    if (affects_length) series.axes.push_back(axis);
  }

  series.lengths.clear();
  std::vector<Index> rows(merged_space.axes.size()), source_rows;
  do {
    std::int64_t length = 0;
    for (const SourceRows& source : sources) {
      const Space& space = source.study.space;
      source_rows.assign(space.axes.size(), 0);
      bool has_point = true;
      for (const std::size_t axis : series.axes) {
        const Index row = source.rows[axis][rows[axis]];
        has_point &= row != absent_index;
        if (const Axis* source_axis = space.find_axis(merged_space.axes[axis].name))
          source_rows[source_axis - space.axes.data()] = row;
      }
      if (has_point) length = std::max(length, source.study.series.get_length(space, source_rows));
    }
    series.lengths.push_back(length);
  } while (merged_space.advance_rows(rows, series.axes));
}

std::vector<Measure> merge_measure_lists(const Study& file, const Study& job) {
  std::vector<Measure> measures = get_model_measures(file);
  for (const std::string& name : get_names(measures)) {
    if (job.is_computed_array(name))
      throw_difference_error(name, "a measure of the model", "derived");
  }
  const std::vector<Measure> job_measures = get_model_measures(job);
  if (job_measures == measures) return measures;
  const std::vector<Dimension> declared_dimensions =
      job.has_dynamic_schema ? std::vector<Dimension>() : collect_dimensions(measures);
  for (const Measure& measure : job_measures) {
    if (file.is_computed_array(measure.name))
      throw_difference_error(measure.name, "derived", "a measure of the model");
    for (const Dimension& file_dimension : declared_dimensions) {
      const auto job_dimension =
          std::ranges::find(measure.dimensions, file_dimension.name, &Dimension::name);
      if (job_dimension != measure.dimensions.end() && *job_dimension != file_dimension)
        throw_difference_error(std::format("the dimension '{}'", file_dimension.name),
                               format_value_list(file_dimension.labels),
                               format_value_list(job_dimension->labels));
    }
    merge_measure(measures, measure);
    // A declared type replaces the stored type. An inferred type can only widen.
    if (!job.has_dynamic_schema)
      std::ranges::find(measures, measure.name, &Measure::name)->type = measure.type;
  }
  return measures;
}

// Throws InputError if a formula from revision 1 no longer parses, or needs unrecorded steps.
void check_earlier_formulas(const Study& study) {
  for (const auto& [name, text] : study.derived_measures) try {
      Formula(text).visit_nodes(
          SyntaxNode::Kind::reduction, [&](const SyntaxNode& node, const StringList&) {
            if (!depends_on_series(study, name) || study.series.is_every_step_recorded()) return;
            throw InputError(
                std::format("{}(...) of a series now needs every step", node.operation->name));
          });
    } catch (const InputError& error) {
      throw InputError(
          std::format("its formula for {0} is no longer valid: {1}. To keep its runs, run its job "
                      "with a new formula for {0} under 'derived'",
                      name, error.what()));
    }
}

std::vector<JobRecord> list_earlier_jobs(const Study& file, const Study& job) {
  std::vector<JobRecord> records = file.earlier_jobs, distinct_records;
  records.push_back(file.job);
  records.append_range(job.earlier_jobs);
  for (JobRecord& record : records) {
    const auto match = std::ranges::find_if(
        distinct_records, [&](const JobRecord& other) { return other.is_same_job(record); });
    if (match == distinct_records.end()) {
      if (!record.is_same_job(job.job)) distinct_records.push_back(std::move(record));
    } else if (match->is_superseded) {
      *match = std::move(record);
    }
  }
  return distinct_records;
}

}  // namespace

StringList find_missing_measures(const Study& file, const Study& job) {
  StringList missing_names =
      job.has_dynamic_schema ? job.added_measures : get_names(get_model_measures(job));
  const StringList stored_names = get_names(file.arrays);
  const char* unlisted_placeholder = "those that were not listed";
  std::erase_if(missing_names, [&](const std::string& name) {
    return name == unlisted_placeholder || find_name_index(name, stored_names);
  });
  if (!job.has_dynamic_schema || file.named_measures.empty()) return missing_names;

  // The file's job listed its measures. An unlisted measure may occur in only some runs, so a probe
  // run cannot prove that none exists.
  for (const std::string& name :
       job.named_measures.empty() ? get_names(get_model_measures(job)) : job.named_measures) {
    if (!find_name_index(name, file.named_measures) && !find_name_index(name, missing_names))
      missing_names.push_back(name);
  }
  if (missing_names.empty() && job.named_measures.empty())
    missing_names.emplace_back(unlisted_placeholder);
  return missing_names;
}

Study merge_studies(const Study& file, Study job) {
  if (file.model != job.model) throw_difference_error("the model", file.model, job.model);
  if (file.model_version != job.model_version) {
    throw_difference_error("the model's version", std::to_string(file.model_version),
                           std::to_string(job.model_version));
  }
  if (file.has_dynamic_schema != job.has_dynamic_schema) {
    const auto describe_schema_kind = [](const Study& study) {
      return study.has_dynamic_schema ? "found by running" : "declared";
    };
    throw_difference_error("the list of measures", describe_schema_kind(file),
                           describe_schema_kind(job));
  }
  const bool has_series = !file.series.name.empty();
  if (has_series && (!job.series.name.empty() || job.has_dynamic_schema) &&
      format_recorded_steps(file.series) != format_recorded_steps(job.series)) {
    throw_difference_error("record", format_recorded_steps(file.series),
                           format_recorded_steps(job.series));
  }
  merge_search_settings(file, job);
  Space space = merge_spaces(file.space, job.space, job.precision.has_value());
  if (file.sampling == Sampling::sequential) job.sampling = Sampling::sequential;
  const Study &primary = has_series ? file : job, &other = has_series ? job : file;
  Series series = primary.series;
  if (job.has_dynamic_schema) {
    series.lengths = {std::max(file.series.lengths.front(), job.series.lengths.front())};
  } else if (!series.name.empty() && space != primary.space) {
    merge_series_lengths(primary, other, space, series);
  }
  set_measures(job, merge_measure_lists(file, job), series.name);
  job.space = std::move(space);
  job.series = std::move(series);
  for (const DerivedVariable& derived : file.derived_measures) {
    if (!find_name_index(derived.name, get_names(job.derived_measures)))
      job.derived_measures.push_back(derived);
  }
  if (file.revision == 1) check_earlier_formulas(job);
  add_computed_arrays(job);
  if (file.named_measures.empty() || job.named_measures.empty()) {
    job.named_measures.clear();
  } else {
    job.named_measures = merge_names(file.named_measures, job.named_measures);
  }
  job.earlier_jobs = list_earlier_jobs(file, job);
  job.inputs.insert(file.inputs.begin(), file.inputs.end());
  return job;
}

}  // namespace lexsweep
