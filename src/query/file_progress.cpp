#include "query/file_progress.hpp"

#include <ranges>

#include "engine/cost_model.hpp"
#include "search/sampler.hpp"

namespace lexsweep {

FileProgress::FileProgress(const Path& path)
    : file(path),
      adaptive(make_sampler(file.get_study())->can_replay_decisions()
                   ? std::make_unique<AdaptiveRunSelector>(file, nullptr, log.point_shard)
                   : nullptr),
      counts(count_statuses(file)) {
  if (!adaptive) return;
  const StatusCounts& requested = adaptive->get_initial_counts();
  if (log.point_shard.is_unsharded()) {
    // After a stricter precision or a larger budget, the sampler requests runs that are not yet
    // pending in the file.
    counts.pending = std::max(counts.pending, requested.pending);
  } else {
    counts = {requested.done, requested.failed + requested.tolerated_failures, requested.pending};
  }
  counts.points_without_result = requested.points_without_result;
}

std::optional<Seconds> FileProgress::estimate_time_left(Index worker_count) const {
  const CostTable costs = file.read_costs();
  if (std::ranges::none_of(costs.entries, &PointCost::run_count)) return std::nullopt;
  std::vector<RunGroup> groups;
  for (const double seconds : CostModel(file.get_study().space).predict_seconds(costs)) {
    const Index point = groups.size() * costs.stride;
    groups.push_back(
        {seconds, adaptive ? static_cast<double>(adaptive->count_remaining_runs(point)) : 0});
  }
  if (!adaptive) {
    file.scan_status([&](Index cell, std::span<const Status> block) {
      for (const Status status : block) {
        if (status == Status::pending || status == Status::partial)
          ++groups[costs.get_index(cell)].count;
        ++cell;
      }
    });
  }
  return estimate_makespan(std::move(groups), {}, worker_count);
}

}  // namespace lexsweep
