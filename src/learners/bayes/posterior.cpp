// The likelihood of a situation (Eq. 2) is a sum over intentions, which are the subsets of its
// scene. Only subsets of the relevant objects are enumerated. Silent objects and unlinked objects
// affect a term only through their counts, so their subsets are summed with binomial coefficients.
#include "learners/bayes/posterior.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "corpus/corpus.hpp"

namespace lexsweep::word_learning {
namespace {

constexpr auto reciprocals = [] {
  std::array<double, max_scene_size + 2> table{};
  for (std::size_t n = 1; n < table.size(); ++n) table[n] = 1 / static_cast<double>(n);
  return table;
}();

// P(I|O), indexed by scene size n: the uniform prior 2^-n over the subsets of the scene.
constexpr auto intention_priors = [] {
  std::array<double, max_scene_size + 1> table{1};
  for (std::size_t object_count = 1; object_count < table.size(); ++object_count) {
    table[object_count] = table[object_count - 1] / 2;
  }
  return table;
}();

// Returns C(total_count, selected_count + 1) / C(total_count, selected_count).
double get_binomial_ratio(std::size_t total_count, std::size_t selected_count) {
  return static_cast<int>(total_count - selected_count) * reciprocals[selected_count + 1];
}

}  // namespace

Posterior::Constants make_posterior_constants(const SharedSettings& settings,
                                              VocabularySize vocabulary_size) {
  const auto word_type_count =
      std::max<std::size_t>(settings.vocabulary_size, vocabulary_size.word_count);
  return {settings.alpha, settings.gamma, settings.kappa, static_cast<double>(word_type_count)};
}

double Posterior::get_non_referential_probability(const Lexicon& lexicon) const {
  const auto linked_word_count = static_cast<double>(lexicon.get_linked_word_count());
  return 1 /
         (constants_.word_type_count - linked_word_count + constants_.kappa * linked_word_count);
}

// Classifies the words and objects of `situation` by their role in Eq. 3. Returns the product of
// P_NR over its words.
ExtendedDouble Posterior::classify_situation(const Situation& situation, const Lexicon& lexicon) {
  mentions_.clear();
  relevant_indices_.clear();
  ratio_sums_.clear();
  const double unlinked_probability = get_non_referential_probability(lexicon),
               linked_probability = constants_.kappa * unlinked_probability;
  ExtendedDouble product(1);
  for (const Id word : situation.words) {
    const bool is_linked = !lexicon.get_objects(word).empty();
    product *= is_linked ? linked_probability : unlinked_probability;
    if (is_linked) add_mentions(word, linked_probability, situation.objects, lexicon);
  }
  other_word_count_ = situation.words.size() - ratio_sums_.size();
  unlinked_object_count_ = 0;
  for (const Id object : situation.objects)
    unlinked_object_count_ += lexicon.get_words(object).empty() ? 1 : 0;
  silent_object_count_ =
      situation.objects.size() - unlinked_object_count_ - relevant_indices_.size();
  return product;
}

inline void Posterior::add_mentions(Id word, double non_referential_probability,
                                    std::span<const Id> scene, const Lexicon& lexicon) {
  const std::size_t old_mention_count = mentions_.size();
  for (const Id object : lexicon.get_objects(word)) {
    for (std::size_t scene_index = 0; scene_index < scene.size(); ++scene_index) {
      if (scene[scene_index] != object) continue;
      const std::size_t relevant_index =
          std::ranges::find(relevant_indices_, scene_index) - relevant_indices_.begin();
      if (relevant_index == relevant_indices_.size()) relevant_indices_.push_back(scene_index);
      const auto name_count = static_cast<double>(lexicon.get_words(object).size());
      mentions_.push_back(
          {ratio_sums_.size(), relevant_index, 1 / (name_count * non_referential_probability)});
    }
  }
  if (mentions_.size() > old_mention_count) ratio_sums_.push_back(0);
}

template <class IsIntended>
void Posterior::sum_ratios(IsIntended is_intended) {
  for (double& sum : ratio_sums_) sum = 0;
  for (const Mention& mention : mentions_) {
    if (is_intended(mention.relevant_index)) ratio_sums_[mention.word_index] += mention.ratio;
  }
}

// Returns `product` times Eq. 3, divided by the product of P_NR. `reference_probability` is the
// probability that a word refers to a specific intended object. `base_probability` is the
// probability that it follows P_NR, which includes references to unlinked objects.
inline ExtendedDouble Posterior::multiply_word_factors(ExtendedDouble product,
                                                       double base_probability,
                                                       double reference_probability) const {
  for (const double ratio_sum : ratio_sums_)
    product *= base_probability + reference_probability * ratio_sum;
  for (std::size_t word = 0; word < other_word_count_; ++word) product *= base_probability;
  return product;
}

// Adds to `sum` the terms of all intentions with the current subset of relevant objects. Silent
// objects are exchangeable, as are unlinked objects, so the loops iterate over their counts.
void Posterior::add_intentions(ExtendedDouble& sum, ExtendedDouble weight,
                               std::size_t intended_relevant_count) const {
  double silent_subset_count = 1;
  for (std::size_t intended_silent_count = 0; intended_silent_count <= silent_object_count_;
       ++intended_silent_count) {
    double subset_count = silent_subset_count;
    for (std::size_t intended_unlinked_count = 0; intended_unlinked_count <= unlinked_object_count_;
         ++intended_unlinked_count) {
      ExtendedDouble term = weight;
      term *= subset_count;
      if (intended_relevant_count + intended_silent_count > 0) {
        const double reference_probability =
            constants_.gamma *
            reciprocals[intended_relevant_count + intended_silent_count + intended_unlinked_count];
        term = multiply_word_factors(
            term,
            1 - constants_.gamma +
                reference_probability * static_cast<int>(intended_unlinked_count),
            reference_probability);
      }
      sum += term;
      subset_count *= get_binomial_ratio(unlinked_object_count_, intended_unlinked_count);
    }
    silent_subset_count *= get_binomial_ratio(silent_object_count_, intended_silent_count);
  }
}

double Posterior::compute_exact_log_likelihood(const Situation& situation, const Lexicon& lexicon) {
  ExtendedDouble weight = classify_situation(situation, lexicon);
  if (unlinked_object_count_ == situation.objects.size()) return weight.log();
  if (relevant_indices_.size() > max_relevant_objects) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  weight *= intention_priors[situation.objects.size()];
  ExtendedDouble sum(0);
  for (unsigned subset = 0; subset < 1U << relevant_indices_.size(); ++subset) {
    sum_ratios([&](std::size_t relevant_index) { return (subset >> relevant_index & 1U) != 0; });
    add_intentions(sum, weight, std::popcount(subset));
  }
  return sum.log();
}

double Posterior::compute_log_likelihood(const Situation& situation, const Lexicon& lexicon) {
  const std::size_t scene_size = situation.objects.size();
  if (scene_size <= max_exact_scene_size) return compute_exact_log_likelihood(situation, lexicon);

  // Averaged over intentions, a referential word selects each object with equal probability.
  const ExtendedDouble product = classify_situation(situation, lexicon);
  const double empty_intention_prior = intention_priors[scene_size];
  const double reference_probability =
      (1 - empty_intention_prior) * constants_.gamma * reciprocals[scene_size];
  const double base_probability = empty_intention_prior +
                                  (1 - empty_intention_prior) * (1 - constants_.gamma) +
                                  reference_probability * static_cast<int>(unlinked_object_count_);
  sum_ratios([](std::size_t /*relevant_index*/) { return true; });
  return multiply_word_factors(product, base_probability, reference_probability).log();
}

}  // namespace lexsweep::word_learning
