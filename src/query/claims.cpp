#include "query/claims.hpp"

#include <format>
#include <ranges>

#include "base/log.hpp"
#include "base/source_location.hpp"
#include "lexsweep/text.hpp"
#include "query/case_columns.hpp"
#include "query/effect_scan.hpp"

namespace lexsweep {
namespace {

// A row of the table: a verdict, with the statistics of the case that determines it.
struct VerdictRow {
  std::size_t claim;
  Index case_index, case_count;
  Estimate estimate;
  Index seed_count, missing_count, failed_count;
};

class ClaimsTable {
 public:
  ClaimsTable(const ResultsFile& file, const ClaimsOptions& options)
      : options_(options),
        scope_(file.get_study()),
        selection_(scope_.study, {}, options.conditions),
        scanner_(file, scope_, selection_) {
    check_selects_only_runs(selection_);
    if (options.new_claim) {
      scope_.select_all_rows();
      add_new_claim(*options.new_claim);
      return;
    }
    const std::vector<Claim>& claims = scope_.study.claim_set.claims;
    for (const std::string& name : options.names.empty() ? get_names(claims) : options.names) {
      const Claim& claim = get_by_name(claims, name, "claim");
      SourceLocation("the claim " + claim.name).with_location([&] { add_stored_claim(claim); });
    }
  }

  std::string format_verdict_counts() const {
    std::array<Index, 3> counts = {};
    for (const VerdictRow& row : rows_) {
      if (claims_[row.claim].claim.target) ++counts[std::to_underlying(row.estimate.verdict)];
    }
    if (std::ranges::max(counts) == 0) return {};
    return std::format(
        "Verdicts: {2} holds, {0} fails, {1} undecided. 'lexsweep claims' prints them.", counts[0],
        counts[1], counts[2]);
  }

  void write_table(std::ostream& output) const {
    const StringList count_columns = {"missing", "failed"},
                     detail_columns = {"cases",  "worst_case", "at_least", "at_most",
                                       "stated", "formula",    "for_all",  "statement"};
    const bool has_counts =
        options_.has_details || std::ranges::any_of(rows_, [](const VerdictRow& row) {
          return row.missing_count + row.failed_count > 0;
        });
    StringList names = {"n", "effect", "ci_low", "ci_high", "verdict"};
    const CaseColumns columns(scope_, claims_, "claim",
                              merge_names(names, merge_names(count_columns, detail_columns)));
    if (has_counts) names.append_range(count_columns);
    if (options_.has_details) names.append_range(detail_columns);

    CsvWriter csv;
    csv.add_cells(columns.get_header());
    for (const std::string& name : names) csv.add_text(name);
    csv.end_row();
    for (const VerdictRow& row : rows_) {
      const ClaimCases& cases = claims_[row.claim];
      columns.add_cells(cases, cases.cases[row.case_index].point, csv);
      csv.add_integer(static_cast<std::int64_t>(row.seed_count));
      for (const double number :
           {row.estimate.effect, row.estimate.interval.low, row.estimate.interval.high})
        csv.add_number(number);
      csv.add_text(cases.claim.target ? to_text(row.estimate.verdict) : "");
      if (has_counts) {
        csv.add_integer(static_cast<std::int64_t>(row.missing_count));
        csv.add_integer(static_cast<std::int64_t>(row.failed_count));
      }
      if (options_.has_details) add_details(row, csv);
      csv.end_row();
      csv.flush_if_large(output);
    }
    csv.flush(output);
    log_messages(warnings_);
  }

 private:
  // With a dynamic schema, a valid claim may name a step or label that no run has recorded.
  void add_stored_claim(const Claim& claim) {
    scope_.is_schema_open = false;
    std::optional<ClaimCases> cases;
    try {
      cases.emplace(scope_, claim);
    } catch (const InputError& error) {
      if (!scope_.study.has_dynamic_schema) throw;
      scope_.is_schema_open = true;
      cases.emplace(scope_, claim);
      warnings_.emplace_back(EventKind::warning,
                             std::format("For {}, {}", claim.name, error.what()));
    }
    if (const auto warning = describe_ignored_selection(scope_, selection_, *cases))
      warnings_.emplace_back(EventKind::warning, *warning);
    cases->claim.skip_missing |= options_.skip_missing;
    add_claim(std::move(*cases));
  }

