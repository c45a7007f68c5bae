#include "query/claim_probe.hpp"

#include <ranges>

#include "base/clock.hpp"
#include "claims/effect.hpp"
#include "engine/evaluate.hpp"
#include "engine/worker_pool.hpp"
#include "study/derived.hpp"

namespace lexsweep {
namespace {

// Returns the schema after the first run of `study`, or null if that run did not succeed.
std::shared_ptr<const Study> find_schema(Study study, const std::shared_ptr<const Model>& model) {
  constexpr Seconds probe_timeout = 10s;
  const auto context = std::make_shared<RunContext>(std::make_shared<const Study>(std::move(study)),
                                                    model, RunOptions{.isolate = true});
  WorkerPool pool(context, 1);
  const TimePoint deadline = now() + probe_timeout;
  const Index cell = 0;
  const Evaluation result =
      evaluate(*context, {&cell, 1}, pool, [&] { return poll_stop_reason(deadline); });
  return result.status.front() == Status::done ? result.study : nullptr;
}

}  // namespace

bool needs_claim_probe(const Job& job) {
  if (!job.study.has_dynamic_schema) return false;
  if (!find_events(job.study).empty()) return true;
  EffectScope scope(job.study);
  scope.is_schema_open = true;
  for (const Claim& claim : job.study.claim_set.claims) {
    for (const std::string& text : claim.effects) {
      for (const Term& term : compile_effect(scope, text).terms) {
        if (term.reduction || !std::ranges::all_of(term.variables, &StringList::empty,
                                                   &Term::Variable::label_conditions))
          return true;
      }
    }
  }
  return false;
}

void probe_claims(const Job& job) {
  if (!job.study.has_dynamic_schema ||
      (job.claim_locations.empty() && find_events(job.study).empty()))
    return;
  // Without this, a misspelt measure would fail the run.
  Study study = job.study;
  study.required_measures.clear();
  const std::shared_ptr<const Study> schema = find_schema(std::move(study), job.model);
  if (!schema) return;
  check_claims(*schema, job.claim_locations, true);
  EffectScope scope(*schema);
  scope.is_schema_open = true;
  for (const std::string& event : find_events(*schema)) compile_effect(scope, event);
  const StringList names = merge_names(get_names(schema->arrays), get_names(schema->defaults));
  for (const auto& [claim, location] :
       std::views::zip(job.study.claim_set.claims, job.claim_locations)) {
    for (const std::string& text : claim.effects) {
      for (const std::string& name : parse_formula(text).variables) {
        // The schema also lacks a measure that the run recorded without a value.
        if (!find_name_index(name, names) && !find_schema(job.study, job.model))
          location.effect.with_location([&] { get_name_index(name, names, "measure"); });
      }
    }
  }
}

}  // namespace lexsweep
