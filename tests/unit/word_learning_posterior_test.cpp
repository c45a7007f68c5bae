#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "base/file.hpp"
#include "corpus/corpus.hpp"
#include "learners/bayes/posterior.hpp"
#include "learners/bayes/scored_lexicon.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep::word_learning {
namespace {

using Ids = std::vector<Id>;

// Returns the probability of `word` by the paper's Eq. 3. Uses long double, so that the product
// over a long utterance does not underflow.
long double compute_word_probability(Id word, const Ids& intention, const Lexicon& lexicon,
                                     Posterior::Constants constants) {
  const long double linked_word_count = lexicon.get_linked_word_count();
  const long double nonreferential_probability =
      (lexicon.get_objects(word).empty() ? 1 : constants.kappa) /
      (constants.word_type_count - linked_word_count + constants.kappa * linked_word_count);
  if (intention.empty()) return nonreferential_probability;
  long double referential_sum = 0;
  for (const Id object : intention) {
    const long double name_count = lexicon.get_words(object).size();
    referential_sum += name_count == 0                    ? nonreferential_probability
                       : lexicon.contains({word, object}) ? 1 / name_count
                                                          : 0;
  }
  return constants.gamma * referential_sum / intention.size() +
         (1 - constants.gamma) * nonreferential_probability;
}

double enumerate_log_likelihood(Situation situation, const Lexicon& lexicon,
                                Posterior::Constants constants) {
  const unsigned intention_count = 1U << situation.objects.size();
  long double sum = 0;
  for (unsigned subset = 0; subset < intention_count; ++subset) {
    Ids intention;
    for (std::size_t index = 0; index < situation.objects.size(); ++index) {
      if ((subset >> index & 1U) != 0) intention.push_back(situation.objects[index]);
    }
    long double product = 1;
    for (const Id word : situation.words)
      product *= compute_word_probability(word, intention, lexicon, constants);
    sum += product;
  }
  return static_cast<double>(std::log(sum / intention_count));
}

constexpr VocabularySize small_vocabulary{12, 8};

Ids draw_ids(std::size_t count, std::size_t type_count, Random& random) {
  Ids ids(count);
  for (Id& id : ids) id = random.below(static_cast<Id>(type_count));
  return ids;
}

Link draw_link(Random& random) {
  return {random.below(Id{small_vocabulary.word_count}),
          random.below(Id{small_vocabulary.object_count})};
}

Lexicon draw_lexicon(Random& random) {
  Lexicon lexicon(small_vocabulary);
  for (int remaining_count = random.below(14); remaining_count > 0; --remaining_count) {
    if (const Link link = draw_link(random); !lexicon.contains(link)) lexicon.add_link(link);
  }
  return lexicon;
}

Ids make_sequential_ids(std::size_t count) {
  Ids ids(count);
  std::ranges::iota(ids, 0);
  return ids;
}

Lexicon make_one_to_one_lexicon(std::size_t link_count, VocabularySize vocabulary_size) {
  Lexicon lexicon(vocabulary_size);
  for (const Id id : make_sequential_ids(link_count)) lexicon.add_link({id, id});
  return lexicon;
}

TEST(WordPosterior, LogLikelihoodMatchesExhaustiveEnumeration) {
  Random random(1, "test");
  for (int trial = 0; trial < 2000; ++trial) {
    const double gamma = trial % 10 == 0 ? trial / 10 % 2 : random.uniform();
    const Posterior::Constants constants{7, gamma, std::pow(10, -4 * random.uniform()), 420};
    const Lexicon lexicon = draw_lexicon(random);
    const std::size_t length = trial % 49 == 0 ? max_utterance_size : random.below(9U);
    const Ids words = draw_ids(length, small_vocabulary.word_count, random);
    const Ids objects = draw_ids(random.below(9U), small_vocabulary.object_count, random);
    const double expected = enumerate_log_likelihood({words, objects}, lexicon, constants);
    ASSERT_NEAR(Posterior(constants).compute_log_likelihood({words, objects}, lexicon), expected,
                1e-11 * (1 - expected))
        << "trial " << trial;
  }
}

TEST(WordPosterior, UsesIndependentIntentionPerWordAboveExactSceneLimit) {
  Random random(2, "test");
  const Posterior::Constants constants{7, 0.3, 0.05, 40};
  for (int trial = 0; trial < 50; ++trial) {
    const Lexicon lexicon = draw_lexicon(random);
    const Ids words = draw_ids(4, small_vocabulary.word_count, random);
    const Ids objects =
        draw_ids(Posterior::max_exact_scene_size + 1, small_vocabulary.object_count, random);
    double expected = 0;
    for (const Id& word : words)
      expected += enumerate_log_likelihood({{&word, 1}, objects}, lexicon, constants);
    ASSERT_NEAR(Posterior(constants).compute_log_likelihood({words, objects}, lexicon), expected,
                1e-10);
  }
}

// Enumeration would need 2^200 terms. For one word, the approximation is exact.
TEST(WordPosterior, ExactLikelihoodDoesNotEnumerateIrrelevantObjects) {
  const Lexicon lexicon = make_one_to_one_lexicon(100, {100, max_scene_size});
  Posterior posterior({7, 0.1, 0.01, 420});
  const Ids word = {3}, scene = make_sequential_ids(max_scene_size);
  EXPECT_NEAR(posterior.compute_exact_log_likelihood({word, scene}, lexicon),
              posterior.compute_log_likelihood({word, scene}, lexicon), 1e-10);
}

TEST(WordPosterior, ExactLikelihoodIsNanAboveMaxRelevantObjects) {
  const Lexicon lexicon = make_one_to_one_lexicon(20, {20, 20});
  Posterior posterior({7, 0.1, 0.01, 420});
  const Ids ids_at_limit = make_sequential_ids(Posterior::max_relevant_objects),
            ids_above_limit = make_sequential_ids(ids_at_limit.size() + 1);
  EXPECT_TRUE(std::isfinite(
      posterior.compute_exact_log_likelihood({ids_at_limit, ids_above_limit}, lexicon)));
  EXPECT_TRUE(std::isnan(
      posterior.compute_exact_log_likelihood({ids_above_limit, ids_above_limit}, lexicon)));
  EXPECT_TRUE(
      std::isfinite(posterior.compute_log_likelihood({ids_above_limit, ids_above_limit}, lexicon)));
}

double compute_log_posterior(const Situations& situations, const Lexicon& lexicon,
                             Posterior::Constants constants) {
  Posterior posterior(constants);
  double sum = posterior.compute_log_prior(lexicon.size());
  for (std::size_t index = 0; index < situations.size(); ++index) {
    sum += posterior.compute_log_likelihood(situations[index], lexicon);
  }
  return sum;
}

// The early rejection in try_move() must never reject a move that full rescoring would accept.
TEST(WordPosterior, MoveAcceptanceMatchesFullRescoring) {
  Random random(3, "test");
  const Posterior::Constants constants{1, 0.4, 0.05, 15};
  Situations situations;
  for (int index = 0; index < 60; ++index) {
    situations.add_situation({draw_ids(3, small_vocabulary.word_count, random),
                              draw_ids(2, small_vocabulary.object_count, random)});
  }
  ScoredLexicon scored_lexicon(situations, small_vocabulary, constants);
  for (int trial = 0; trial < 1000; ++trial) {
    Move move;
    Lexicon new_lexicon = scored_lexicon.get_lexicon();
    if (const Link link = draw_link(random); !new_lexicon.contains(link) && random.chance(0.6)) {
      new_lexicon.add_link(move.added.emplace(link));
    }
    if (!scored_lexicon.get_links().empty() && random.chance(0.5)) {
      new_lexicon.remove_link(move.removed.emplace(
          scored_lexicon.get_links()[random.below(scored_lexicon.get_links().size())]));
    }
    const double gain = compute_log_posterior(situations, new_lexicon, constants) -
                        scored_lexicon.get_log_posterior();
    ASSERT_FALSE(scored_lexicon.try_move(move, gain + 1e-6));
    ASSERT_TRUE(scored_lexicon.try_move(move, gain - 1e-6));
    ASSERT_NEAR(scored_lexicon.get_log_posterior(),
                compute_log_posterior(situations, scored_lexicon.get_lexicon(), constants), 1e-7);
  }
}

// Table 3 of the supplement to Frank, Goodman and Tenenbaum (2009).
TEST(WordPosterior, ReproducesThePublishedLogLikelihoods) {
  const char* directory = std::getenv("LEXSWEEP_CORPORA");
  if (directory == nullptr)
    GTEST_SKIP() << "set LEXSWEEP_CORPORA to the directory that contains frank.csv";
  const auto read_corpus_file = [&](const char* name) {
    return read_file(Path(directory) / name, 1);
  };
  Corpus corpus = read_corpus("frank.csv", read_corpus_file("frank.csv"));
  const Gold best_lexicon =
      read_gold("best.txt", read_corpus_file("frank-best-lexicon.txt"), corpus);
  const Ids dax = corpus.words.add_names(parse_utterance("dax", false));
  const Ids scene = corpus.objects.add_names(parse_scene("bird dax", false));
  struct Row {
    Ids objects;
    double corpus_log_likelihood, dax_log_likelihood;
  };
  const Posterior::Constants constants{0, 0.1, 0.01, 420};
  for (const Row& row : {Row{{}, -14760.59, -6.02}, Row{{scene[1]}, -14754.77, -3.28},
                         Row{{scene[0]}, -14773.47, -3.98}, Row{scene, -14773.47, -2.88}}) {
    Lexicon lexicon(corpus.get_vocabulary_size());
    for (const Link link : best_lexicon.learnable_links) lexicon.add_link(link);
    for (const Id object : row.objects) lexicon.add_link({dax[0], object});
    EXPECT_NEAR(compute_log_posterior(corpus.situations, lexicon, constants),
                row.corpus_log_likelihood, 0.01);
    EXPECT_NEAR(Posterior(constants).compute_log_likelihood({dax, scene}, lexicon),
                row.dax_log_likelihood, 0.01);
  }
}

}  // namespace
}  // namespace lexsweep::word_learning
