#include "models/word_experiments/participants.hpp"

#include <numeric>

#include "corpus/noise.hpp"
#include "learners/list.hpp"

namespace lexsweep::word_experiments {
namespace {

using word_learning::Corpus, word_learning::Learner, word_learning::LearnerFactory,
    word_learning::apply_substitution_noise, word_learning::Situations;

// Simulates the participants of one condition sequentially, with a new learner and seed for each.
class Participant {
 public:
  Participant(Run& run, const Settings& settings, const Condition& condition)
      : run_(run),
        settings_(settings),
        corpus_(condition.training),
        learner_factory_(run.point(), settings.learner),
        seed_rng_(run.seed(), condition.folded_name),
        strengths_(corpus_.objects.size()) {}

  void train_next_learner() {
    const std::uint64_t seed = seed_rng_.bits();
    learner_ = learner_factory_({settings_, corpus_.get_vocabulary_size(), seed});
    const Situations& trials = is_noisy() || learner_factory_.get_type().is_bayesian
                                   ? generate_trials(seed)
                                   : corpus_.situations;
    for (std::size_t index = 0; index < trials.size(); ++index) {
      if (index % 128 == 0) run_.stop_if_cancelled();
      learner_->learn_situation(trials[index]);
    }
    learner_->finish_training([&] { run_.stop_if_cancelled(); });
  }

  // Returns true if results can differ between participants. Requires a trained learner.
  bool is_stochastic() const { return is_noisy() || learner_->is_stochastic(); }

  std::span<const double> recall_strengths(Id word) {
    learner_->recall_strengths(word, strengths_);
    if (permuted_ids_.empty()) return strengths_;
    unpermuted_strengths_.clear();
    for (const Id permuted_id : permuted_ids_)
      unpermuted_strengths_.push_back(strengths_[permuted_id]);
    return unpermuted_strengths_;
  }

  double get_choice_probability(const Item& item) {
    return learner_->get_choice_probability(item.target, item.choices, recall_strengths(item.word));
  }

 private:
  bool is_noisy() const { return settings_.speech_noise > 0 || settings_.object_noise > 0; }

  const Situations& generate_trials(std::uint64_t seed) {
    perceived_trials_ = corpus_.situations;
    Random speech_rng(seed, "speech noise"), object_rng(seed, "object noise");
    apply_substitution_noise(perceived_trials_.get_words(), corpus_.words.size(),
                             settings_.speech_noise, speech_rng);
    apply_substitution_noise(perceived_trials_.get_objects(), corpus_.objects.size(),
                             settings_.object_noise, object_rng);
    if (learner_factory_.get_type().is_bayesian) permute_objects(Random(seed, "order of objects"));
    return perceived_trials_;
  }

  // Permutes the object IDs and the order within each scene. The Bayesian learners break ties by ID
  // and scene index, and tables often list words and their objects in the same order, which would
  // leak the correct mapping.
  void permute_objects(Random random) {
    permuted_ids_.resize(corpus_.objects.size());
    std::ranges::iota(permuted_ids_, 0);
    random.shuffle(std::span(permuted_ids_));
    std::span<Id> remaining_objects = perceived_trials_.get_objects();
    for (Id& object : remaining_objects) object = permuted_ids_[object];
    for (std::size_t index = 0; index < perceived_trials_.size(); ++index) {
      const std::size_t scene_size = perceived_trials_[index].objects.size();
      random.shuffle(remaining_objects.first(scene_size));
      remaining_objects = remaining_objects.subspan(scene_size);
    }
  }

  Run& run_;
  const Settings& settings_;
  const Corpus& corpus_;
  const LearnerFactory learner_factory_;
  Random seed_rng_;
  std::unique_ptr<Learner> learner_;
  Situations perceived_trials_;
  std::vector<Id> permuted_ids_;  // the learner's ID for each object; empty if not permuted
  std::vector<double> strengths_, unpermuted_strengths_;
};

}  // namespace

void predict_items(Run& run, const Settings& settings, const Condition& condition,
                   std::span<double> predictions) {
  const Corpus& corpus = condition.training;
  const std::size_t object_count = corpus.objects.size();
  std::vector<double> strength_sums(run.wants_lexicon() ? corpus.words.size() * object_count : 0);
  Participant participant(run, settings, condition);
  std::int64_t participant_count = 0;
  do {
    participant.train_next_learner();
    for (const Item& item : condition.items)
      predictions[item.row] += participant.get_choice_probability(item);
    for (std::size_t cell_index = 0; cell_index < strength_sums.size();) {
      for (const double strength : participant.recall_strengths(cell_index / object_count))
        strength_sums[cell_index++] += strength;
    }
  } while (++participant_count < settings.participants && participant.is_stochastic());

  for (const Item& item : condition.items)
    predictions[item.row] /= static_cast<double>(participant_count);
  for (std::size_t cell_index = 0; cell_index < strength_sums.size(); ++cell_index)
    run.print({condition.name, corpus.words.get_name(cell_index / object_count),
               corpus.objects.get_name(cell_index % object_count),
               strength_sums[cell_index] / static_cast<double>(participant_count)});
}

}  // namespace lexsweep::word_experiments
