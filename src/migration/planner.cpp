#include "migration/planner.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <ranges>

#include "base/source_location.hpp"
#include "migration/requested_cells.hpp"
#include "migration/space_merge.hpp"
#include "migration/study_merge.hpp"
#include "results/status_counts.hpp"
#include "results/user_objects.hpp"
#include "study/values.hpp"

namespace lexsweep {
namespace {

// Converts optional numeric parameters, which files before 0.5 store as strings, to numbers.
void parse_optional_numbers(Space& space, const Description& model) {
  const auto parse_values = [&](const std::string& name, std::span<Value> values) {
    const Parameter* parameter = find_by_name(model.parameters, name);
    if (parameter == nullptr || parameter->unset_text.empty()) return;
    for (Value& value : values) {
      if (const auto* text = std::get_if<std::string>(&value))
        value = parse_value(*text, *parameter);
    }
  };
  for (Setting& setting : space.fixed) parse_values(setting.name, {&setting.value, 1});
  for (Axis& axis : space.axes) {
    for (Column& column : axis.columns) parse_values(column.name, column.values);
  }
}

// Returns `older_study` with each parameter that it lacks fixed at its default in `newer_study`.
Study upgrade_study(const Study& newer_study, const Model* model, Study older_study) {
  if (older_study.model != newer_study.model ||
      older_study.model_version != newer_study.model_version)
    return older_study;
  std::vector<Setting> added_settings = newer_study.defaults;
  const Description description = model != nullptr ? model->describe() : Description();
  // Format 1 did not record the options for reading input files, which are flags and choices
  // without a scope, so use those of `newer_study`. The spot check then verifies that they
  // reproduce the stored values.
  const bool lacks_reader_options =
      older_study.reader_version < newer_study.reader_version && !older_study.inputs.empty();
  for (Setting& setting : added_settings) {
    const Value* value = newer_study.space.find_fixed_value(setting.name);
    const Parameter* parameter = find_by_name(description.parameters, setting.name);
    if (lacks_reader_options && value != nullptr && parameter != nullptr &&
        parameter->scope.choice.empty() &&
        (parameter->type == Parameter::Type::flag || parameter->type == Parameter::Type::choice))
      setting.value = *value;
  }
  older_study.space = add_missing_parameters(std::move(older_study.space), added_settings);
  parse_optional_numbers(older_study.space, description);
  return older_study;
}

}  // namespace

void raise_open_file_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 1 << 20));
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void Planner::set_newest_study(std::shared_ptr<const Study> study) {
  merged_study_ = *study;
  newest_study_ = std::move(study);
}

void Planner::add_source(ResultsFile file) {
  if (!upgraded_studies_.contains(file.get_shared_study())) {
    auto upgraded =
        std::make_shared<const Study>(upgrade_study(*newest_study_, model_, file.get_study()));
    Study merged = merge_studies(*upgraded, merged_study_);
    // Retain the first source's order of axes and rows.
    merged_study_ =
        plan.sources.empty() ? std::move(merged) : merge_studies(merged_study_, std::move(merged));
    upgraded_studies_.emplace(file.get_shared_study(), std::move(upgraded));
  }
  const std::shared_ptr<const Study>& study = upgraded_studies_.at(file.get_shared_study());
  if (!study->added_measures.empty() && count_statuses(file).partial > 0)
    added_measures_ = merge_names(added_measures_, study->added_measures);
  plan.sources.push_back({std::move(file), study});
}

Study Planner::take_merged_study() {
  for (const auto& study : upgraded_studies_ | std::views::values)
    added_measures_ = merge_names(added_measures_, find_missing_measures(*study, merged_study_));
  merged_study_.added_measures = added_measures_;
  return std::move(merged_study_);
}

MigrationPlan Planner::finish_plan() && {
  if (plan.needs_rewrite) {
    if (plan.shard.is_unsharded())
      plan.requested_cells = get_requested_cells(*plan.study, plan.sources, plan.job.get());
    if (plan.continues_file) check_user_objects(plan.sources.front().file, *plan.study);
  }
  return std::move(plan);
}

MigrationPlan plan_extension(ResultsFile file, std::shared_ptr<const Study> study,
                             std::vector<Index> likely_cells) {
  Planner planner(nullptr);
  planner.plan = {.study = std::move(study),
                  .shard = file.get_shard(),
                  .continues_file = true,
                  .likely_cells = std::move(likely_cells)};
  std::shared_ptr<const Study> stored_study = file.get_shared_study();
  planner.plan.sources.push_back(
      {.file = std::move(file), .study = std::move(stored_study), .is_extension = true});
  return std::move(planner).finish_plan();
}

void for_each_reused_run(const MigrationPlan& plan, const Study& job,
                         const std::function<void(Index)>& visit) {
  std::vector<bool> is_visited;
  for (const Source& source : plan.sources) {
    SourceReader(source, job)
        .for_each_finished_run(
            [&](Index /*source_cell*/, Index cell) {
              if (plan.sources.size() > 1) {
                if (cell >= is_visited.size()) is_visited.resize(cell + 1);
                if (is_visited[cell]) return;
                is_visited[cell] = true;
              }
              visit(cell);
            },
            false);
  }
}

}  // namespace lexsweep
