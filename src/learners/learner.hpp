#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "corpus/situations.hpp"
#include "learners/settings.hpp"
#include "lexsweep/math.hpp"

namespace lexsweep::word_learning {

struct RankedLink {
  Link link;
  double strength = 0;  // the scale depends on the learner
  bool in_lexicon = false;
};

// Selects the links that get_links() returns: only the lexicon, or also the candidates outside it.
enum class LinkSet { lexicon, all };

// The constructor arguments that are common to all learners.
struct LearnerContext {
  const SharedSettings& shared_settings;
  VocabularySize vocabulary_size;
  std::uint64_t seed = 0;
  double threshold = 0;  // lexicon cutoff, as a fraction of the maximum strength
};

// The base class of word learners. To add one, write a .cpp file in this directory and register it
// in list.cpp; docs/developing.md has a skeleton. A subclass must define:
// - a struct `Settings : Parameters`, which declares its parameters;
// - a constructor that takes a Settings and a LearnerContext.
class Learner {
 public:
  // A subclass may redeclare the following three static members.
  // Returns an error message if the vocabulary size is unsupported, or else an empty string.
  static std::string get_size_error(VocabularySize /*vocabulary_size*/) { return {}; }
  // True if the learner uses the parameters alpha, gamma, kappa and vocabulary_size.
  static constexpr bool is_bayesian = false;
  // True if the learner selects its lexicon with LearnerContext::threshold.
  static constexpr bool has_threshold = false;

  virtual ~Learner() = default;

  // Updates the state from `situation`, whose spans are valid only during the call.
  virtual void learn_situation(const Situation& situation) = 0;
  // Called after the last situation. A long computation must call `stop_if_cancelled` periodically,
  // which may throw.
  virtual void finish_training(const std::function<void()>& /*stop_if_cancelled*/) {}
  // Returns false if the lexicon is available only after finish_training().
  virtual bool is_online() const { return true; }

  // Returns false if the results are independent of the seed.
  virtual bool is_stochastic() const { return true; }

  // Returns the links in `link_set`, in unspecified order. Non-const, so that a learner can cache
  // the result between calls.
  virtual std::vector<RankedLink> get_links(LinkSet link_set) = 0;
  // Writes the non-negative strength M(word, object) to `strengths[object]` for every object.
  virtual void recall_strengths(Id word, std::span<double> strengths) = 0;
  // Returns the probability of selecting `target` from `choices`, given a word's `strengths` from
  // recall_strengths(). The default is Luce's choice rule: proportional to strength, or uniform if
  // all choices have strength 0.
  virtual double get_choice_probability(Id target, std::span<const Id> choices,
                                        std::span<const double> strengths) {
    double total = 0;
    for (const Id choice : choices) total += strengths[choice];
    return total == 0 ? 1 / static_cast<double>(choices.size()) : strengths[target] / total;
  }
  // Returns the peak number of values stored between situations: one for each link, counter and
  // stored token.
  virtual std::size_t get_memory_size() const = 0;
};

// Replaces `log_weights`, which must not be empty, with weights scaled to a maximum of 1.
inline void exponentiate_log_weights(std::span<double> log_weights) {
  const double max_log_weight = std::ranges::max(log_weights);
  for (double& value : log_weights) value -= max_log_weight;
  portable::apply_exp(log_weights);
}

// The metadata and factory function of one Learner subclass.
struct LearnerType {
  // The values of the parameter `learner` that select this class. A class with several names reads
  // `context.shared_settings.learner`.
  std::vector<std::string> names;
  std::vector<Parameter> parameters;
  // `first_parameter_index` is the index in `point` of the first entry of `parameters`.
  std::unique_ptr<Learner> (*make_learner)(const Point& point, std::size_t first_parameter_index,
                                           const LearnerContext&);
  std::string (*get_size_error)(VocabularySize);
  bool is_bayesian, has_threshold;
};

// Returns the LearnerType of the Learner subclass `Class`, registered under `names`.
template <class Class>
LearnerType make_learner_type(std::vector<std::string> names) {
  return {std::move(names),
          declarations<typename Class::Settings>(),
          [](const Point& point, std::size_t first_parameter_index,
             const LearnerContext& context) -> std::unique_ptr<Learner> {
            return std::make_unique<Class>(typename Class::Settings(point, first_parameter_index),
                                           context);
          },
          Class::get_size_error,
          Class::is_bayesian,
          Class::has_threshold};
}

}  // namespace lexsweep::word_learning
