#include "query/study_state.hpp"

#include <format>
#include <ranges>

#include "base/checkpoint_directory.hpp"
#include "lexsweep/text.hpp"
#include "migration/cell_map.hpp"
#include "migration/planner.hpp"
#include "results/lock.hpp"
#include "slurm/shard_directory.hpp"
#include "slurm/submissions.hpp"

namespace lexsweep {

std::string_view to_text(StudyState::Kind kind) {
  return std::array{"running", "queued", "stopped", "complete",
                    "given_up"}[std::to_underlying(kind)];
}

StudyState::StudyState(const Path& path) {
  raise_open_file_limit();
  // Read the leases first, since a writer releases its lease only after its last commit.
  std::vector<Path> paths = {path};
  for (const auto& directory : slurm::ShardDirectory::find_directories(path)) {
    arrays.emplace_back(directory.get_path());
    paths.append_range(directory.list_shards());
  }
  std::map<Path, LeaseOwner> owners;
  for (const auto& [owned_path, owner] : std::views::zip(paths, find_lease_owners(paths))) {
    if (owner) owners.emplace(owned_path, *owner);
  }
  for (const Path& shard_path : paths | std::views::drop(1)) add_shard(shard_path);
  const bool is_expected =
      !arrays.empty() || !find_siblings_with_suffix(path, ".submitted-").empty() ||
      !slurm::Submissions(path).list_records().empty() || exists(Path(path.string() + ".lock"));
  if (exists(path) || !is_expected) progress.emplace(path);
  checkpoint_count = CheckpointDirectory::make_for_results(path).summarize_checkpoints().count;
  if (!find_running_attempts(owners) && !find_queued_jobs(path) && !find_completion() &&
      !find_ended_submission(path))
    describe_last_attempt();
  estimate_time_left();
}

void StudyState::add_shard(const Path& path) try {
  const FileProgress& shard = shards_.emplace_back(path);
  ShardArray& array = *std::ranges::find(arrays, path.parent_path(), &ShardArray::directory);
  array.counts = {array.counts.done + shard.counts.done, array.counts.failed + shard.counts.failed,
                  array.counts.pending + shard.counts.pending};
  if (array.shard_count++ == 0 && !shard.adaptive)
    array.unstarted_count = shard.file.get_study().space.run_count();
  array.unstarted_count -= std::min(array.unstarted_count, shard.file.get_cells().size());
} catch (const InputError&) {
  if (exists(path)) throw;  // otherwise a concurrent merge has deleted it
}

const Attempt* StudyState::find_last_attempt() const {
  const Attempt* last_attempt = nullptr;
  const auto add_file = [&](const FileProgress& file_progress) {
    for (const Attempt& attempt : file_progress.log.attempts) {
      if (last_attempt == nullptr || attempt.start_time >= last_attempt->start_time)
        last_attempt = &attempt;
    }
  };
  if (progress) add_file(*progress);
  std::ranges::for_each(shards_, add_file);
  return last_attempt;
}

void StudyState::add_activity(const Activity& attempt_activity, const FileProgress& file_progress) {
  constexpr std::size_t max_run_count = 5;
  Activity& total = activity ? *activity : activity.emplace();
  total.worker_count += attempt_activity.worker_count;
  total.busy_worker_count += attempt_activity.busy_worker_count;
  total.busy_proportion += (attempt_activity.busy_proportion - total.busy_proportion) *
                           static_cast<double>(attempt_activity.worker_count) /
                           static_cast<double>(total.worker_count);
  time_left = std::max(time_left, attempt_activity.time_left);
  const Space& space = file_progress.file.get_study().space;
  const std::vector axes(std::from_range, std::views::iota(0UZ, space.axes.size()));
  for (const auto& [seed, point, age] : attempt_activity.longest_runs) {
    if (point < space.point_count())
      longest_runs.emplace_back(std::format("seed={}{}", seed, space.describe_point(point, axes)),
                                age);
  }
  std::ranges::sort(longest_runs, std::greater(), &RunningRun::age);
  longest_runs.resize(std::min(longest_runs.size(), max_run_count));
}

bool StudyState::find_running_attempts(const std::map<Path, LeaseOwner>& owners) {
  const auto add_file = [&](const FileProgress& file_progress) {
    const auto owner = owners.find(file_progress.file.get_path());
    if (owner != owners.end() && owner->second.activity)
      add_activity(*owner->second.activity, file_progress);
  };
  if (progress) add_file(*progress);
  std::ranges::for_each(shards_, add_file);
  const std::set hosts(std::from_range,
                       owners | std::views::values | std::views::transform(&LeaseOwner::host));
  if (hosts.empty()) return false;
  kind = Kind::running;
  reason = std::format("its master is on {}{}{}", *hosts.begin(),
                       hosts.size() > 1 ? std::format(" and {} other hosts", hosts.size() - 1) : "",
                       activity ? "" : ", and is starting, checking or merging runs");
  return true;
}

bool StudyState::find_queued_jobs(const Path& path) {
  const auto jobs = slurm::Submissions(path).find_queued_jobs();
  if (!jobs) reason = "squeue failed, so the study may also be queued; ";
  if (!jobs || jobs->empty()) return false;
  const auto queued_jobs = *jobs | std::views::values;
  const slurm::QueuedJob job = std::ranges::min(queued_jobs, {}, &slurm::QueuedJob::is_pending);
  kind = job.is_pending ? Kind::queued : Kind::running;
  reason = job.is_pending
               ? std::format("job {} is waiting in Slurm's queue ({})", job.id, job.reason)
               : std::format("job {} has its allocation, and is starting or ending", job.id);
  return true;
}

bool StudyState::find_completion() {
  if (!progress || progress->counts.pending > 0 ||
      std::ranges::any_of(shards_, [&](const FileProgress& shard) {
        return !contains_space(progress->file.get_study().space, shard.file.get_study().space);
      }))
    return false;
  kind = Kind::complete;
  const StatusCounts& counts = progress->counts;
  reason = !progress->log.mismatches.empty()
               ? "every run has ended, but the model is not repeatable"
           : counts.failed > 0 ? std::format("every run has ended, but {} failed", counts.failed)
           : counts.points_without_result > 0
               ? std::format("every run is done, but {} points have no result",
                             counts.points_without_result)
               : "every run is done";
  return true;
}

// A record is out of date once a later attempt has started outside its submission.
bool StudyState::find_ended_submission(const Path& path) {
  const std::map<std::string, slurm::AttemptRecord> records =
      slurm::Submissions(path).list_records();
  if (records.empty()) return false;
  const slurm::AttemptRecord record =
      std::ranges::max(records | std::views::values, {}, &slurm::AttemptRecord::end_time);
  const Attempt* last_attempt = find_last_attempt();
  if (record.end_time.empty() ||
      (last_attempt != nullptr && last_attempt->start_time > record.end_time))
    return false;
  kind = record.has_aborted ? Kind::given_up : Kind::stopped;
  reason = std::format("{}. See the log of job {}", record.end_reason, record.job_id);
  return true;
}

void StudyState::describe_last_attempt() {
  const Attempt* attempt = find_last_attempt();
  if (attempt == nullptr) {
    reason += progress ? "no attempt has started"
                       : "no attempt has started, and no job is in Slurm's queue";
    return;
  }
  using enum Attempt::EndReason;
  const char* cause = attempt->end_reason == unknown ? "was killed"
                      : attempt->reached_time_limit  ? "reached its time limit"
                      : attempt->was_signalled       ? "was stopped by a signal"
                      : attempt->end_reason == complete || attempt->end_reason == failed
                          ? "finished, but did not cover every run"
                          : "stopped early, for a reason that it printed";
  reason += std::format("the last attempt {}. Run or submit the job again to resume", cause);
}

// The shards of an array are taken to be equally expensive, so the started ones predict the others.
void StudyState::estimate_time_left() {
  if (kind == Kind::complete) time_left = 0s;
  const Attempt* attempt = find_last_attempt();
  if (kind == Kind::complete || attempt == nullptr || attempt->worker_count == 0) return;
  if (shards_.empty()) {
    if (!time_left) time_left = progress->estimate_time_left(attempt->worker_count);
    return;
  }
  Seconds remaining_work{}, finished_work{};
  for (const FileProgress& shard : shards_) {
    remaining_work += shard.estimate_time_left(1).value_or(0s);
    for (const PointCost& cost : shard.file.read_costs().entries)
      finished_work += Seconds(cost.total_seconds);
  }
  const auto started_count = static_cast<double>(shards_.size());
  const auto shard_count = static_cast<double>(
      std::max(shards_.back().file.get_shard().count, shards_.back().log.point_shard.count));
  remaining_work +=
      (remaining_work + finished_work) * std::max(0.0, shard_count / started_count - 1);
  const double worker_count = activity ? static_cast<double>(activity->worker_count)
                                       : started_count * static_cast<double>(attempt->worker_count);
  if (finished_work > 0s)
    time_left = std::max(time_left.value_or(0s), remaining_work / worker_count);
}

}  // namespace lexsweep
