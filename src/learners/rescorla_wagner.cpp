#include "learners/decay.hpp"
#include "learners/table_learner.hpp"

namespace lexsweep::word_learning {
namespace {

// Rescorla and Wagner (1972): the summed weights of the words predict each object in the scene, and
// each weight changes by `rate` times the prediction error. Weights of absent objects only decay.
class RescorlaWagner final : public TableLearner {
 public:
  struct Settings : Parameters {
    using Parameters::Parameters;
    double rate = usually({1e-5, 1}, real("correction_rate", 1e-5, {0, 1},
                                          "Share of the error that each word takes on (rate)"));
    double retention =
        usually({1e-5, 1}, real("weight_retention", 1, {1e-5, 1},
                                "Share of each weight that outlasts a situation (C)"));
  };

  RescorlaWagner(const Settings& settings, const LearnerContext& context)
      : TableLearner(context),
        rate_(settings.rate),
        decay_(settings.retention),
        weights_(get_cell_count()) {}

  void recall_strengths(Id word, std::span<double> strengths) override {
    const double scale = 1 / decay_.get_divisor();
    for (Id object = 0; object < strengths.size(); ++object)
      strengths[object] = std::max(0.0, weights_[get_cell_index(word, object)] * scale);
  }

 private:
  void update_strengths(Ids words, Ids objects) override {
    for (const Id object : objects) {
      double error = decay_.get_divisor();
      for (const Id word : words) error -= weights_[get_cell_index(word, object)];
      for (const Id word : words) weights_[get_cell_index(word, object)] += rate_ * error;
    }
    decay_.apply_step([&](double factor) {
      for (double& weight : weights_) weight *= factor;
    });
  }

  double rate_;
  Decay decay_;
  std::vector<double> weights_;
};

}  // namespace

LearnerType make_rescorla_wagner_type() {
  return make_learner_type<RescorlaWagner>({"rescorla_wagner"});
}

}  // namespace lexsweep::word_learning
