#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "stats/moments.hpp"
#include "study/study.hpp"

namespace lexsweep {

// A setting: the value of each parameter that a search varies.
using ParameterValues = std::vector<double>;

// Statistics of the objective measure over the runs of one setting.
struct TrialScore {
  Moments moments;
  // The number of runs that failed, or whose value is missing without skip_missing.
  Index invalid_count = 0;

  bool is_complete() const { return invalid_count == 0 && moments.count > 0; }
};

struct SearchResult {
  ParameterValues values{};          // empty if there is no answer
  std::optional<Bounds> interval{};  // the 95% interval of a crossing
  StringList notes{};
  bool is_converged = true;
};

// Proposes settings in rounds. Proposals depend only on the search's seed and the previous scores.
// They are independent of the machine and of the evaluation limit, so raising the limit continues a
// search.
class SearchMethod {
 public:
  virtual ~SearchMethod() = default;

  // Returns the next round's settings, or an empty vector if the search has finished.
  virtual std::vector<ParameterValues> propose_settings() = 0;
  // Receives one score for each proposed setting, in order. The last round may be truncated.
  virtual void add_scores(std::span<const TrialScore> scores) = 0;
  // True if all settings of a round use the same seeds, and false if each uses distinct seeds.
  virtual bool shares_seeds() const = 0;
  // Returns the expected total number of evaluated settings.
  virtual Index estimate_evaluation_count() const = 0;

  // Returns the result from the current scores, before confirmation on independent seeds.
  virtual SearchResult get_candidate() const = 0;
  // Returns the final result. `check` has the moments of the candidate's runs on independent seeds.
  virtual SearchResult confirm_candidate(const Moments& /*check*/) const { return get_candidate(); }
};

// Returns CMA-ES with restarts, which minimizes or maximizes over `parameters`.
std::unique_ptr<SearchMethod> make_optimiser(const Search& search,
                                             const std::vector<SearchParameter>& parameters);
// Returns a root finder for the value of `parameter` at which the mean response crosses
// `search.target`. Each setting has `seed_count` runs.
std::unique_ptr<SearchMethod> make_solver(const Search& search, const SearchParameter& parameter,
                                          Index seed_count);

}  // namespace lexsweep
