#pragma once

#include <optional>

#include "results/status_counts.hpp"
#include "run/adaptive_run_selector.hpp"

namespace lexsweep {

// The run counts and remaining work of one results file.
class FileProgress {
 public:
  explicit FileProgress(const Path& path);

  // Returns the time that `worker_count` workers need for the remaining runs, from the recorded
  // costs, or nullopt if there are none.
  std::optional<Seconds> estimate_time_left(Index worker_count) const;

  const ResultsFile file;
  const Log log = file.read_log();
  // Null unless the study is adaptive, and its decisions can be replayed.
  const std::unique_ptr<const AdaptiveRunSelector> adaptive;
  StatusCounts counts;
};

}  // namespace lexsweep
