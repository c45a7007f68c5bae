#pragma once

#include <cstddef>
#include <optional>

#include "lexsweep/model.hpp"

namespace lexsweep {

// The source of a stored array's values.
enum class ArrayRole {
  model_measure,    // recorded by the model
  derived_measure,  // computed by a formula under the job's `derived` key
  parameter,        // each run's value of a search parameter or derived parameter
  run_seed,         // each run's effective seed in a search
  last_value,       // the value at each run's last step, for a series with `ends_early`
  last_step,        // each run's last step number, for a series with `ends_early`
};

// One array of doubles in a results file. All arrays are stored, copied and compared identically.
// The members below are not serialized; assign_array_roles sets them.
struct StoredArray : Measure {
  ArrayRole role = ArrayRole::model_measure;
  // The index of the series that a last_value or last_step array belongs to. Users select only
  // arrays without a parent.
  std::optional<std::size_t> parent{};
  // If `ends_early`, the indices of the two arrays whose parent this is.
  std::size_t last_value_array = 0, last_step_array = 0;

  bool operator==(const StoredArray&) const = default;
};

}  // namespace lexsweep
