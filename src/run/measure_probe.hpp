#pragma once

#include <expected>

#include "engine/dispatch.hpp"
#include "migration/plan.hpp"

namespace lexsweep {

// Detects the added measures of a model with a dynamic schema. If the model files or the job's
// measure list differ from those in `destination`, repeats one finished run. Returns `job` with the
// measures that the run recorded, or the StopReason if it was interrupted. Throws InputError if the
// run fails.
std::expected<Study, StopReason> probe_added_measures(Study job,
                                                      const std::shared_ptr<const Model>& model,
                                                      const Destination& destination,
                                                      TimePoint deadline);

}  // namespace lexsweep
