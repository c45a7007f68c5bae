#pragma once

#include <set>

#include "claims/claim_cases.hpp"
#include "query/csv.hpp"
#include "study/selection.hpp"

namespace lexsweep {

// The CSV columns that identify a verdict: the claim's name, and the coordinates of every axis that
// remains in some claim.
class CaseColumns {
 public:
  // `name_column` heads the first column. A coordinate with that name, or one of `other_columns`,
  // gets the suffix _value. `scope` must outlive this.
  CaseColumns(const EffectScope& scope, std::span<const ClaimCases> claims,
              const std::string& name_column, const StringList& other_columns);

  const std::string& get_header() const { return header_; }
  // Appends the cells of the case at `point`. They are empty for an axis that `cases` combines.
  void add_cells(const ClaimCases& cases, Index point, CsvWriter& csv) const;

 private:
  const EffectScope& scope_;
  const PointColumns columns_;
  std::set<std::size_t> axes_;
  std::string header_;
};

// Returns true if `selection` includes the rows of `point` on the remaining axes of `cases`.
bool is_case_selected(const EffectScope& scope, const Selection& selection, const ClaimCases& cases,
                      Index point);

// Throws InputError if `selection` selects steps or labels, which only brackets can do.
void check_selects_only_runs(const Selection& selection);
// Returns the name of an axis along which `selection` selects but `cases` has no separate verdicts,
// or an empty string.
std::string find_combined_axis(const EffectScope& scope, const Selection& selection,
                               const ClaimCases& cases);
// Returns a warning if there is such an axis.
std::optional<std::string> describe_ignored_selection(const EffectScope& scope,
                                                      const Selection& selection,
                                                      const ClaimCases& cases);

}  // namespace lexsweep
