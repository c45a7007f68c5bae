#include "migration/claim_merge.hpp"

#include <format>
#include <ranges>
#include <set>

#include "claims/claim_cases.hpp"
#include "lexsweep/text.hpp"
#include "migration/axis_pair.hpp"

namespace lexsweep {
namespace {

using RowSets = std::vector<std::set<Index>>;  // by axis

// Returns the rows of `space` that the claims of `study` are about.
RowSets map_claim_rows(const Study& study, const Space& space) {
  RowSets rows;
  for (const Axis& axis : space.axes) {
    const std::vector<Index> matches = AxisPair(axis.name, study.space, space).match_rows();
    const auto restriction = study.claim_set.rows.find(axis.name);
    std::set<Index>& axis_rows = rows.emplace_back();
    if (restriction == study.claim_set.rows.end()) {
      axis_rows.insert_range(matches);
    } else {
      for (const Index row : restriction->second) axis_rows.insert(matches[row]);
    }
    axis_rows.erase(absent_index);
  }
  return rows;
}

// Returns true if `source` has a finished run at a point of `claim` that satisfies `is_included`.
bool has_runs_for_claim(const Source& source, const EffectScope& scope, const Claim& claim,
                        const std::function<bool(Index point)>& is_included) {
  const Index point_count = scope.study.space.point_count();
  std::vector<bool> is_used(point_count);
  for (const Index point : ClaimCases(scope, claim).get_used_points(scope))
    is_used[point] = is_included(point);
  bool has_runs = false;
  SourceReader(source, scope.study).for_each_finished_run([&](Index /*source_cell*/, Index cell) {
    has_runs |= is_used[cell % point_count];
  });
  return has_runs;
}

// Returns the formula and bounds in `study` of every name on which the effects of `claim` depend.
StringList describe_dependencies(const Study& study, const Claim& claim) {
  StringList names, descriptions;
  for (const std::string& effect : claim.effects)
    names = merge_names(names, parse_formula(effect).variables);
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (const auto bounds = study.bounds.find(fold_case(names[index]));
        bounds != study.bounds.end())
      descriptions.append_range(
          StringList{to_text(bounds->second.low), to_text(bounds->second.high)});
    if (const auto derived = find_name_index(names[index], get_names(study.derived_measures))) {
      std::string& formula = descriptions.emplace_back(study.derived_measures[*derived].formula);
      names = merge_names(names, find_formula_names(formula));
      std::erase(formula, ' ');
    }
  }
  return descriptions;
}

// Returns the first seed that the claims of `study` use.
std::uint64_t get_first_seed(const Study& study) {
  return study.precision && study.precision->uses_claims() ? study.precision->first_seed
                                                           : study.space.seeds[0];
}

void mark_post_hoc_claims(Study& study, const RowSets& rows, const Source& source) {
  const Study& stored_study = *source.study;
  const std::vector<Claim>& stored_claims = stored_study.claim_set.claims;
  const RowSets stored_rows = map_claim_rows(stored_study, study.space);
  // Dropping points or seeds after their runs could change a verdict, so it restates every claim.
  const bool drops_runs = !std::ranges::equal(rows, stored_rows, std::ranges::includes) ||
                          get_first_seed(study) > get_first_seed(stored_study);
  EffectScope scope(study);
  scope.is_schema_open = study.has_dynamic_schema;
  const auto is_added_point = [&](Index point) {
    return std::ranges::any_of(std::views::iota(0UZ, rows.size()), [&](std::size_t axis) {
      return !stored_rows[axis].contains(scope.get_row(point, axis));
    });
  };
  for (Claim& claim : study.claim_set.claims) {
    const auto match = std::ranges::find_if(stored_claims, [&](const Claim& stored) {
      return stored.has_same_definition(claim) &&
             describe_dependencies(stored_study, stored) == describe_dependencies(study, claim);
    });
    if (match == stored_claims.end() || drops_runs) {
      claim.is_post_hoc |=
          has_runs_for_claim(source, scope, claim, [](Index /*point*/) { return true; });
    } else {
      claim.is_post_hoc |=
          match->is_post_hoc ||
          (rows != stored_rows && has_runs_for_claim(source, scope, claim, is_added_point));
    }
  }
}

void add_claim(const Claim& claim, bool rejects_conflicts, std::vector<Claim>& claims) {
  const auto index = find_name_index(claim.name, get_names(claims));
  if (!index) return claims.push_back(claim);
  if (!rejects_conflicts || claims[*index].has_same_definition(claim)) return;
  throw InputError(std::format(
      "the files define the claim {} differently. First run the current job on the older file",
      claim.name));
}

}  // namespace

void merge_claims(Study& study, const Study* job, std::span<const Source> sources) {
  std::vector<const Study*> claim_studies;
  if (job != nullptr && !job->claim_set.claims.empty()) claim_studies.push_back(job);
  const bool uses_job = !claim_studies.empty();
  ClaimSet claim_set;
  for (const Source& source : sources) {
    const ClaimSet& stored = source.study->claim_set;
    claim_set.check_count = std::max(claim_set.check_count, stored.check_count);
    if (!uses_job && !stored.claims.empty() &&
        !std::ranges::contains(claim_studies, source.study.get()))
      claim_studies.push_back(source.study.get());
  }
  RowSets rows(study.space.axes.size());
  for (const Study* owner : claim_studies) {
    for (const Claim& claim : owner->claim_set.claims)
      add_claim(claim, job == nullptr, claim_set.claims);
    for (const auto& [axis, owner_rows] :
         std::views::enumerate(map_claim_rows(*owner, study.space)))
      rows[axis].insert_range(owner_rows);
    claim_set.step_name = owner->claim_set.step_name;
    claim_set.check_count = std::max(claim_set.check_count, owner->claim_set.check_count);
  }
  for (const auto& [axis, axis_rows] : std::views::zip(study.space.axes, rows)) {
    if (!claim_studies.empty() && axis_rows.size() < axis.size())
      claim_set.rows[axis.name].assign_range(axis_rows);
  }
  study.claim_set = std::move(claim_set);
  if (claim_studies.empty()) return;
  for (const Source& source : sources) mark_post_hoc_claims(study, rows, source);
}

}  // namespace lexsweep
