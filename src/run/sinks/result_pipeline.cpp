#include "run/sinks/result_pipeline.hpp"

namespace lexsweep {

ResultPipeline::ResultPipeline(ResultsFile& file, const WriteLock& lock, const RunContext& context,
                               RunSelector& selector, ProgressObserver& observer,
                               const Attempt& attempt, bool has_partial_runs)
    : selector_(selector),
      writer_(
          file, lock, attempt, context.shared_study,
          [&selector] { return selector.get_likely_cells(); },
          context.options.checkpoint_directory),
      sampler_(writer_, selector),
      formulas_(sampler_, selector) {
  // Link the stages in reverse order.
  const bool has_dynamic_schema = context.study.has_dynamic_schema;
  if (has_partial_runs)
    first_stage_ = &partial_runs_.emplace(*first_stage_, lock.get_results_path());
  if (has_dynamic_schema) {
    inferred_schema_.emplace(context.study, context.description, has_partial_runs);
    first_stage_ = &layout_.emplace(*first_stage_, *inferred_schema_, [this] {
      return selector_.needs_results() || writer_.is_rewrite_due();
    });
  }
  first_stage_ = &progress_.emplace(*first_stage_, selector, observer);
  if (has_dynamic_schema) first_stage_ = &inference_.emplace(*first_stage_, *inferred_schema_);
  first_stage_->set_schema(context.shared_study);
  sampler_.write_decisions();
}

template <class Action>
void ResultPipeline::call_unless_rejected(Action action) try {
  if (!rejection_) action();
} catch (const RejectedResultError&) {
  rejection_ = std::current_exception();
}

void ResultPipeline::add_results(ResultBatch batch) {
  call_unless_rejected([&] { first_stage_->add_results(std::move(batch)); });
}

bool ResultPipeline::has_capacity() {
  bool can_accept_results = false;
  call_unless_rejected([&] { can_accept_results = first_stage_->has_capacity(); });
  return can_accept_results;
}

void ResultPipeline::finish_attempt(const Attempt& ended_attempt) {
  call_unless_rejected([&] { first_stage_->flush(); });
  writer_.add_answers(selector_.get_answers());
  writer_.finish_attempt(ended_attempt);
  if (rejection_) std::rethrow_exception(rejection_);
}

}  // namespace lexsweep
