#pragma once

#include <functional>
#include <vector>

#include "run/sinks/sweep_sink.hpp"
#include "study/dynamic_schema.hpp"
#include "study/measures.hpp"

namespace lexsweep {

// The two pipeline stages for a model with a dynamic schema, whose batches contain DynamicValues.

// The schema that fits every batch so far. SchemaInferenceSink extends it, and LayoutSink publishes
// it.
class InferredSchema {
 public:
  // With `has_partial_runs`, each new measure is also appended to Study::added_measures.
  InferredSchema(Study initial_schema, const Description& model, bool has_partial_runs)
      : model_(model), has_partial_runs_(has_partial_runs), schema_(std::move(initial_schema)) {}

  // Extends the schema to fit `batch`. Marks a run as failed if its values are incompatible.
  void add_shapes(ResultBatch& batch) {
    has_changed_ |= extend_schema(schema_, model_, batch, labels_);
  }
  // Returns whether the schema has been extended since the last take_snapshot call.
  bool has_changed() const { return has_changed_; }
  std::shared_ptr<const Study> take_snapshot();

 private:
  const Description& model_;
  const bool has_partial_runs_;
  Study schema_;
  StringList published_measures_ = get_names(schema_.arrays);
  LabelIndex labels_;
  bool has_changed_ = false;
};

class SchemaInferenceSink final : public ForwardingSink {
 public:
  // The arguments must outlive this.
  SchemaInferenceSink(SweepSink& next, InferredSchema& schema)
      : ForwardingSink(next), schema_(schema) {}

  void add_results(ResultBatch batch) override {
    schema_.add_shapes(batch);
    ForwardingSink::add_results(std::move(batch));
  }

 private:
  InferredSchema& schema_;
};

// Converts DynamicValues to array values. Each new schema requires a file rewrite, so batches that
// need one are buffered until `is_rewrite_due` returns true or the buffer exceeds 256 MB.
class LayoutSink final : public ForwardingSink {
 public:
  LayoutSink(SweepSink& next, InferredSchema& inferred_schema, std::function<bool()> is_rewrite_due)
      : ForwardingSink(next),
        inferred_schema_(inferred_schema),
        is_rewrite_due_(std::move(is_rewrite_due)) {}

  void set_schema(const std::shared_ptr<const Study>& schema) override;
  void add_results(ResultBatch batch) override;
  bool has_capacity() override;
  void flush() override;

 private:
  void drain_buffer_if_due();
  void drain_buffer();

  InferredSchema& inferred_schema_;
  std::function<bool()> is_rewrite_due_;
  std::shared_ptr<const Study> schema_;
  LabelIndex labels_;
  std::vector<ResultBatch> buffer_;
  Index buffered_bytes_ = 0;
};

}  // namespace lexsweep
