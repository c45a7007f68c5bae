#pragma once

#include <ostream>

#include "claims/verdict.hpp"
#include "results/results_file.hpp"

namespace lexsweep {

struct ClaimsOptions {
  // A claim to evaluate in place of the file's. It ranges over all rows of the file.
  std::optional<Claim> new_claim{};
  StringList names{};       // of the file's claims to evaluate; empty means all
  StringList conditions{};  // as for Selection; they select seeds, and rows of the output
  bool skip_failed = false, skip_missing = false;
  // Adds the columns that the report uses, such as each claim's formula and worst case.
  bool has_details = false;
};

// Writes CSV with a row for each verdict, and logs a warning for those that lack values. Throws
// InputError if there is no claim, or one is invalid.
void write_claims_table(const ResultsFile& file, const ClaimsOptions& options,
                        std::ostream& output);

// Returns a sentence that counts the verdicts of the claims in `file`, or "" if there is none.
std::string summarize_verdicts(const ResultsFile& file);

}  // namespace lexsweep
