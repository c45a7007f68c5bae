#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "corpus/cooccurrence.hpp"
#include "learners/bayes/scored_lexicon.hpp"
#include "learners/learner.hpp"
#include "lexsweep/math.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep::word_learning {
namespace {

// Frank, Goodman and Tenenbaum (2009): stores every situation, then searches for the maximum a
// posteriori lexicon. A link's strength is the decrease in log posterior when it is removed.
class Batch final : public Learner {
 public:
  struct Settings : Parameters {
    using Parameters::Parameters;
    std::int64_t search_steps =
        integer("search_steps", 40, {1, 1e6}, "Moves tried for each word type");
    double temperature =
        real("temperature", 2, {0, 1e3}, "First temperature of the search, which cools to 0");
  };
  static constexpr bool is_bayesian = true;
  static std::string get_size_error(VocabularySize vocabulary_size) {
    return Cooccurrence::get_size_error(vocabulary_size);
  }

  Batch(const Settings& settings, const LearnerContext& context)
      : settings_(settings),
        constants_(make_posterior_constants(context.shared_settings, context.vocabulary_size)),
        seed_(context.seed),
        counts_(context.vocabulary_size) {}

  void learn_situation(const Situation& situation) override {
    situations_.add_situation(situation);
    counts_.add_situation(situation);
  }
  void finish_training(const std::function<void()>& stop_if_cancelled) override;
  bool is_online() const override { return false; }
  std::vector<RankedLink> get_links(LinkSet /*link_set*/) override { return ranked_links_; }
  void recall_strengths(Id word, std::span<double> strengths) override;
  std::size_t get_memory_size() const override {
    return situations_.get_words().size() + situations_.get_objects().size() +
           counts_.get_pairs().size();
  }

 private:
  Settings settings_;
  Posterior::Constants constants_;
  std::uint64_t seed_;
  Situations situations_;
  Cooccurrence counts_;
  std::unique_ptr<ScoredLexicon> lexicon_;
  std::vector<RankedLink> ranked_links_;
};

// A `min_gain` for which try_move() accepts every move with a finite gain.
constexpr double always_accept = -std::numeric_limits<double>::infinity();

// Samples links in proportion to their term in the mutual information of words and objects.
class LinkProposer {
 public:
  LinkProposer(const Cooccurrence& counts, std::size_t situation_count)
      : pairs_(counts.get_pairs()) {
    constexpr double min_weight = 0.05;  // every co-occurring pair can be sampled
    double total = 0;
    for (const Link pair : pairs_) {
      const double observed_frequency = counts.get_pair_frequency(pair);
      const double expected_frequency = counts.get_word_frequency(pair.word) *
                                        counts.get_object_frequency(pair.object) /
                                        static_cast<double>(situation_count);
      total += std::max(
          min_weight, observed_frequency * portable::log(observed_frequency / expected_frequency));
      cumulative_weights_.push_back(total);
    }
  }

  Link sample_link(Random& random) const {
    const double target_weight = random.uniform() * cumulative_weights_.back();
    return pairs_[std::ranges::lower_bound(cumulative_weights_, target_weight) -
                  cumulative_weights_.begin()];
  }

 private:
  const std::vector<Link>& pairs_;
  std::vector<double> cumulative_weights_;
};

// With `deletion_probability`, deletes a random link. Otherwise samples a link, and deletes it if
// it is in the lexicon or adds it if not. With `swap_probability`, an added link replaces one that
// has the same word or object.
Move propose_move(const ScoredLexicon& scored_lexicon, const LinkProposer& proposer,
                  Random& random) {
  constexpr double deletion_probability = 0.05, swap_probability = 0.5;
  const std::vector<Link>& links = scored_lexicon.get_links();
  if (!links.empty() && random.chance(deletion_probability)) {
    return {links[random.below(links.size())], std::nullopt};
  }
  const Link link = proposer.sample_link(random);
  if (scored_lexicon.get_lexicon().contains(link)) return {link, std::nullopt};

  const std::span<const Id> objects = scored_lexicon.get_lexicon().get_objects(link.word);
  const std::span<const Id> words = scored_lexicon.get_lexicon().get_words(link.object);
  const std::size_t competitor_count = objects.size() + words.size();
  if (competitor_count == 0 || !random.chance(swap_probability)) return {std::nullopt, link};
  const std::size_t competitor_index = random.below(competitor_count);
  if (competitor_index < objects.size()) return {Link{link.word, objects[competitor_index]}, link};
  return {Link{words[competitor_index - objects.size()], link.object}, link};
}

std::vector<RankedLink> rank_links_by_loss(ScoredLexicon& lexicon,
                                           const std::function<void()>& stop_if_cancelled) {
  std::vector<RankedLink> ranked_links;
  for (const Link link : std::vector(lexicon.get_links())) {
    stop_if_cancelled();
    const double old_log_posterior = lexicon.get_log_posterior();
    lexicon.try_move({link, std::nullopt}, always_accept);
    ranked_links.push_back({link, old_log_posterior - lexicon.get_log_posterior(), true});
    lexicon.try_move({std::nullopt, link}, always_accept);
  }
  return ranked_links;
}

// Simulated annealing. The temperature decreases linearly to 0 over `cooling_fraction` of the
// steps, and the remaining steps are greedy, to converge to a local maximum.
void Batch::finish_training(const std::function<void()>& stop_if_cancelled) {
  constexpr double cooling_fraction = 0.7;
  const VocabularySize vocabulary_size = counts_.get_vocabulary_size();
  lexicon_ = std::make_unique<ScoredLexicon>(situations_, vocabulary_size, constants_);
  if (counts_.get_pairs().empty()) return;
  ScoredLexicon& scored_lexicon = *lexicon_;
  const LinkProposer proposer(counts_, situations_.size());
  Random random(seed_, "batch search");
  const std::int64_t step_count =
      settings_.search_steps * static_cast<std::int64_t>(vocabulary_size.word_count);
  for (std::int64_t step = 0; step < step_count; ++step) {
    stop_if_cancelled();
    const double cooling_progress =
        static_cast<double>(step) / (cooling_fraction * static_cast<double>(step_count));
    const double temperature = settings_.temperature * std::max(0.0, 1 - cooling_progress);
    const double min_gain = temperature * portable::log(1 - random.uniform());
    scored_lexicon.try_move(propose_move(scored_lexicon, proposer, random), min_gain);
  }
  ranked_links_ = rank_links_by_loss(scored_lexicon, stop_if_cancelled);
}

// Writes the relative posterior of linking `word` to each object, with all other words' links
// fixed.
void Batch::recall_strengths(Id word, std::span<double> strengths) {
  const std::vector<Id> linked_objects(std::from_range, lexicon_->get_lexicon().get_objects(word));
  for (const Id object : linked_objects)
    lexicon_->try_move({Link{word, object}, std::nullopt}, always_accept);
  for (Id object = 0; object < strengths.size(); ++object)
    strengths[object] = lexicon_->compute_link_gain({word, object});
  for (const Id object : linked_objects)
    lexicon_->try_move({std::nullopt, Link{word, object}}, always_accept);
  exponentiate_log_weights(strengths);
}

}  // namespace

LearnerType make_batch_type() { return make_learner_type<Batch>({"batch"}); }

}  // namespace lexsweep::word_learning
