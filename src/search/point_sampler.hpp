#pragma once

#include <string>
#include <vector>

#include "study/result_batch.hpp"
#include "study/search_answer.hpp"
#include "study/space.hpp"

namespace lexsweep {

// Selects the runs of one point of an adaptive study. A run's slot is its index in request order:
// by seed, and in a search by setting and then by seed.
class PointSampler {
 public:
  virtual ~PointSampler() = default;

  // Increases `required_count` and possibly `requested_count`, or sets `is_finished`. `ended_count`
  // is the number of leading slots that have ended, and must be at least `required_count`.
  virtual void update_requests(Index ended_count) = 0;
  // Returns the round of `slot`. Runs of a lower round are dispatched first.
  virtual Index get_round(Index slot) const = 0;
  // Returns the expected final value of `requested_count`.
  virtual Index estimate_run_count() const = 0;
  // Returns a warning about the result, or an empty string. Requires `is_finished`.
  virtual std::string get_warning() const = 0;
  // False if the point has no valid result, so that `run` exits with status 1. Requires
  // `is_finished`.
  virtual bool has_result() const = 0;
  // Sets the decision measures' types. Call it before update_requests(), and whenever they change.
  virtual void set_measure_types(const std::vector<MeasureType>& /*types*/) {}

  // In a search, these return the trials that the last update_requests() added, and the first
  // trial's row on the axis `evaluation`.
  virtual std::span<const Trial> get_trials() const { return {}; }
  virtual Index get_first_trial_row() const { return 0; }
  // Returns the answer to store for this point, if any. It is provisional until `is_finished`.
  virtual std::optional<SearchAnswer> get_answer() const { return std::nullopt; }

  Index requested_count = 0, required_count = 0;
  bool is_finished = false;
  // Indexed by slot, up to the last ended slot. `values` has one vector of final values per
  // measure.
  std::vector<Status> status;
  std::vector<std::vector<double>> values;
};

// Returns advice on the two ways to handle missing values of `measure`. `block` is the job key that
// contains skip_missing.
inline std::string format_missing_value_advice(const std::string& measure, const char* block) {
  return "Give such runs a value with a formula such as coalesce(" + measure +
         ", 1000), or add skip_missing: true under '" + block + "' to average only the others";
}

}  // namespace lexsweep
