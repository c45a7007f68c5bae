#pragma once

#include "search/method.hpp"
#include "search/solve/response.hpp"

namespace lexsweep {

// Converts a SampledResponse to the result of `solve`: a crossing, or the reason why there is none.
class CrossingDiagnosis {
 public:
  // The arguments must outlive this object.
  CrossingDiagnosis(const Search& search, const SearchParameter& parameter,
                    const SampledResponse& response)
      : search_(search), parameter_(parameter), response_(response) {}

  // The result has values only if the response crosses the target once, in a region with valid
  // samples.
  SearchResult get_candidate() const;
  // Returns get_candidate(), which must have values, unless `check`, the moments of independent
  // runs at the candidate, is inconsistent with the target.
  SearchResult confirm_candidate(const Moments& check) const;

 private:
  using SampleIterator = std::map<double, Moments>::const_iterator;
  using SamplePair = std::pair<SampleIterator, SampleIterator>;

  std::string format_range(double low_position, double high_position) const;
  std::string describe_crossings(std::span<const SampledResponse::SignRun> sign_runs) const;
  std::string describe_no_crossing(bool is_certain) const;
  // Returns an empty string unless `interval` has more than one invalid position per four samples.
  std::string describe_invalid_range(const Bounds& interval) const;
  // Returns the nearest sample at or outside each end of `interval`, or else the outermost sample.
  SamplePair find_enclosing_samples(const Bounds& interval) const;
  double estimate_change(const Bounds& window) const;

  const Search& search_;
  const SearchParameter& parameter_;
  const SampledResponse& response_;
};

// The number of equal gaps in the first round's grid.
constexpr Index grid_gap_count = 8;

}  // namespace lexsweep
