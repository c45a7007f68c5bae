#include <numbers>

#include "learners/decay.hpp"
#include "learners/table_learner.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep::word_learning {
namespace {

// Kachergis, Yu and Shiffrin (2012): distributes `attention` over the pairs of a situation,
// weighted by each pair's strength (familiarity) and by the uncertainty of its word and object.
//
// The entropy of a row with sum S is log S - (sum of M log M) / S. Both sums are updated
// incrementally, so a situation without new words or objects takes time proportional to its pair
// count. Entropy is invariant to the divisor of decay_.
class Uncfam final : public TableLearner {
 public:
  enum class Uncertainty { entropy, novelty };
  struct Settings : Parameters {
    using Parameters::Parameters;
    double attention =
        usually({0.001, 5, true}, real("attention", 0.121, {0, 1e3},
                                       "Strength that is shared among a situation's pairs (X)"));
    double uncertainty_weight = usually({0.1, 15}, real("uncertainty_weight", 15, {0, 1e3},
                                                        "Pull of uncertain words and objects (B)"));
    double retention =
        usually({0.5, 1}, real("association_retention", 1, {1e-5, 1},
                               "Share of each association that outlasts a situation (C)"));
    double familiarity_weight = usually(
        {0, 3},
        real("familiarity_weight", 1, {0, 100}, "Pull of pairs that are already strong (gamma)"));
    Uncertainty uncertainty =
        choice<Uncertainty>("uncertainty", {"entropy", "novelty"},
                            "The entropy of its associations, or 1 / (1 + times seen)");
    std::int64_t samples = integer("samples", 0, {0, 1000},
                                   "Objects that each word draws to attend to; 0 for all (K)");
  };
  static std::string get_size_error(VocabularySize vocabulary_size) {
    return Cooccurrence::get_size_error(vocabulary_size, 2);
  }

  Uncfam(const Settings& settings, const LearnerContext& context)
      : TableLearner(context),
        settings_(settings),
        random_(context.seed, "attention"),
        decay_(settings.retention),
        table_(get_cell_count()),
        rows_(vocabulary_size_.word_count),
        columns_(vocabulary_size_.object_count) {
    seen_words_.reserve(vocabulary_size_.word_count);
    seen_objects_.reserve(vocabulary_size_.object_count);
  }

  bool is_stochastic() const override { return settings_.samples > 0; }
  void recall_strengths(Id word, std::span<double> strengths) override {
    const double scale = 1 / decay_.get_divisor();
    for (Id object = 0; object < strengths.size(); ++object)
      strengths[object] = table_[get_cell_index(word, object)].strength * scale;
  }

 private:
  struct Cell {
    double strength = 0, log_strength = 0;
  };
  // The running sums of M and of M log M over one row or column, and its occurrence count.
  struct Marginal {
    double sum = 0, weighted_log_sum = 0, occurrence_count = 0;
  };

  void update_strengths(Ids words, Ids objects) override {
    initialize_new_cells(words, objects);
    if (!words.empty() && !objects.empty()) compute_pair_weights(words, objects);
    decay_.apply_step([&](double factor) { rescale_table(factor); });
    if (!words.empty() && !objects.empty()) distribute_attention(words, objects);
  }

  void set_cell(Id word, Id object, Cell value) {
    const Cell old_value = std::exchange(table_[get_cell_index(word, object)], value);
    const double strength_delta = value.strength - old_value.strength,
                 weighted_log_delta = value.strength * value.log_strength -
                                      old_value.strength * old_value.log_strength;
    for (Marginal* marginal : {&rows_[word], &columns_[object]}) {
      marginal->sum += strength_delta;
      marginal->weighted_log_sum += weighted_log_delta;
    }
  }

  // Sets the strength between each new word or object and all seen objects or words to 0.01.
  void initialize_new_cells(Ids words, Ids objects) {
    const auto make_initial_cell = [&] {
      return Cell{0.01 * decay_.get_divisor(), portable::log(0.01 * decay_.get_divisor())};
    };
    for (const Id word : words) {
      if (rows_[word].occurrence_count++ > 0) continue;
      seen_words_.push_back(word);
      for (const Cell initial_cell = make_initial_cell(); const Id object : seen_objects_)
        set_cell(word, object, initial_cell);
    }
    for (const Id object : objects) {
      if (columns_[object].occurrence_count++ > 0) continue;
      seen_objects_.push_back(object);
      for (const Cell initial_cell = make_initial_cell(); const Id word : seen_words_)
        set_cell(word, object, initial_cell);
    }
  }

