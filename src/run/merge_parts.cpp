#include "run/merge_parts.hpp"

#include <format>
#include <map>
#include <set>

#include "base/log.hpp"
#include "lexsweep/text.hpp"
#include "migration/job_counts.hpp"
#include "migration/rewriter.hpp"
#include "results/provenance.hpp"
#include "results/status_counts.hpp"

namespace lexsweep {
namespace {

void log_missing_shards(std::span<const Source> parts) {
  std::map<std::pair<Index, Index>, std::set<Index>>
      shard_indices;  // by shard count and study size
  for (const Source& part : parts) {
    const Shard shard = part.file.get_shard(), point_shard = part.file.read_log().point_shard;
    shard_indices[{shard.count, part.study->space.run_count()}].insert(shard.index);
    shard_indices[{point_shard.count, part.study->space.point_count()}].insert(point_shard.index);
  }
  for (const auto& [sizes, indices] : shard_indices) {
    std::vector<Index> missing_indices;
    for (Index shard = 0; shard < sizes.first; ++shard) {
      if (!indices.contains(shard)) missing_indices.push_back(shard);
    }
    if (!missing_indices.empty())
      log_warning(
          std::format("Missing, of {} shards: {}", sizes.first, join(missing_indices, ", ")));
  }
}

}  // namespace

ExitStatus merge_parts(const std::vector<Path>& parts, const Path& output,
                       const std::function<const Model*(const Study&)>& find_model) {
  const WriteLock lock(output);
  const MigrationPlan plan = plan_merge(parts, lock.get_results_path(), find_model);
  const ResultsFile merged = rewrite_file(lock, plan, output.string());
  const auto sources = std::span(plan.sources).subspan(plan.continues_file ? 1 : 0);
  log_missing_shards(sources);
  log_info(std::format("{}: {}", output.string(), count_statuses(merged).to_string()));

  // Count statuses per part, since the merged grid may have cells that no part requested.
  std::set<const Study*> studies;
  const std::vector<Mismatch> mismatches = merged.read_log().mismatches;
  if (!mismatches.empty()) log_failure(describe_mismatches(mismatches));
  ExitStatus status = mismatches.empty() ? exit_complete : exit_failed;
  for (const Source& part : sources) {
    if (!studies.insert(part.study.get()).second) continue;
    status = std::max(
        status, to_exit_status(count_job_statuses(merged, part.study->space).get_exit_reason()));
  }
  return status;
}

}  // namespace lexsweep
