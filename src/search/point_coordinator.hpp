#pragma once

#include <memory>
#include <vector>

#include "base/log.hpp"
#include "search/point_sampler.hpp"
#include "study/measure_reader.hpp"

namespace lexsweep {

// Takes the decisions of point samplers that depend on each other's runs. The default
// implementations are for samplers that are independent.
class PointCoordinator {
 public:
  virtual ~PointCoordinator() = default;

  // Registers the sampler of `point`, which must outlive this. Call it before the other methods.
  virtual void add_point(Index /*point*/, PointSampler& /*sampler*/) {}
  // As in AdaptiveStudy.
  virtual void set_schema(const Study& /*schema*/) {}
  virtual std::vector<std::size_t> get_decision_arrays() const { return {}; }
  // Receives an ended run, after its status has been stored in its point's sampler.
  virtual void add_run(Index /*point*/, Index /*slot*/, const RunReference& /*run*/) {}
  // Declares that the file has a failed run, which is repeated if it is requested.
  virtual void add_failed_run(Index /*point*/, Index /*slot*/) {}
  // Takes every decision whose runs have ended. Returns the points whose samplers have changed.
  virtual std::vector<Index> update_requests() { return {}; }
  // Returns a message for each finished result that has a warning.
  virtual std::vector<LogMessage> get_messages() const { return {}; }
};

}  // namespace lexsweep
