#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <format>
#include <numeric>

#include "learners/list.hpp"
#include "learners/scores.hpp"
#include "models/word_learning/model.hpp"
#include "study/point_reader.hpp"
#include "support/simulate.hpp"

namespace lexsweep::word_learning {
namespace {

using ::testing::DoubleEq;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using testing::Values;

// Maps "word-object" to the link's strength. The key ends in "*" if the link is in the lexicon.
using Strengths = std::map<std::string, double>;

Strengths train_learner(const std::vector<Setting>& overrides, const std::string& blocks,
                        std::uint64_t seed = 1) {
  const Corpus corpus = read_corpus("lesson.txt", blocks);
  const std::vector<Parameter> parameters = get_all_parameters();
  const Space space = {{}, {}, overrides};
  PointReader reader(space, parameters);
  const Point point = reader.read_point({});
  const Settings settings(point);
  const auto learner = LearnerFactory(
      point, settings.learner)({settings, corpus.get_vocabulary_size(), seed, settings.threshold});
  for (std::size_t index = 0; index < corpus.situations.size(); ++index) {
    learner->learn_situation(corpus.situations[index]);
  }
  Strengths strengths;
  for (const RankedLink& ranked_link : learner->get_links(LinkSet::all)) {
    strengths[std::format("{}-{}{}", corpus.words.get_name(ranked_link.link.word),
                          corpus.objects.get_name(ranked_link.link.object),
                          ranked_link.in_lexicon ? "*" : "")] = ranked_link.strength;
  }
  return strengths;
}

std::string repeat_blocks(int count, const std::string& blocks) {
  return count == 0 ? "" : blocks + repeat_blocks(count - 1, blocks);
}

Values simulate_tabletop(const std::string& parameters, const std::string& job_suffix) {
  const std::string job = std::format(
      "model: word_learning\nparameters: {{corpus: corpora/tabletop.csv, gold: "
      "corpora/tabletop-gold.txt, repetitions: 3, {}}}\n{}\n",
      parameters, job_suffix);
  return testing::simulate_job(make_model(), job, LEXSWEEP_SOURCE "/jobs/test.yaml");
}

double compute_mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

TEST(WordLearners, BaselinesCountTokens) {
  // C(a,x) = 3, C(a,y) = 1, C(b,x) = 1, C(a) = 3, C(b) = 1, C(x) = 2, C(y) = 1.
  const auto train_baseline = [](const char* learner) {
    return train_learner({{"learner", learner}, {"threshold", 0.5}}, "a a b\nX\na\nX Y\n");
  };
  EXPECT_EQ(train_baseline("frequency"),
            (Strengths{{"a-x*", 1}, {"a-y", 1. / 3}, {"b-x", 1. / 3}}));
  EXPECT_EQ(train_baseline("object_given_word"),
            (Strengths{{"a-x*", 1}, {"a-y", 1. / 3}, {"b-x*", 1}}));
  EXPECT_EQ(train_baseline("word_given_object"),
            (Strengths{{"a-x*", 1}, {"a-y*", 2. / 3}, {"b-x", 1. / 3}}));
}

TEST(WordLearners, PursuitAppliesRewardAndPenaltyUpdates) {
  const Strengths links =
      train_learner({{"learner", "pursuit"}}, "a\nX\na\nX Y\nb\nX Y\na\nZ\n", 1U);
  const double rewarded_then_penalized = (0.02 + 0.02 * 0.98) * 0.98;
  const double total = rewarded_then_penalized + 0.02 + 0.003;
  EXPECT_EQ(links.size(), 3);
  EXPECT_DOUBLE_EQ(links.at("a-x"), (rewarded_then_penalized + 0.001) / total);
  EXPECT_DOUBLE_EQ(links.at("a-z"), 0.021 / total);
  EXPECT_DOUBLE_EQ(links.at("b-y*"), 0.021 / 0.023);
}

TEST(WordLearners, PursuitInitializesNewWordFromUpdatedAssociations) {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    EXPECT_TRUE(
        train_learner({{"learner", "pursuit"}}, "a\nX\nb\nY\na\nZ\nc\nX Y\n", seed).at("c-x*") > 0);
  }
}

TEST(WordLearners, IncrementalEvidenceIsTheLogBayesFactor) {
  const std::vector<Setting> settings = {{"unheard_words", std::int64_t{99}}};
  const double linked = 0.01 / (99 + 0.01), unlinked = 1.0 / 100;
  const double factor = (linked + (0.1 + 0.9 * linked)) / 2 / unlinked;
  EXPECT_NEAR(train_learner(settings, "a\nX\n", 1U).at("a-x"), std::log(factor), 1e-12);
  EXPECT_NEAR(train_learner(settings, repeat_blocks(5, "a\nX\n"), 1U).at("a-x*"),
              5 * std::log(factor), 1e-12);
}

TEST(WordLearners, IncrementalExcludesLinkWhileTwoObjectsHaveEqualEvidence) {
  const std::string ambiguous = repeat_blocks(10, "a\nX Y\n");
  EXPECT_TRUE(train_learner({}, ambiguous, 1U).contains("a-x"));
  EXPECT_TRUE(train_learner({}, ambiguous + "a\nY\n", 1U).contains("a-y*"));
}

TEST(WordLearners, IncrementalPrefersUnlinkedObject) {
  const std::string corpus_text = repeat_blocks(5, "a\nX\n") + repeat_blocks(8, "b\nX Y\n");
  EXPECT_TRUE(train_learner({}, corpus_text, 1U).contains("b-y*"));
}

TEST(WordLearners, IncrementalRemovesLinkWhenObjectOccursWithoutWord) {
  std::string corpus_text = repeat_blocks(3, "a\nX\n");
  EXPECT_TRUE(train_learner({}, corpus_text, 1U).contains("a-x*"));
  for (int word = 0; word < 60; ++word) corpus_text += std::format("b{0} c{0} d{0}\nX\n", word);
  EXPECT_TRUE(train_learner({}, corpus_text, 1U).contains("a-x"));
}

TEST(WordLearners, CountsExcludeSpuriousLinkOfFrequentWord) {
  const std::string corpus_text =
      "the\nA\nthe\nB\nthe\nC\nthe\nD\nthe\nE\n" + repeat_blocks(4, "the\nX\n");
  std::vector<Setting> settings;
  EXPECT_FALSE(train_learner(settings, corpus_text, 1U).contains("the-x*"));
  settings.push_back({"counts", "none"});
  EXPECT_TRUE(train_learner(settings, corpus_text, 1U).contains("the-x*"));
}

TEST(WordLearners, BestFScoreThresholdDoesNotSplitTiedLinks) {
  const Gold gold{{{0, 0}, {1, 1}}, 2};
  EXPECT_DOUBLE_EQ(
      compute_best_f_score(
          std::vector<RankedLink>{{{1, 1}, 2}, {{2, 2}, 2}, {{0, 0}, 3}, {{3, 3}, 1}}, gold),
      0.8);
}

// The tabletop corpus has 14 words and 3 objects.
TEST(WordLearning, MemorySizeIncludesWordAndObjectCounts) {
  const Values values = simulate_tabletop(
      "links_per_word: 2", "seeds: 1\nsweep: {counts: [none, words, words_and_objects]}");
  EXPECT_THAT(values.at("memory_size"), ElementsAre(28, 28 + 14, 28 + 14 + 3));
}

TEST(WordLearning, IncrementalReachesFScoreOfOneOnNoiselessTabletopCorpus) {
  EXPECT_THAT(simulate_tabletop("", "seeds: 20").at("f_score"), Each(DoubleEq(1)));
}

TEST(WordLearning, CurveValueEqualsFScoreOfCorpusPrefix) {
  const std::string job_suffix = "seeds: 1\nsweep: {learner: [incremental, frequency, pursuit]}";
  const Values full_values =
      simulate_tabletop("speech_noise: 0.2", job_suffix + "\nrecord: {situation: [33, last]}");
  const Values prefix_values = testing::simulate_job(
      make_model(),
      "model: word_learning\nparameters: {corpus: corpora/tabletop.csv, gold: "
      "corpora/tabletop-gold.txt, speech_noise: 0.2}\n" +
          job_suffix,
      LEXSWEEP_SOURCE "/jobs/test.yaml");
  for (std::size_t learner = 0; learner < 3; ++learner) {
    EXPECT_EQ(full_values.at("f_score_curve")[2 * learner], prefix_values.at("f_score")[learner]);
    EXPECT_EQ(full_values.at("f_score_curve")[2 * learner + 1], full_values.at("f_score")[learner]);
  }
}

TEST(WordLearning, CurvePointsLimitsScoredStepCount) {
  const auto count_scored_steps = [](const std::string& parameters) {
    const Values values = simulate_tabletop(parameters, "seeds: 1");
    EXPECT_EQ(values.at("f_score_curve").back(), values.at("f_score").front());
    return std::ranges::count_if(values.at("f_score_curve"),
                                 [](double f_score) { return f_score >= 0; });
  };
  EXPECT_EQ(count_scored_steps("curve_points: 99"), 99);
  EXPECT_EQ(count_scored_steps("curve_points: 10"), 10);
  EXPECT_EQ(count_scored_steps("curve_points: 1"), 1);
  EXPECT_EQ(count_scored_steps("learner: batch"), 1);
}

// A different hash means that results have changed: increment the model version when updating it.
TEST(WordLearning, OutputMatchesPinnedHash) {
  const Values values = simulate_tabletop(
      "speech_noise: 0.1, object_noise: 0.1, shuffle: true, vocabulary_size: 200",
      "seeds: 3\nsweep: {learner: [incremental, batch, frequency, object_given_word, "
      "word_given_object, pursuit]}");
  EXPECT_EQ(make_model()->describe().version, 1);
  EXPECT_EQ(testing::hash_values(values), 6488531096219938307U);
}

class RollinsCorpusTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (corpus_directory_ == nullptr)
      GTEST_SKIP() << "set LEXSWEEP_CORPORA to the directory that contains frank.csv";
  }
  Values simulate_with_corpus(const std::string& parameters,
                              const std::string& job_suffix = "seeds: 10") const {
    return testing::simulate_job(
        make_model(),
        std::format("model: word_learning\nparameters: {{{}}}\n{}\n", parameters, job_suffix),
        Path(corpus_directory_) / "test.yaml");
  }

  const std::string frank_parameters_ = "corpus: frank.csv, gold: frank-gold.txt, ";

 private:
  const char* corpus_directory_ = std::getenv("LEXSWEEP_CORPORA");
};

