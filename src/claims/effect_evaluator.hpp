#pragma once

#include "claims/effect.hpp"
#include "study/measure_reader.hpp"

namespace lexsweep {

// The statuses and term values of a list of runs, for one effect.
struct TermTable {
  // Sets the run count. New runs are pending.
  void resize(Index run_count, const Effect& effect);

  std::vector<Status> status;  // never partial
  // Both are indexed by term and then by run. `series` has no runs for a term that is not a series.
  std::vector<std::vector<double>> scalars;
  std::vector<std::vector<std::vector<double>>> series;
};

struct RunIndices {
  Index cell, batch_index, table_index;
};

// The runs of one point in a TermTable, which are consecutive and in seed order.
struct PointRuns {
  const TermTable* table = nullptr;
  Index first_run = 0;
};

// The values of one case of an effect over some seeds, and the counts of the other seeds.
struct SeedValues {
  std::vector<double> values;  // for each seed whose runs are all done; NaN if missing
  Index failed_count = 0;      // seeds with a failed run
  bool is_requested = false;   // some seed has no unrequested run
  bool are_terms_binary = true;
};

// Evaluates an effect in two stages: read_runs reduces a run to its terms, and evaluate_seeds
// combines the terms of a case's points. It is not thread-safe.
class EffectEvaluator {
 public:
  // `schema` has the arrays of the runs, and the space of `scope`. The arguments must outlive this.
  EffectEvaluator(const EffectScope& scope, Effect& effect, const Study& schema);

  // Returns the indices of the arrays that read_runs reads.
  std::vector<std::size_t> get_arrays() const;
  // Returns the range of the effect. With `are_terms_binary`, a measure without a declared type is
  // Boolean.
  const ValueRange& get_range(bool are_terms_binary) const { return ranges_[are_terms_binary]; }
  // Returns true if the effect combines several values, as a difference does.
  bool has_several_terms() const { return has_several_terms_; }

  // Stores the statuses and terms of `runs` in `table`. A partial run counts as pending if it may
  // lack a measure of the effect.
  void read_runs(const ResultBatch& batch, std::span<const RunIndices> runs, TermTable& table);
  // Evaluates the seeds `seeds` of `runs` into `result`. `points` is the result of
  // Effect::get_input_points, and `runs` has an element for each of them.
  void evaluate_seeds(std::span<const Index> points, std::span<const PointRuns> runs, Range seeds,
                      SeedValues& result);

 private:
  class TermInputs;
  class SeedInputs;

  void evaluate_each_seed(std::span<const PointRuns> runs, Range seeds, std::span<double> values);
  void discard_unfinished_seeds(std::span<const PointRuns> runs, Range seeds,
                                SeedValues& result) const;
  MeasureReader make_reader(const Term::Variable& variable) const;
  ValueRange infer_variable_range(const Term::Variable& variable, bool are_terms_binary) const;
  ValueRange infer_effect_range(bool are_terms_binary) const;

  const EffectScope& scope_;
  Effect& effect_;
  const Study& schema_;
  std::vector<std::vector<MeasureReader>> readers_;  // by term and variable
  std::array<ValueRange, 2> ranges_;
  // Scratch buffers of evaluate_seeds.
  std::vector<const double*> columns_;
  std::vector<std::vector<double>> parameter_columns_;
  bool uses_added_measure_ = false, has_several_terms_ = false, has_reduction_ = false;
};

}  // namespace lexsweep