  void add_new_claim(const Claim& claim) {
    ClaimCases cases(scope_, claim);
    if (const std::string axis = find_combined_axis(scope_, selection_, cases); !axis.empty()) {
      throw InputError(std::format(
          "only some values of {} are selected, but the effect combines its values. Select them in "
          "the effect's brackets instead",
          axis));
    }
    add_claim(std::move(cases));
  }

  void add_claim(ClaimCases new_cases) {
    ClaimCases& cases = claims_.emplace_back(std::move(new_cases));
    std::vector<EffectSample> samples(cases.cases.size());
    std::vector<EffectEvaluator> evaluators;
    for (Effect& effect : cases.effects) {
      EffectEvaluator& evaluator = evaluators.emplace_back(scope_, effect, scope_.study);
      scanner_.scan_effect(
          cases, evaluators.size() - 1, evaluator, true,
          [&](Index index, const SeedValues& values) { samples[index].add_seeds(values); });
    }
    const VerdictRule rule(scope_.study, cases.claim, options_.skip_failed);
    bool has_warned = false;
    std::vector<Estimate> estimates;
    for (const Range& group : cases.groups) {
      const auto group_samples = std::span(samples).subspan(group.begin, group.size());
      // In a sparse file, the grid has points that no job requests.
      if (!is_case_selected(scope_, selection_, cases, cases.cases[group.begin].point) ||
          (options_.new_claim && std::ranges::none_of(group_samples, &EffectSample::is_requested)))
        continue;
      estimates.clear();
      for (Index index = group.begin; index < group.end; ++index) {
        estimates.push_back(rule.estimate_case(
            samples[index], evaluators[cases.cases[index].effect], group.size()));
        const std::string cause = has_warned ? "" : rule.find_invalid_seeds(samples[index]);
        if (cause.empty()) continue;
        warnings_.emplace_back(
            EventKind::warning,
            std::format("For {}, {}.", cases.describe_case(scope_, index), cause));
        has_warned = true;
      }
      const std::size_t worst = rule.find_worst_case(estimates);
      const EffectSample& sample = group_samples[worst];
      rows_.push_back({claims_.size() - 1, group.begin + worst, group.size(), estimates[worst],
                       sample.moments.count + sample.infinite_count, sample.missing_count,
                       sample.failed_count});
    }
  }

  void add_details(const VerdictRow& row, CsvWriter& csv) const {
    const ClaimCases& cases = claims_[row.claim];
    const Claim& claim = cases.claim;
    const auto [effect, point] = cases.cases[row.case_index];
    csv.add_integer(static_cast<std::int64_t>(row.case_count));
    csv.add_text(trim(scope_.study.space.describe_point(point, cases.joined_axes)));
    const Bounds target = claim.target.value_or(Bounds{-HUGE_VAL, HUGE_VAL});
    for (const double edge : {target.low, target.high})
      csv.add_number(std::isinf(edge) ? std::nan("") : edge);
    csv.add_text(claim.is_post_hoc ? "after" : "before");
    csv.add_text(claim.effects[effect]);
    csv.add_text(join(claim.for_all, " and "));
    csv.add_text(claim.statement);
  }

  const ClaimsOptions& options_;
  EffectScope scope_;
  const Selection selection_;
  EffectScanner scanner_;
  std::vector<ClaimCases> claims_;
  std::vector<VerdictRow> rows_;
  std::vector<LogMessage> warnings_;
};

}  // namespace

void write_claims_table(const ResultsFile& file, const ClaimsOptions& options,
                        std::ostream& output) {
  if (!options.new_claim && file.get_study().claim_set.claims.empty()) {
    throw InputError(std::format(
        "'{}' has no claims. Add them to its job and run it again, or give --effect FORMULA",
        file.get_path().string()));
  }
  ClaimsTable(file, options).write_table(output);
}

std::string summarize_verdicts(const ResultsFile& file) {
  return file.get_study().claim_set.claims.empty() ? ""
                                                   : ClaimsTable(file, {}).format_verdict_counts();
}

}  // namespace lexsweep
