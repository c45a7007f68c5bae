#include "learners/table_learner.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep::word_learning {
namespace {

// Based on Medina, Snedeker, Trueswell and Gleitman (2011): each word stores at most one guess.
// When the word occurs, the guess is discarded if its object is absent, and otherwise with
// probability `forgetting`.
class GuessAndTest final : public TableLearner {
 public:
  struct Settings : Parameters {
    using Parameters::Parameters;
    double forgetting =
        usually({0, 1}, real("forgetting", 0.004569, {0, 1},
                             "Chance that a word loses its guess when it is heard (f)"));
    double storing = usually({0, 1}, real("storing", 0.3096, {0, 1},
                                          "Chance that a word without a guess takes one (sa)"));
  };
  static std::string get_size_error(VocabularySize /*vocabulary_size*/) { return {}; }

  GuessAndTest(const Settings& settings, const LearnerContext& context)
      : TableLearner(context),
        settings_(settings),
        random_(context.seed, "guesses"),
        guesses_(vocabulary_size_.word_count, no_guess) {}

  bool is_stochastic() const override { return true; }
  void recall_strengths(Id word, std::span<double> strengths) override {
    std::ranges::fill(strengths, 0);
    if (guesses_[word] != no_guess) strengths[guesses_[word]] = 1;
  }
  std::size_t get_memory_size() const override { return guesses_.size(); }

 private:
  static constexpr Id no_guess = -1;

  void update_strengths(Ids words, Ids objects) override {
    if (objects.empty()) return;
    for (const Id word : words) {
      const bool is_retained = random_.uniform() >= settings_.forgetting,
                 is_present = std::ranges::contains(objects, guesses_[word]);
      const Id sampled_object = objects[random_.below(objects.size())],
               new_guess = random_.uniform() < settings_.storing ? sampled_object : no_guess;
      guesses_[word] = is_retained && is_present ? guesses_[word] : new_guess;
    }
  }

  Settings settings_;
  Random random_;
  std::vector<Id> guesses_;
};

}  // namespace

LearnerType make_guess_and_test_type() {
  return make_learner_type<GuessAndTest>({"guess_and_test"});
}

}  // namespace lexsweep::word_learning
