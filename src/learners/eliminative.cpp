#include "learners/exclusivity_choice_rule.hpp"
#include "learners/table_learner.hpp"

namespace lexsweep::word_learning {
namespace {

// A learner designed for lexsweep. A word's links to the objects in the scene increase in
// proportion to their choice probabilities, which penalize objects associated with other words. Its
// links to absent objects decrease by the fraction `absence_loss`.
class Eliminative final : public TableLearner {
 public:
  struct Settings : Parameters {
    using Parameters::Parameters;
    double rate = usually({0.01, 1, true}, real("association_rate", 0.1438, {0, 1},
                                                "How fast a link approaches full strength"));
    double avoidance =
        usually({0, 12}, real("avoidance", 3.609, {0, 1e3},
                              "How much a guess avoids objects that other words claim"));
    double absence_loss =
        usually({0, 1}, real("absence_loss", 0.5397, {0, 1},
                             "Share that a link loses when its word is heard without its object"));
    double novelty_bias = usually(
        {0, 3}, real("novelty_bias", 0.6063, {0, 20}, "Pull of words that have seldom been heard"));
  };

  Eliminative(const Settings& settings, const LearnerContext& context)
      : TableLearner(context),
        settings_(settings),
        choice_rule_(settings.avoidance),
        table_(get_cell_count()),
        object_totals_(vocabulary_size_.object_count),
        word_frequencies_(vocabulary_size_.word_count) {}

  void recall_strengths(Id word, std::span<double> strengths) override {
    std::ranges::copy(get_row(word).first(strengths.size()), strengths.begin());
  }
  double get_choice_probability(Id target, Ids choices,
                                std::span<const double> strengths) override {
    probabilities_.clear();
    for (const Id choice : choices) probabilities_.push_back(strengths[choice]);
    apply_choice_rule(choices);
    return probabilities_[std::ranges::find(choices, target) - choices.begin()];
  }

 private:
  std::span<double> get_row(Id word) {
    return std::span(table_).subspan(get_cell_index(word, 0), vocabulary_size_.object_count);
  }

  // Converts the strengths in probabilities_, one row of `objects` per word, to choice
  // probabilities.
  void apply_choice_rule(Ids objects) {
    choice_totals_.clear();
    for (const Id object : objects) choice_totals_.push_back(object_totals_[object]);
    choice_rule_(probabilities_, choice_totals_);
  }

  // Sets rates_ in proportion to frequency^-novelty_bias for each of `words`. The rates are scaled
  // to a mean of `settings_.rate`, then clamped to 1.
  void compute_word_rates(Ids words) {
    rates_.clear();
    for (const Id word : words) rates_.push_back(++word_frequencies_[word]);
    portable::apply_log(rates_);
    for (double& rate : rates_) rate *= -settings_.novelty_bias;
    exponentiate_log_weights(rates_);
    const double scale = settings_.rate * static_cast<double>(words.size()) /
                         std::ranges::fold_left(rates_, 0.0, std::plus());
    for (double& rate : rates_) rate = std::min(1.0, rate * scale);
  }

  void update_strengths(Ids words, Ids objects) override {
    if (words.empty() || objects.empty()) return;
    compute_word_rates(words);
    old_strengths_.clear();
    for (const Id word : words) {
      for (const Id object : objects) old_strengths_.push_back(get_row(word)[object]);
    }
    probabilities_ = old_strengths_;
    apply_choice_rule(objects);
    for (std::size_t pair_index = 0, word_index = 0; word_index < words.size(); ++word_index) {
      // Decay the entire row for speed, then overwrite the cells of the objects in the scene.
      const auto strengths = get_row(words[word_index]);
      for (std::size_t object = 0; object < strengths.size(); ++object) {
        const double loss = settings_.absence_loss * strengths[object];
        strengths[object] -= loss;
        object_totals_[object] -= loss;
      }
      for (const Id object : objects) {
        const double new_strength =
            old_strengths_[pair_index] +
            rates_[word_index] * probabilities_[pair_index] * (1 - old_strengths_[pair_index]);
        object_totals_[object] += new_strength - std::exchange(strengths[object], new_strength);
        ++pair_index;
      }
    }
  }

  Settings settings_;
  ExclusivityChoiceRule choice_rule_;
  std::vector<double> table_, object_totals_, word_frequencies_;
  std::vector<double> rates_, old_strengths_, probabilities_, choice_totals_;
};

}  // namespace

LearnerType make_eliminative_type() { return make_learner_type<Eliminative>({"eliminative"}); }

}  // namespace lexsweep::word_learning
