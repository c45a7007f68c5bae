#include "query/survival.hpp"

#include <cmath>
#include <format>
#include <ranges>

#include "base/log.hpp"
#include "base/source_location.hpp"
#include "query/case_columns.hpp"
#include "query/effect_scan.hpp"
#include "stats/survival.hpp"
#include "study/derived.hpp"

namespace lexsweep {
namespace {

// Returns a claim whose effect is the step of `event`, or the negated last step if it never occurs.
Claim make_time_claim(const Study& study, const std::string& event) {
  const auto derived = find_name_index(event, get_names(study.derived_measures));
  const SyntaxNode root =
      parse_formula(derived ? study.derived_measures[*derived].formula : event).root;
  if (!root.is_event()) throw InputError("an event has the form first(CONDITION)");
  const std::string condition = root.text.substr(root.text.find('('));
  return {event, {std::format("first{0} <= length{0} ? first{0} : -length{0}", condition)}};
}

struct EventSample {
  std::map<std::int64_t, StepCounts> counts;
  Index missing_count = 0, failed_count = 0;
};

std::vector<EventSample> read_event_samples(EffectScanner& scanner, const EffectScope& scope,
                                            ClaimCases& cases) {
  std::vector<EventSample> samples(cases.cases.size());
  EffectEvaluator evaluator(scope, cases.effects.front(), scope.study);
  scanner.scan_effect(cases, 0, evaluator, false, [&](Index index, const SeedValues& seeds) {
    EventSample& sample = samples[index];
    sample.failed_count += seeds.failed_count;
    for (const double step : seeds.values) {
      if (std::isnan(step)) {
        ++sample.missing_count;
      } else {
        StepCounts& counts = sample.counts[static_cast<std::int64_t>(std::abs(step))];
        ++(step > 0 ? counts.event_count : counts.censored_count);
      }
    }
  });
  return samples;
}

void write_curve(const std::string& prefix, const EventSample& sample, CsvWriter& csv) {
  for (const SurvivalPoint& point : estimate_survival(sample.counts)) {
    csv.add_cells(prefix);
    csv.add_integer(point.step);
    for (const Index count :
         {point.at_risk_count, point.counts.event_count, point.counts.censored_count})
      csv.add_integer(static_cast<std::int64_t>(count));
    for (const double number : {point.survival, point.interval.low, point.interval.high})
      csv.add_number(number);
    for (const Index count : {sample.missing_count, sample.failed_count})
      csv.add_integer(static_cast<std::int64_t>(count));
    csv.end_row();
  }
}

}  // namespace

void write_survival_table(const ResultsFile& file, const SurvivalOptions& options,
                          std::ostream& output) {
  const Study& study = file.get_study();
  EffectScope scope(study);
  scope.select_all_rows();
  scope.is_schema_open = study.has_dynamic_schema && get_model_measures(study).empty();
  const Selection selection(study, {}, options.conditions);
  EffectScanner scanner(file, scope, selection);
  check_selects_only_runs(selection);
  std::vector<ClaimCases> events;
  for (const std::string& event : options.events.empty() ? find_events(study) : options.events) {
    events.push_back(SourceLocation(event).with_location(
        [&] { return ClaimCases(scope, make_time_claim(study, event)); }));
    if (const auto warning = describe_ignored_selection(scope, selection, events.back()))
      log_warning(*warning);
  }

  if (events.empty())
    throw InputError("the job has no event; name one, as in --event 'first(accuracy > 0.8)'");
  const StringList names = {scope.step_name.empty() ? "step" : scope.step_name,
                            "at_risk",
                            "events",
                            "censored",
                            "survival",
                            "ci_low",
                            "ci_high",
                            "missing",
                            "failed"};
  const CaseColumns columns(scope, events, "event", names);
  CsvWriter csv;
  csv.add_cells(columns.get_header());
  for (const std::string& name : names) csv.add_text(name);
  csv.end_row();
  Index failed_point_count = 0;
  for (ClaimCases& cases : events) {
    for (const auto& [effect_case, sample] :
         std::views::zip(cases.cases, read_event_samples(scanner, scope, cases))) {
      if (!is_case_selected(scope, selection, cases, effect_case.point)) continue;
      if (sample.failed_count > 0 && !options.skip_failed) {
        ++failed_point_count;
        continue;
      }
      CsvWriter prefix;
      columns.add_cells(cases, effect_case.point, prefix);
      write_curve(prefix.take_buffer(), sample, csv);
      csv.flush_if_large(output);
    }
  }
  csv.flush(output);
  if (failed_point_count > 0)
    log_warning(
        std::format("{} curves are omitted, because runs failed at their points. --skip-failed "
                    "uses the other runs.",
                    failed_point_count));
}

}  // namespace lexsweep
