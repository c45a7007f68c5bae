#pragma once

#include "run/run_selector.hpp"
#include "run/sinks/file_writer.hpp"

namespace lexsweep {

// Passes results to `selector`, and its status updates and answers to `writer`.
class SamplerSink final : public ForwardingSink {
 public:
  // The arguments must outlive this.
  SamplerSink(FileWriter& writer, RunSelector& selector)
      : ForwardingSink(writer), writer_(writer), selector_(selector) {}

  void set_schema(const std::shared_ptr<const Study>& schema) override {
    selector_.set_schema(schema);
    writer_.set_schema(schema);
  }

  // Writes newly requested cells before the results that caused the request, so that an incomplete
  // file always has a pending run, even after a kill.
  void add_results(ResultBatch batch) override {
    selector_.add_results(batch);
    write_decisions();
    writer_.add_results(std::move(batch));
  }

  void write_decisions() {
    writer_.add_results(selector_.take_status_updates());
    writer_.add_answers(selector_.take_changed_answers());
  }

 private:
  FileWriter& writer_;
  RunSelector& selector_;
};

}  // namespace lexsweep
