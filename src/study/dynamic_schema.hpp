#pragma once

#include "study/measures.hpp"
#include "study/result_batch.hpp"

// The dynamic schema of a model that declares no measures. Workers send each run's values with
// their shapes, and the master extends the study's arrays until the values fit. No run is repeated
// because of insufficient capacity.
namespace lexsweep {

// Adds the measures, labels and steps of `batch` to `study`. Marks a run as failed if its shapes
// are incompatible with the schema. Returns true if `study` changed.
bool extend_schema(Study& study, const Description& model, ResultBatch& batch, LabelIndex& labels);

// Moves `batch.dynamic_values` into `batch.values`, in the array layout of `study`. The schema must
// already include them; see extend_schema.
void fill_value_arrays(const Study& study, ResultBatch& batch, LabelIndex& labels);

}  // namespace lexsweep
