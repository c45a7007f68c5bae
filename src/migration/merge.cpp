
#include <algorithm>
#include <format>

#include "base/source_location.hpp"
#include "migration/claim_merge.hpp"
#include "migration/plan.hpp"
#include "migration/planner.hpp"
#include "migration/search_merge.hpp"
#include "study/recorded_files.hpp"

namespace lexsweep {

MigrationPlan plan_merge(const std::vector<Path>& source_paths, const Path& output,
                         const std::function<const Model*(const Study&)>& find_model) {
  raise_open_file_limit();
  std::vector<ResultsFile> files;
  const bool continues_file = has_results(output);
  if (continues_file) {
    if (!files.emplace_back(output).get_shard().is_unsharded())
      throw InputError(
          std::format("'{}' is a shard; choose another file with -o", output.string()));
    check_writable(output);
  }
  for (const Path& source_path : source_paths) files.emplace_back(source_path);

  const auto get_version_key = [](const ResultsFile& file) {
    return std::pair(file.get_study().reader_version, file.get_study().defaults.size());
  };
  const std::shared_ptr<const Study> newest_study =
      std::ranges::max_element(files.rbegin(), files.rend(), {}, get_version_key)
          ->get_shared_study();
  Planner planner(find_model(*newest_study));
  planner.set_newest_study(newest_study);
  MigrationPlan& plan = planner.plan;
  plan.continues_file = continues_file;
  // The union of the sources' model and input files, and the first source that records each.
  Study recorded_files;
  std::map<std::string, Path> first_source_paths;
  for (ResultsFile& file : files) {
    const Path path = file.get_path();
    const Study& study = file.get_study();
    if (const StringList changed_paths = find_changed_files(recorded_files, study);
        !changed_paths.empty() && study.model == newest_study->model) {
      throw InputError(std::format(
          "{} changed between the writing of '{}' and of '{}', so their runs might not match. "
          "First run the job on the older "
          "file with --keep if the edit changes no result, or with --redo AXIS=VALUE if it changes "
          "only those runs. Or omit that file; if it is the output, choose another with -o",
          format_quoted_list(changed_paths), first_source_paths.at(changed_paths.front()).string(),
          path.string()));
    }
    if (study.reader_version != newest_study->reader_version &&
        study.model == newest_study->model &&
        !(newest_study->inputs.empty() && newest_study->model_files.empty())) {
      throw InputError(std::format(
          "'{}' is from lexsweep 0.1, which did not record a model's imports or how it read input "
          "files, so its runs might not match the other parts'. First run the job on that file, "
          "which checks a sample of them",
          path.string()));
    }
    for (const auto file_list : {&Study::model_files, &Study::inputs}) {
      (recorded_files.*file_list).insert((study.*file_list).begin(), (study.*file_list).end());
      for (const auto& entry : study.*file_list) first_source_paths.emplace(entry.first, path);
    }
    SourceLocation(std::format("'{}' cannot be merged with the other parts", path.string()))
        .with_location([&] { planner.add_source(std::move(file)); });
  }
  Study merged_study = planner.take_merged_study();
  for (const Source& source : plan.sources) {
    merged_study.revision = std::min(merged_study.revision, source.study->revision);
    if (!has_larger_budget(merged_study, *source.study)) continue;
    throw InputError(
        std::format("the parts' searches differ in 'evaluations', so merging would discard the "
                    "answers in '{}'. First run each part's job with the same 'evaluations'",
                    source.file.get_path().string()));
  }
  merged_study.model_files = std::move(recorded_files.model_files);
  merge_claims(merged_study, nullptr, plan.sources);
  plan.study = plan.merged_study = std::make_shared<const Study>(std::move(merged_study));
  return std::move(planner).finish_plan();
}

}  // namespace lexsweep
