#pragma once

#include "results/log.hpp"

// Chooses the RunOptions of an attempt from the earlier attempts in a file's log.
namespace lexsweep {

// Returns whether to run the model in child processes: true if the last attempt was killed, or if
// `has_crashed_runs`, which means that runs will be retried after a logged crash.
bool should_isolate_runs(const Log& log, bool has_crashed_runs);

// Returns whether the runs of a tile should share work. They then finish together, so `tile_size`
// runs may exceed a `time_limit` that one run would meet.
bool should_share_work(const Log& log, Index tile_size, Seconds time_limit);

}  // namespace lexsweep
