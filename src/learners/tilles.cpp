#include <array>

#include "learners/table_learner.hpp"

namespace lexsweep::word_learning {
namespace {

// Tilles and Fontanari (2013): each word has a probability distribution over the objects seen so
// far. Words in the utterance transfer mass to the objects in the scene, and other words transfer
// it to the absent objects. Each distribution is then mixed with the uniform distribution, with a
// weight proportional to its entropy.
//
// Every situation updates every seen word. The table is therefore column-major and indexed in order
// of first occurrence, so that the inner loops iterate over contiguous words.
class Tilles final : public TableLearner {
 public:
  struct Settings : Parameters {
    using Parameters::Parameters;
    double x = usually({0, 1}, real("reinforcement", 0.1147, {0, 1},
                                    "Share that a heard word moves to the objects in view (x)"));
    double b = usually({0, 1}, real("inference", 0.13, {0, 1},
                                    "Share that an unheard word moves away from them, and that a "
                                    "new word gives to new objects (b)"));
    double alpha_0 = usually(
        {0, 1}, real("base_efficiency", 0.981, {0, 1},
                     "Share of its distribution that a wholly uncertain word keeps (alpha_0)"));
  };
  static std::string get_size_error(VocabularySize vocabulary_size) {
    return Cooccurrence::get_size_error(vocabulary_size, 2);
  }

  Tilles(const Settings& settings, const LearnerContext& context)
      : TableLearner(context),
        settings_(settings),
        word_indices_(vocabulary_size_.word_count, no_index),
        object_indices_(vocabulary_size_.object_count, no_index),
        table_(get_cell_count()) {}

  void recall_strengths(Id word, std::span<double> strengths) override {
    for (Id object = 0; object < strengths.size(); ++object) {
      const bool is_seen = word_indices_[word] != no_index && object_indices_[object] != no_index;
      strengths[object] = is_seen ? get_column(object_indices_[object])[word_indices_[word]] : 0;
    }
  }

 private:
  static constexpr Id no_index = -1;
  // Per-word values for two groups of objects: index 0 for absent objects, 1 for those in the
  // scene.
  using ValuesByPresence = std::array<std::vector<double>, 2>;

  std::span<double> get_column(std::size_t column_index) {
    return {&table_[column_index * vocabulary_size_.word_count], seen_word_count_};
  }

  void update_strengths(Ids words, Ids objects) override {
    if (objects.empty()) return;
    const std::size_t old_word_count = seen_word_count_, old_object_count = seen_object_count_;
    for (const Id word : words) {
      if (word_indices_[word] == no_index) word_indices_[word] = seen_word_count_++;
    }
    for (const Id object : objects) {
      if (object_indices_[object] == no_index) object_indices_[object] = seen_object_count_++;
    }
    is_present_.assign(seen_object_count_, 0);
    for (const Id object : objects) is_present_[object_indices_[object]] = 1;
    if (seen_word_count_ > old_word_count)
      initialize_new_words(old_word_count, old_object_count, objects.size());
    if (old_object_count == 0) return;
    compute_entropies_and_masses();
    compute_update_coefficients(words, objects.size());
    for (std::size_t column_index = 0; column_index < seen_object_count_; ++column_index) {
      const double *factors = factors_[is_present_[column_index]].data(),
                   *offsets = offsets_[is_present_[column_index]].data();
      for (double& mass : get_column(column_index)) mass = mass * *factors++ + *offsets++;
    }
  }

  void initialize_new_words(std::size_t old_word_count, std::size_t old_object_count,
                            std::size_t present_count) {
    const bool has_new_objects = seen_object_count_ > old_object_count;
    const double extra_mass =
        settings_.b / static_cast<double>(has_new_objects ? seen_object_count_ - old_object_count
                                                          : present_count);
    for (std::size_t column_index = 0; column_index < seen_object_count_; ++column_index) {
      const bool has_extra_mass =
          has_new_objects ? column_index >= old_object_count : is_present_[column_index] != 0;
      std::ranges::fill(get_column(column_index).subspan(old_word_count),
                        (1 - settings_.b) / static_cast<double>(seen_object_count_) +
                            (has_extra_mass ? extra_mass : 0));
    }
  }

  void compute_entropies_and_masses() {
    logs_.resize(seen_word_count_ * seen_object_count_);
    double* log_cursor = logs_.data();
    for (std::size_t column_index = 0; column_index < seen_object_count_; ++column_index) {
      for (const double mass : get_column(column_index)) *log_cursor++ = std::max(mass, 1e-300);
    }
    portable::apply_log(logs_);
    entropies_.assign(seen_word_count_, 0);
    for (std::vector<double>& masses : masses_) masses.assign(seen_word_count_, 0);
    log_cursor = logs_.data();
    for (std::size_t column_index = 0; column_index < seen_object_count_; ++column_index) {
      double *entropies = entropies_.data(), *masses = masses_[is_present_[column_index]].data();
      for (const double mass : get_column(column_index)) {
        *entropies++ -= mass * *log_cursor++;
        *masses++ += mass;
      }
    }
  }

  // Computes factors_ and offsets_, so that each cell's update is `mass * factor + offset`.
  void compute_update_coefficients(Ids heard_words, std::size_t present_count) {
    const std::array group_sizes = {static_cast<double>(seen_object_count_ - present_count),
                                    static_cast<double>(present_count)};
    const double uniform_mass = 1 / static_cast<double>(seen_object_count_);
    const double loss_per_entropy =
        seen_object_count_ == 1
            ? 0
            : (1 - settings_.alpha_0) / portable::log(static_cast<double>(seen_object_count_));
    for (ValuesByPresence* coefficients : {&factors_, &offsets_}) {
      for (std::vector<double>& values : *coefficients) values.resize(seen_word_count_);
    }
    const auto set_transfer = [&](std::size_t word, double fraction, int target_group) {
      const double efficiency = 1 - loss_per_entropy * entropies_[word],
                   moved_mass = fraction * masses_[1 - target_group][word],
                   target_mass = masses_[target_group][word];
      factors_[1 - target_group][word] = efficiency * (1 - fraction);
      offsets_[1 - target_group][word] = offsets_[target_group][word] =
          (1 - efficiency) * uniform_mass;
      factors_[target_group][word] =
          target_mass > 1e-300 ? efficiency * (1 + moved_mass / target_mass) : 0;
      if (target_mass <= 1e-300 && moved_mass > 0)
        offsets_[target_group][word] += efficiency * moved_mass / group_sizes[target_group];
    };
    for (std::size_t word = 0; word < seen_word_count_; ++word)
      set_transfer(word, present_count < seen_object_count_ ? settings_.b : 0, 0);
    for (const Id word : heard_words) set_transfer(word_indices_[word], settings_.x, 1);
  }

  Settings settings_;
  std::vector<Id> word_indices_, object_indices_;
  std::size_t seen_word_count_ = 0, seen_object_count_ = 0;
  std::vector<double> table_, logs_, entropies_;
  std::vector<unsigned char> is_present_;
  ValuesByPresence masses_, factors_, offsets_;
};

}  // namespace

LearnerType make_tilles_type() { return make_learner_type<Tilles>({"tilles"}); }

}  // namespace lexsweep::word_learning
