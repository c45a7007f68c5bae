#include "run/run_selector.hpp"

#include "migration/job_counts.hpp"
#include "run/adaptive_run_selector.hpp"
#include "search/sampler.hpp"

namespace lexsweep {
namespace {

class GridRunSelector final : public RunSelector {
 public:
  GridRunSelector(const ResultsFile& file, const Space& job_space) : job_space_(job_space) {
    initial_counts_ = count_runs(file);
  }

  StatusCounts count_runs(const ResultsFile& file) const override {
    return count_job_statuses(file, job_space_);
  }
  Index estimate_attempt_size(Index /*ended_count*/) const override {
    return initial_counts_.pending + initial_counts_.failed;
  }
  // `order` permutes cells within each seed, so the queue's range is aligned to seed boundaries.
  WorkQueue build_work_queue(const ResultsFile& file, const Order& order) const override {
    const bool has_partial_runs = initial_counts_.partial > 0;
    const Range cells = file.get_cells();
    const Index point_count = order.point_count();
    const Range positions = {cells.begin / point_count * point_count,
                             ceil_div(cells.end, point_count) * point_count};
    WorkQueue work_queue(positions);
    for_each_index({{positions.begin, cells.begin}, {cells.end, positions.end}},
                   [&](Index cell) { work_queue.skip_position(order.get_position(cell)); });
    count_job_statuses(file, job_space_, [&](Index cell, Status status, bool is_requested) {
      if (!is_requested || status == Status::done) {
        work_queue.skip_position(order.get_position(cell));
      } else if (has_partial_runs ? status != Status::partial : status == Status::failed) {
        // Dispatch partial runs first, since they can detect a model change. Otherwise defer failed
        // runs, so that slow failures do not starve pending runs.
        work_queue.defer_position(order.get_position(cell));
      }
    });
    return work_queue;
  }

 private:
  const Space& job_space_;
};

}  // namespace

std::unique_ptr<RunSelector> make_run_selector(const ResultsFile& file, const Study& job,
                                               Shard point_shard) {
  if (make_sampler(job)->is_adaptive())
    return std::make_unique<AdaptiveRunSelector>(file, &job.space, point_shard);
  return std::make_unique<GridRunSelector>(file, job.space);
}

}  // namespace lexsweep
