#include "learners/table_learner.hpp"

namespace lexsweep::word_learning {
namespace {

// Fazly, Alishahi and Stevenson (2010): aligns each object with the words of the utterance, in
// proportion to the meaning probabilities P(object | word).
class Fazly final : public TableLearner {
 public:
  struct Settings : Parameters {
    using Parameters::Parameters;
    double lambda = usually({1e-10, 2}, real("meaning_smoothing", 0.1662, {1e-10, 1e6},
                                             "Added to each association (lambda)"));
    double beta =
        usually({2, 20000, true}, real("possible_meanings", 20.49, {1, 1e9},
                                       "Meanings that a word is assumed to choose among (beta)"));
  };

  Fazly(const Settings& settings, const LearnerContext& context)
      : TableLearner(context),
        lambda_(settings.lambda),
        alignment_sums_(get_cell_count(), lambda_),
        row_totals_(vocabulary_size_.word_count, settings.beta * lambda_) {}

  void recall_strengths(Id word, std::span<double> strengths) override {
    const double scale = 1 / row_totals_[word];
    for (Id object = 0; object < strengths.size(); ++object)
      strengths[object] = alignment_sums_[get_cell_index(word, object)] * scale;
  }

 private:
  void update_strengths(Ids words, Ids objects) override {
    // These constants replace the original model's dummy word, which aligns with the objects that
    // have a low probability for every word.
    constexpr double alignment_smoothing = 0.001, dummy_word_weight = 0.01;
    scales_.clear();
    for (const Id word : words) scales_.push_back(1 / row_totals_[word]);
    for (const Id object : objects) {
      const auto get_meaning_probability = [&](std::size_t word_index) {
        return alignment_sums_[get_cell_index(words[word_index], object)] * scales_[word_index];
      };
      double normalizer = dummy_word_weight;
      for (std::size_t word_index = 0; word_index < words.size(); ++word_index)
        normalizer += get_meaning_probability(word_index);
      for (std::size_t word_index = 0; word_index < words.size(); ++word_index) {
        const double alignment =
            (get_meaning_probability(word_index) + alignment_smoothing) / normalizer;
        alignment_sums_[get_cell_index(words[word_index], object)] += alignment;
        row_totals_[words[word_index]] += alignment;
      }
    }
  }

  double lambda_;
  std::vector<double> alignment_sums_, row_totals_;  // both include the smoothing term
  std::vector<double> scales_;
};

}  // namespace

LearnerType make_fazly_type() { return make_learner_type<Fazly>({"fazly"}); }

}  // namespace lexsweep::word_learning
