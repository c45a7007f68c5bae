#include "learners/table_learner.hpp"

namespace lexsweep::word_learning {
namespace {

// Denton's unpublished learner. Each situation multiplies a cell by delta if its word and object
// are both present, and by alpha if exactly one is. Each object's column is normalized to sum to 1.
// Only the counts are stored, because the log of a cell is
//   C(w,o) log(delta / alpha^2) + C(w) log(alpha), minus a constant for the column.
class BayesianDecay final : public TableLearner {
 public:
  struct Settings : Parameters {
    using Parameters::Parameters;
    double alpha = usually(
        {1e-5, 10}, real("mismatch_likelihood", 0.2159, {1e-9, 1e6},
                         "Factor for a link with only its word or its object present (alpha)"));
    double delta = usually({1e-5, 10}, real("match_likelihood", 0.8418, {1e-9, 1e6},
                                            "Factor for a link with both present (delta)"));
    double exponent =
        usually({1e-5, 10}, real("choice_exponent", 0.1613, {0, 1e3},
                                 "Power to which strengths are raised for a choice (ch_dec)"));
  };

  BayesianDecay(const Settings& settings, const LearnerContext& context)
      : TableLearner(context),
        word_coefficient_(portable::log(settings.alpha)),
        pair_coefficient_(portable::log(settings.delta) - 2 * word_coefficient_),
        exponent_(settings.exponent),
        pair_frequencies_(get_cell_count()),
        word_frequencies_(vocabulary_size_.word_count) {}

  void recall_strengths(Id word, std::span<double> strengths) override {
    if (log_sums_.empty()) sum_columns();
    for (Id object = 0; object < strengths.size(); ++object)
      strengths[object] = exponent_ * (compute_log_cell(word, object) - log_sums_[object]);
    portable::apply_exp(strengths);
  }

 private:
  void update_strengths(Ids words, Ids objects) override {
    for (const Id word : words) {
      ++word_frequencies_[word];
      for (const Id object : objects) ++pair_frequencies_[get_cell_index(word, object)];
    }
    log_sums_.clear();
  }

  double compute_log_cell(Id word, Id object) const {
    return pair_coefficient_ * pair_frequencies_[get_cell_index(word, object)] +
           word_coefficient_ * word_frequencies_[word];
  }

  void sum_columns() {
    std::vector<double> column(vocabulary_size_.word_count);
    log_sums_.resize(vocabulary_size_.object_count);
    for (Id object = 0; object < vocabulary_size_.object_count; ++object) {
      for (Id word = 0; word < vocabulary_size_.word_count; ++word)
        column[word] = compute_log_cell(word, object);
      const double max_log_cell = std::ranges::max(column);
      exponentiate_log_weights(column);
      log_sums_[object] =
          max_log_cell + portable::log(std::ranges::fold_left(column, 0.0, std::plus()));
    }
  }

  double word_coefficient_, pair_coefficient_, exponent_;
  std::vector<std::int32_t> pair_frequencies_, word_frequencies_;
  std::vector<double> log_sums_;  // log of each column's sum; empty when stale
};

}  // namespace

LearnerType make_bayesian_decay_type() {
  return make_learner_type<BayesianDecay>({"bayesian_decay"});
}

}  // namespace lexsweep::word_learning
