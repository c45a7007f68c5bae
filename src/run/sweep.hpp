#pragma once

#include <cmath>
#include <memory>

#include "migration/plan.hpp"
#include "results/status_counts.hpp"
#include "transport/cluster.hpp"

namespace lexsweep {

struct SweepOptions {
  Destination destination;
  std::string sweep_location{};  // source location for errors about the sweep's size
  Index thread_count = 0;        // 0 selects the default
  TimePoint deadline = no_deadline;
  // The results file beside which checkpoints are kept, if that is not the destination. The shards
  // of a job array share those of their merged file, so that a later submission finds them.
  Path checkpoint_owner{};
  // If true, merges the sources into the results file and computes no run.
  bool only_merges = false;
  // False if `submit` has already called probe_added_measures for this job.
  bool probes_measures = true;
  // Called once the lease is held, before the file is read. It may run the model.
  std::function<void()> on_locked{};
  // Called once the results file contains the runs of all sources. `ignored_shards` were not
  // merged.
  std::function<void(const std::vector<Path>& ignored_shards)> on_sources_merged{};
};

// Computes the runs of `job` that the results file lacks, and returns the job's status counts. The
// steps are: lock, probe measures, plan the migration, spot check, rewrite, compute, and check
// repeatability.
StatusCounts run_sweep(Cluster& cluster, Study job, const std::shared_ptr<const Model>& model,
                       const ModelCommand& command, const SweepOptions& options);

}  // namespace lexsweep