  // Fills uncertainties_ with the values for `words`, followed by those for `objects`.
  void compute_uncertainties(Ids words, Ids objects) {
    uncertainties_.resize(words.size() + objects.size());
    const auto for_each_marginal = [&](auto visit) {
      double* output = uncertainties_.data();
      for (const Id word : words) visit(rows_[word], *output++);
      for (const Id object : objects) visit(columns_[object], *output++);
    };
    if (settings_.uncertainty == Uncertainty::novelty)
      return for_each_marginal([](const Marginal& marginal, double& output) {
        output = 1 / (1 + marginal.occurrence_count);
      });
    for_each_marginal([](const Marginal& marginal, double& output) { output = marginal.sum; });
    portable::apply_log(uncertainties_);
    for_each_marginal([](const Marginal& marginal, double& output) {
      output = (output - marginal.weighted_log_sum / marginal.sum) * std::numbers::log2e;
    });
  }

  void compute_pair_weights(Ids words, Ids objects) {
    compute_uncertainties(words, objects);
    weights_.resize(words.size() * objects.size());
    double* weight = weights_.data();
    for (std::size_t row = 0; row < words.size(); ++row) {
      for (std::size_t column = 0; column < objects.size(); ++column) {
        *weight++ = settings_.familiarity_weight *
                        table_[get_cell_index(words[row], objects[column])].log_strength +
                    settings_.uncertainty_weight *
                        (uncertainties_[row] + uncertainties_[words.size() + column]);
      }
    }
    exponentiate_log_weights(weights_);
    for (std::size_t row = 0; row < words.size() && settings_.samples > 0; ++row)
      zero_unsampled_weights(std::span(weights_).subspan(row * objects.size(), objects.size()));
  }

  // Samples `settings_.samples` indices in proportion to `weights`, with replacement, and sets all
  // other weights to 0. A negative sign temporarily marks the sampled weights.
  void zero_unsampled_weights(std::span<double> weights) {
    const double total = std::ranges::fold_left(weights, 0.0, std::plus());
    for (std::int64_t sample_index = 0; sample_index < settings_.samples; ++sample_index) {
      std::size_t selected_index = 0;
      for (double remaining_weight = random_.uniform() * total;
           const double weight : weights.first(weights.size() - 1))
        selected_index += static_cast<std::size_t>((remaining_weight -= std::abs(weight)) >= 0);
      weights[selected_index] = -std::abs(weights[selected_index]);
    }
    for (double& weight : weights) weight = std::max(0.0, -weight);
  }

  void distribute_attention(Ids words, Ids objects) {
    const double total = std::ranges::fold_left(weights_, 0.0, std::plus());
    if (total == 0) return;
    const double scale = settings_.attention * decay_.get_divisor() / total;
    double* weight_cursor = weights_.data();
    for (const Id word : words) {
      for (const Id object : objects)
        *weight_cursor = table_[get_cell_index(word, object)].strength + scale * *weight_cursor,
        ++weight_cursor;
    }
    logs_ = weights_;
    portable::apply_log(logs_);
    for (std::size_t pair_index = 0; const Id word : words) {
      for (const Id object : objects)
        set_cell(word, object, {weights_[pair_index], logs_[pair_index]}), ++pair_index;
    }
  }

  void rescale_table(double factor) {
    for (std::vector<Marginal>* marginals : {&rows_, &columns_}) {
      for (Marginal& marginal : *marginals)
        marginal = {.occurrence_count = marginal.occurrence_count};
    }
    for (const Id word : seen_words_) {
      for (const Id object : seen_objects_) {
        const double strength = std::max(
            std::exchange(table_[get_cell_index(word, object)], {}).strength * factor, 1e-300);
        set_cell(word, object, {strength, portable::log(strength)});
      }
    }
  }

  Settings settings_;
  Random random_;
  Decay decay_;
  std::vector<Cell> table_;
  std::vector<Marginal> rows_, columns_;
  std::vector<Id> seen_words_, seen_objects_;
  std::vector<double> uncertainties_, weights_, logs_;
};

}  // namespace

LearnerType make_uncfam_type() { return make_learner_type<Uncfam>({"uncfam"}); }

}  // namespace lexsweep::word_learning
