#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/range.hpp"
#include "lexsweep/parameters.hpp"

namespace lexsweep {

// The result of one search, as stored in the results file. It is read without replaying the search.
struct SearchAnswer {
  bool is_finished = false;
  Index evaluation_count = 0;
  // The value of each parameter that is searched at this point, or empty if there is no answer. For
  // an unfinished fit, these are the best values evaluated so far.
  std::map<std::string, double> values{};
  // For `solve`: the 95% confidence interval of its single parameter.
  std::optional<Bounds> interval{};
  // The row of the `evaluation` axis whose runs validated the answer on independent seeds.
  std::optional<Index> check_row{};
  std::string note{};
  // False if a fit reached its evaluation limit before its restarts converged to the same optimum.
  bool is_converged = true;

  bool operator==(const SearchAnswer&) const = default;
};

// Keyed by search index: the index of a search's point in the grid without the `evaluation` axis.
using SearchAnswers = std::map<Index, SearchAnswer>;

}  // namespace lexsweep
