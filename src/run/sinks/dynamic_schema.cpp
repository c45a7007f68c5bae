#include "run/sinks/dynamic_schema.hpp"

namespace lexsweep {

std::shared_ptr<const Study> InferredSchema::take_snapshot() {
  for (const Measure& measure :
       has_partial_runs_ ? get_top_level_measures(schema_) : std::vector<Measure>()) {
    if (!std::ranges::contains(published_measures_, measure.name))
      schema_.added_measures = merge_names(schema_.added_measures, {measure.name});
  }
  published_measures_ = get_names(schema_.arrays);
  has_changed_ = false;
  return std::make_shared<const Study>(schema_);
}

void LayoutSink::set_schema(const std::shared_ptr<const Study>& schema) {
  schema_ = schema;
  ForwardingSink::set_schema(schema);
}

void LayoutSink::add_results(ResultBatch batch) {
  buffered_bytes_ += batch.get_byte_count();
  buffer_.push_back(std::move(batch));
  drain_buffer_if_due();
}

bool LayoutSink::has_capacity() {
  drain_buffer_if_due();
  return ForwardingSink::has_capacity();
}

void LayoutSink::flush() {
  drain_buffer();
  ForwardingSink::flush();
}

void LayoutSink::drain_buffer_if_due() {
  constexpr Index max_buffered_bytes = Index{256} << 20;
  if (!inferred_schema_.has_changed() || buffered_bytes_ > max_buffered_bytes || is_rewrite_due_())
    drain_buffer();
}

void LayoutSink::drain_buffer() {
  if (inferred_schema_.has_changed()) set_schema(inferred_schema_.take_snapshot());
  buffered_bytes_ = 0;
  for (ResultBatch& batch : std::exchange(buffer_, {})) {
    fill_value_arrays(*schema_, batch, labels_);
    ForwardingSink::add_results(std::move(batch));
  }
}

}  // namespace lexsweep
