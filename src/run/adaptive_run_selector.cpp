// A run's status becomes pending when it is requested, so readers can detect an incomplete study.
// Sampler decisions depend only on ended runs, never on pending statuses.
//
// Failed runs are retried on resume, except in a search, whose later settings depend on the
// failure. A search retries them only if no run at that point has succeeded, or if they evaluate
// its answer, since no setting depends on those runs.
#include "run/adaptive_run_selector.hpp"

#include <format>

#include "migration/source.hpp"
#include "results/answers.hpp"

namespace lexsweep {
namespace {

// Calls visit(cell, status) for each cell of `file` whose status is not unrequested.
void for_each_requested_cell(const ResultsFile& file, auto visit) {
  file.scan_status([&](Index first_cell, std::span<const Status> status) {
    for (Index index = 0; index < status.size(); ++index) {
      if (status[index] != Status::unrequested) visit(first_cell + index, status[index]);
    }
  });
}

// Returns a predicate for the points of `file` in `point_shard` of `job_space`. If `job_space` is
// null, the points with a requested cell are divided instead.
std::function<bool(Index)> make_point_filter(const ResultsFile& file, const Space* job_space,
                                             Shard point_shard) {
  const Space& space = file.get_study().space;
  const Space& divided_space = job_space != nullptr ? *job_space : space;
  std::vector<bool> is_requested(divided_space.point_count(), job_space != nullptr);
  if (job_space == nullptr)
    for_each_requested_cell(file, [&](Index cell, Status /*status*/) {
      is_requested[cell % is_requested.size()] = true;
    });
  const CellMap to_file_cell(divided_space, space);
  const Index stride = divided_space.get_evaluation_count();
  std::vector<bool> has_point(space.point_count());
  for (Index point = 0, point_index = 0; point < is_requested.size(); point += stride) {
    if (is_requested[point] && point_shard.has_point(point_index++))
      has_point[to_file_cell(point) % has_point.size()] = true;
  }
  return [has_point = std::move(has_point)](Index point) { return has_point[point]; };
}

}  // namespace

AdaptiveRunSelector::AdaptiveRunSelector(const ResultsFile& file, const Space* job_space,
                                         Shard point_shard)
    : study_(file.get_shared_study()),
      adaptive_(*study_, make_point_filter(file, job_space, point_shard)) {
  read_finished_runs(file, job_space != nullptr);
  adaptive_.on_replayed = [&](Index cell, const Trial& trial) {
    const Trial stored = read_trial(file, cell, *study_, cell).begin()->second;
    if (stored.seed_offset == trial.seed_offset && are_values_equal(stored.values, trial.values))
      return;
    throw InputError(
        std::format("the search in '{}' cannot be resumed: at {}, the stored setting differs from "
                    "the one computed from the earlier runs. Those runs were modified, or are not "
                    "repeatable. Restart that search with --redo, or all searches with --overwrite",
                    file.get_path().string(), study_->space.describe_cell(cell)));
  };
  requests_ = adaptive_.request_runs();
  adaptive_.on_replayed = nullptr;
  initial_counts_ = count_runs(file);
  if (job_space == nullptr) return;

  adaptive_.take_finished_answers();
  changed_answers_ = adaptive_.get_answers();
  for (const auto& [search, stored] : read_answers(file)) {
    const auto current = changed_answers_.find(search);
    if (current != changed_answers_.end() && current->second == stored)
      changed_answers_.erase(current);
  }

  const Index point_count = study_->space.point_count();
  std::vector<Index> waiting_cells;
  for_each_requested_cell(file, [&](Index cell, Status status) {
    const PointSampler* sampler = adaptive_.get_point_sampler(cell % point_count);
    if (sampler == nullptr || status == Status::done) return;
    if (adaptive_.is_requested(cell)) {
      waiting_cells.push_back(cell);
    } else if (status == Status::pending || (status == Status::failed && has_trials_)) {
      queue_status_update(cell, Status::unrequested);
    }
    if (status == Status::partial) partial_cells_.push_back(cell);
  });
  for (const auto& request : requests_) {
    if (!std::ranges::binary_search(waiting_cells, request.cell))
      queue_status_update(request.cell, Status::pending);
  }
  // The sampler has already used the partial runs' stored values, so all are repeated in round 1.
  for (const Index cell : partial_cells_) requests_.push_back({cell, 1});
}

void AdaptiveRunSelector::read_finished_runs(const ResultsFile& file, bool is_resuming) {
  const Index point_count = study_->space.point_count(), stride = adaptive_.get_point_stride();
  std::vector<bool> retains_failures(point_count / stride, !is_resuming);
  if (is_resuming && has_trials_) {
    for_each_requested_cell(file, [&](Index cell, Status status) {
      if (has_values(status)) retains_failures[cell % point_count / stride] = true;
    });
  }
  const std::set<Index> retried_points =
      is_resuming && has_trials_ ? find_check_points(file) : std::set<Index>();
  ResultBatch batch;
  batch.values.resize(study_->arrays.size());
  const auto flush_batch = [&] {
    for (const std::size_t array : adaptive_.get_decision_arrays())
      batch.values[array] = file.read_array(array, batch.cells);
    adaptive_.add_results(batch);
    ended_count_ += batch.run_count();
    batch.cells.clear();
    batch.status.clear();
  };
  const Index block_size = ceil_div(1 << 22, study_->get_bytes_per_run());
  for_each_requested_cell(file, [&](Index cell, Status status) {
    if (!has_executed(status) || adaptive_.get_point_sampler(cell % point_count) == nullptr) return;
    if (status == Status::failed && (!retains_failures[cell % point_count / stride] ||
                                     retried_points.contains(cell % point_count)))
      return adaptive_.add_failed_run(cell);
    append_range(batch.cells, {cell, cell + 1});
    batch.status.push_back(status);
    if (batch.run_count() == block_size) flush_batch();
  });
  flush_batch();
}

void AdaptiveRunSelector::queue_status_update(Index cell, Status status) {
  append_range(status_updates_.cells, {cell, cell + 1});
  status_updates_.status.push_back(status);
}

StatusCounts AdaptiveRunSelector::count_runs(const ResultsFile& /*file*/) const {
  StatusCounts counts;
  for (Index point = 0, point_count = study_->space.point_count(); point < point_count;
       point += adaptive_.get_point_stride()) {
    const PointSampler* sampler = adaptive_.get_point_sampler(point);
    if (sampler == nullptr) continue;
    const auto requested_statuses =
        std::span(sampler->status)
            .first(std::min<Index>(sampler->requested_count, sampler->status.size()));
    const Index done_count = std::ranges::count(requested_statuses, Status::done),
                failed_count = std::ranges::count(requested_statuses, Status::failed);
    counts.done += done_count;
    counts.points_without_result += sampler->is_finished && !sampler->has_result() ? 1 : 0;
    (has_trials_ && done_count > 0 ? counts.tolerated_failures : counts.failed) += failed_count;
    counts.pending += sampler->requested_count - done_count - failed_count;
    // A partial run is repeated even if the precision target no longer requires it.
    const Index partial_count = std::ranges::count(sampler->status, Status::partial);
    counts.partial += partial_count;
    counts.pending += partial_count - std::ranges::count(requested_statuses, Status::partial);
  }
  return counts;
}

Index AdaptiveRunSelector::estimate_remaining_runs() const {
  const Index expected_count = adaptive_.get_expected_run_count() + partial_cells_.size();
  return expected_count - std::min(expected_count, ended_count_);
}

Index AdaptiveRunSelector::count_remaining_runs(Index point) const {
  const PointSampler* sampler = adaptive_.get_point_sampler(point);
  if (sampler == nullptr) return 0;
  const Index ended_count = std::ranges::count_if(sampler->status, has_executed);
  return sampler->requested_count - std::min(sampler->requested_count, ended_count) +
         count_future_runs(point);
}

std::vector<LogMessage> AdaptiveRunSelector::get_point_messages(std::size_t max_count) const {
  std::vector<LogMessage> messages;
  Index count = 0;
  for (LogMessage& message : adaptive_.get_shared_messages()) {
    if (++count <= max_count) messages.push_back(std::move(message));
  }
  // List points without a result first, so that `max_count` never omits all of them.
  for (const bool has_result : {false, true}) {
    for (Index point = 0, point_count = study_->space.point_count(); point < point_count;
         point += adaptive_.get_point_stride()) {
      const PointSampler* sampler = adaptive_.get_point_sampler(point);
      if (sampler == nullptr || !sampler->is_finished || sampler->has_result() != has_result)
        continue;
      const std::string warning = sampler->get_warning();
      if (warning.empty() || ++count > max_count) continue;
      std::string location = study_->space.describe_cell(point);
      if (has_trials_) location.erase(location.rfind(' '));
      location.erase(0, location.find(' '));  // remove the seed
      const char* label = !has_result ? (location.empty() ? "No result" : "No result at")
                                      : (location.empty() ? "Note" : "At");
      messages.emplace_back(has_result ? EventKind::warning : EventKind::failure,
                            std::format("{}{}: {}", label, location, warning));
    }
  }
  if (count > max_count)
    messages.emplace_back(
        EventKind::warning,
        std::format("'lexsweep status' lists {} more such notes.", count - max_count));
  return messages;
}

SearchAnswers AdaptiveRunSelector::take_changed_answers() {
  SearchAnswers answers = adaptive_.take_finished_answers();
  answers.merge(std::exchange(changed_answers_, {}));
  return answers;
}

void AdaptiveRunSelector::attach_scheduler(Scheduler& scheduler, const Order& order) {
  scheduler_ = &scheduler;
  order_ = &order;
  scheduler.set_trials(adaptive_.trials, order);
  schedule_requests();
}

void AdaptiveRunSelector::schedule_requests() {
  for (const auto& [cell, round] : std::exchange(requests_, {}))
    scheduler_->add_position(order_->get_position(cell), round);
}

void AdaptiveRunSelector::add_results(const ResultBatch& batch) {
  adaptive_.add_results(batch);
  ended_count_ += batch.run_count();
  requests_ = adaptive_.request_runs();
  for (const auto& request : requests_) queue_status_update(request.cell, Status::pending);
  schedule_requests();
}

}  // namespace lexsweep
