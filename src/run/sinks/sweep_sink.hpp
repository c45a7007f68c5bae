#pragma once

#include <memory>

#include "engine/dispatch.hpp"
#include "study/study.hpp"

namespace lexsweep {

// One stage of a sweep's ResultPipeline. All stages run on the dispatch thread.
class SweepSink : public ResultSink {
 public:
  // Declares that later batches have the arrays of `schema`.
  virtual void set_schema(const std::shared_ptr<const Study>& schema) = 0;
  // Forwards all buffered batches. No batch may be added afterwards.
  virtual void flush() = 0;
};

// A stage that forwards every call to `next`. A subclass overrides the methods that it handles.
class ForwardingSink : public SweepSink {
 public:
  // `next` must outlive this.
  explicit ForwardingSink(SweepSink& next) : next_(next) {}

  void add_results(ResultBatch batch) override { next_.add_results(std::move(batch)); }
  bool has_capacity() override { return next_.has_capacity(); }
  void request_flush() override { next_.request_flush(); }
  void set_schema(const std::shared_ptr<const Study>& schema) override { next_.set_schema(schema); }
  void flush() override { next_.flush(); }

 private:
  SweepSink& next_;
};

// Thrown by a stage for a result that must not be stored. The pipeline then discards later results,
// but commits those already accepted.
class RejectedResultError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace lexsweep
