#pragma once

#include <functional>

#include "claims/claim_cases.hpp"
#include "claims/effect_evaluator.hpp"
#include "results/results_file.hpp"
#include "study/selection.hpp"

namespace lexsweep {

// Evaluates the effects of claims on the runs in a results file, with bounded memory. In a search,
// a point stands for the runs that measured its answer.
class EffectScanner {
 public:
  using Visit = std::function<void(Index case_index, const SeedValues& values)>;

  // `scope` must have the study of `file`. Only the seeds of `selection` are used. The arguments
  // must outlive this.
  EffectScanner(const ResultsFile& file, const EffectScope& scope, const Selection& selection);

  // Calls `visit` with successive blocks of seeds for each case of `cases` whose effect has the
  // index `effect`. With `uses_checks`, a study whose claims choose its seeds has a case evaluated
  // only up to the last check that all its points have reached.
  void scan_effect(const ClaimCases& cases, std::size_t effect, EffectEvaluator& evaluator,
                   bool uses_checks, const Visit& visit);

 private:
  Index get_cell_offset(Index point) const;
  Index get_seed_limit(const ClaimCases& cases, const ClaimCases::Case& effect_case);
  void count_ended_seeds();
  void read_block(std::span<const Index> points, Range seeds, EffectEvaluator& evaluator,
                  TermTable& table) const;

  const ResultsFile& file_;
  const EffectScope& scope_;
  const Study& study_;
  const Selection& selection_;
  const Index point_count_ = study_.space.point_count();
  SearchAnswers answers_;
  Index first_seed_index_ = 0;
  // By point: the number of consecutive seeds from `first_seed_index_` whose runs have ended.
  std::vector<Index> ended_counts_;
};

}  // namespace lexsweep
