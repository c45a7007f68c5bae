#include "learners/exclusivity_choice_rule.hpp"
#include "learners/table_learner.hpp"

namespace lexsweep::word_learning {
namespace {

// Based on Yurovsky and Frank (2015): each word allocates the fraction `sigma` of its attention to
// its hypothesized referent. Each pair stores a memory trace that decays as age^-lambda.
class YurovskyFrank final : public TableLearner {
 public:
  struct Settings : Parameters {
    using Parameters::Parameters;
    double sigma = usually(
        {0, 1}, real("focus", 0.9428, {0, 1},
                     "Share of attention for the object that a word is thought to name (sigma)"));
    double lambda = usually({0, 2}, real("trace_decay", 0.2289, {0, 20},
                                         "Power of time with which a trace fades (lambda)"));
    double gamma = usually({0.01, 5, true}, real("trace_strength", 0.2271, {0, 1e3},
                                                 "Strength of a fresh trace (gamma)"));
    double mu =
        usually({0, 10}, real("exclusivity", 4.372, {0, 1e3},
                              "How much a guess avoids objects that other words claim (mu)"));
  };

  YurovskyFrank(const Settings& settings, const LearnerContext& context)
      : TableLearner(context),
        settings_(settings),
        choice_rule_(settings.mu),
        pair_heads_(get_cell_count()),
        object_heads_(vocabulary_size_.object_count) {
    traces_.reserve(std::min<std::size_t>(2 * get_cell_count(), 4096));
    traces_.emplace_back();
    extend_decay_factors();
  }

  void recall_strengths(Id word, std::span<double> strengths) override {
    for (Id object = 0; object < strengths.size(); ++object)
      strengths[object] = sum_traces(pair_heads_[get_cell_index(word, object)]);
  }
  double get_choice_probability(Id target, Ids choices,
                                std::span<const double> strengths) override {
    for (Id object = object_totals_.size(); object < vocabulary_size_.object_count; ++object)
      object_totals_.push_back(sum_traces(object_heads_[object]));
    probabilities_.clear();
    choice_totals_.clear();
    for (const Id choice : choices) {
      probabilities_.push_back(strengths[choice]);
      choice_totals_.push_back(object_totals_[choice]);
    }
    choice_rule_(probabilities_, choice_totals_);
    return probabilities_[std::ranges::find(choices, target) - choices.begin()];
  }
  std::size_t get_memory_size() const override { return traces_.size() - 1; }

 private:
  // A node of a linked list in traces_, newest first. Index 0 is the end-of-list sentinel.
  struct Trace {
    double magnitude = 0;
    std::uint32_t time = 0, next_index = 0;
  };

  double sum_traces(std::uint32_t head) const {
    double total = 0;
    for (std::uint32_t index = head; index != 0; index = traces_[index].next_index)
      total += traces_[index].magnitude * decay_factors_[time_ - traces_[index].time];
    return total;
  }

  void add_trace(std::uint32_t& head, double magnitude) {
    traces_.push_back({magnitude, time_, head});
    head = traces_.size() - 1;
  }

  void update_strengths(Ids words, Ids objects) override {
    if (!words.empty() && !objects.empty()) add_attention_traces(words, objects);
    object_totals_.clear();
    if (++time_ == decay_factors_.size()) extend_decay_factors();
  }

  void add_attention_traces(Ids words, Ids objects) {
    choice_totals_.clear();
    probabilities_.clear();
    for (const Id object : objects) choice_totals_.push_back(sum_traces(object_heads_[object]));
    for (const Id word : words) {
      for (const Id object : objects)
        probabilities_.push_back(sum_traces(pair_heads_[get_cell_index(word, object)]));
    }
    choice_rule_(probabilities_, choice_totals_);
    const double focus = objects.size() == 1 ? 1 : settings_.sigma;
    const double unfocused_attention =
        objects.size() == 1 ? 0 : (1 - focus) / static_cast<double>(objects.size() - 1);
    for (std::size_t column = 0; column < objects.size(); ++column) {
      double total = 0;
      for (std::size_t row = 0; row < words.size(); ++row) {
        const double probability = probabilities_[row * objects.size() + column];
        const double magnitude =
            settings_.gamma * (focus * probability + unfocused_attention * (1 - probability));
        add_trace(pair_heads_[get_cell_index(words[row], objects[column])], magnitude);
        total += magnitude;
      }
      add_trace(object_heads_[objects[column]], total);
    }
  }

  void extend_decay_factors() {
    const std::size_t old_size = decay_factors_.size();
    for (std::size_t age = old_size; age < 2 * old_size + 40; ++age)
      decay_factors_.push_back(static_cast<double>(std::max<std::size_t>(age, 1)));
    const auto new_factors = std::span(decay_factors_).subspan(old_size);
    portable::apply_log(new_factors);
    for (double& value : new_factors) value *= -settings_.lambda;
    portable::apply_exp(new_factors);
  }

  Settings settings_;
  ExclusivityChoiceRule choice_rule_;
  std::uint32_t time_ = 0;
  std::vector<Trace> traces_;
  // List heads for each pair and each object. An object's traces are sums over the words.
  std::vector<std::uint32_t> pair_heads_, object_heads_;
  std::vector<double> decay_factors_;  // indexed by age, in situations
  std::vector<double> probabilities_, choice_totals_, object_totals_;
};

}  // namespace

LearnerType make_yurovsky_frank_type() {
  return make_learner_type<YurovskyFrank>({"yurovsky_frank"});
}

}  // namespace lexsweep::word_learning
