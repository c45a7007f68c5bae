#include "learners/table_learner.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep::word_learning {
namespace {

// Trueswell, Medina, Hafri and Gleitman (2013): each word stores one guess, which is recalled with
// `recall_probability`. If it is recalled and its object is present, that probability increases by
// `recall_gain`. Otherwise a new guess is sampled from the scene.
class ProposeButVerify final : public TableLearner {
 public:
  struct Settings : Parameters {
    using Parameters::Parameters;
    double first_recall = usually(
        {0, 1}, real("first_recall", 0.1786, {0, 1}, "Chance of recalling a new guess (alpha)"));
    double recall_gain =
        usually({0, 1}, real("recall_gain", 0.9587, {0, 1},
                             "Added to that chance by each confirmation (alpha_increase)"));
  };
  static std::string get_size_error(VocabularySize /*vocabulary_size*/) { return {}; }

  ProposeButVerify(const Settings& settings, const LearnerContext& context)
      : TableLearner(context),
        settings_(settings),
        random_(context.seed, "guesses"),
        guesses_(vocabulary_size_.word_count) {}

  bool is_stochastic() const override { return true; }
  void recall_strengths(Id word, std::span<double> strengths) override {
    std::ranges::fill(strengths, 0);
    strengths[guesses_[word].object] = guesses_[word].recall_probability;
  }
  std::size_t get_memory_size() const override { return guesses_.size(); }

 private:
  struct Guess {
    Id object = 0;
    double recall_probability = 0;
  };

  void update_strengths(Ids words, Ids objects) override {
    if (objects.empty()) return;
    for (const Id word : words) {
      Guess& guess = guesses_[word];
      const bool is_recalled = random_.uniform() < guess.recall_probability,
                 is_present = std::ranges::contains(objects, guess.object);
      const Guess new_guess = {objects[random_.below(objects.size())], settings_.first_recall};
      guess = is_recalled && is_present
                  ? Guess{guess.object, guess.recall_probability + settings_.recall_gain}
                  : new_guess;
    }
  }

  Settings settings_;
  Random random_;
  std::vector<Guess> guesses_;
};

}  // namespace

LearnerType make_propose_but_verify_type() {
  return make_learner_type<ProposeButVerify>({"propose_but_verify"});
}

}  // namespace lexsweep::word_learning