TEST_F(RollinsCorpusTest, BaselinesMatchReferenceBestFScores) {
  const Values values = simulate_with_corpus(
      frank_parameters_,
      "seeds: 1\nsweep: {learner: [frequency, object_given_word, word_given_object]}");
  EXPECT_THAT(
      values.at("best_f_score"),
      ElementsAre(DoubleNear(0.098, 5e-4), DoubleNear(0.108, 5e-4), DoubleNear(0.098, 5e-4)));
}

TEST_F(RollinsCorpusTest, PursuitReachesFScoreOfPublicImplementations) {
  EXPECT_GE(
      compute_mean(simulate_with_corpus(frank_parameters_ + "learner: pursuit").at("f_score")),
      0.36);
}

TEST_F(RollinsCorpusTest, BatchReachesPublishedLogPosterior) {
  const Values values =
      simulate_with_corpus(frank_parameters_ + "learner: batch, vocabulary_size: 420");
  EXPECT_GE(std::ranges::count_if(values.at("log_posterior"),
                                  [](double log_posterior) { return log_posterior >= -14928.59; }),
            9);
}

TEST_F(RollinsCorpusTest, IncrementalReachesTargetFScoreOnBothCodings) {
  EXPECT_GE(compute_mean(simulate_with_corpus(frank_parameters_).at("f_score")), 0.45);
  EXPECT_GE(compute_mean(
                simulate_with_corpus("corpus: stevens.txt, gold: stevens-gold.txt").at("f_score")),
            0.45);
}

}  // namespace
}  // namespace lexsweep::word_learning
