#include "slurm/takeover.hpp"

#include <format>
#include <thread>

#include "base/log.hpp"
#include "base/signals.hpp"
#include "slurm/shard_directory.hpp"
#include "slurm/submissions.hpp"

namespace lexsweep::slurm {

void take_over_submissions(const Path& results_path, const StringList& submission_ids) {
  const Submissions submissions(results_path);
  std::set<std::string> stopped_ids;
  for (const TimePoint deadline = now() + 60s;
       !submission_ids.empty() && get_stop_signal() == 0 && now() < deadline;
       std::this_thread::sleep_for(1s)) {
    const auto queued_jobs = submissions.find_queued_jobs();
    bool is_any_running = !queued_jobs;
    for (const auto& [id, job] : queued_jobs.value_or({})) {
      if (!std::ranges::contains(submission_ids, id)) continue;
      if (stopped_ids.insert(id).second) {
        log_info(std::format("lexsweep: taking over from job {}", job.id));
        submissions.mark_superseded(id);
      }
      if (job.is_pending) cancel_pending_job(job.id);
      is_any_running |= !job.is_pending;
    }
    if (!is_any_running) break;
  }
  // A cancelled array task that was pending writes no marker, without which its shards would
  // remain.
  for (const std::string& id : stopped_ids) {
    if (const auto shards = ShardDirectory::make_for_array(results_path, id);
        exists(shards.get_path()))
      shards.write_end_marker(0, 0, true);
  }
}

}  // namespace lexsweep::slurm
