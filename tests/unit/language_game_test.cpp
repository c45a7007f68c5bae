#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/evaluate.hpp"
#include "models/language_game/assessment.hpp"
#include "models/language_game/lexicon.hpp"
#include "models/language_game/model.hpp"
#include "models/language_game/percept_cache.hpp"
#include "support/simulate.hpp"

namespace lexsweep::language_game {
namespace {

using testing::hash_values;
using testing::simulate_job;

Settings make_game_settings() { return make_default_settings<Settings>(); }

struct Agent {
  explicit Agent(const Settings& initial_settings = make_game_settings())
      : settings(initial_settings), decay(settings.eta), lexicon(settings, decay) {
    lexicon.set_meaning_count(5);
  }

  int hear_word(Word word, const std::vector<Percept>& view) {
    links.resize(view.size());
    return lexicon.hear_word(word, view, links.data(), tie_rng);
  }
  double get_score(Word word, Meaning meaning) {
    return lexicon.get_score(lexicon.find_link(word, meaning));
  }
  void reward_link(Word word, Meaning meaning) {
    lexicon.update_score(lexicon.find_link(word, meaning), true);
  }

  Settings settings;
  Decay decay;
  Lexicon lexicon;
  std::vector<LinkId> links;
  Random tie_rng{1, "ties"};
};

TEST(Equation1, AssignsEqualHighCuesToSharedObjectsAndLowCuesToUnshared) {
  const Settings settings = make_game_settings();
  World world(settings, 1, 0);
  Scene scene;
  constexpr int scene_count = 20000;
  double shared_count_sum = 0, first_cue_sum = 0;
  for (int iteration = 0; iteration < scene_count; ++iteration) {
    world.draw_scene(scene);
    shared_count_sum += scene.shared_count;
    first_cue_sum += scene.speaker.cues[0];
    for (int index = 0; index < scene.shared_count; ++index) {
      ASSERT_GE(scene.speaker.cues[index], 0.5);
      ASSERT_EQ(scene.speaker.cues[index], scene.hearer.cues[index]);
      ASSERT_EQ(scene.speaker.objects[index].features, scene.hearer.objects[index].features);
    }
    for (int index = scene.shared_count; index < 4; ++index) {
      ASSERT_LE(std::max(scene.speaker.cues[index], scene.hearer.cues[index]), 0.1F);
    }
  }
  // The tolerances are 5 standard errors.
  EXPECT_NEAR(shared_count_sum / scene_count, 2.5, 0.04);
  EXPECT_NEAR(first_cue_sum / scene_count, 0.75, 0.0051);
}

// Returns the word produced for meaning 0. Word 1 has use count 1 with meaning 0. Word 2 has use
// count 2 with meaning 0, and 3 with meaning 1.
Word produce_word_for_meaning_0(Production production) {
  Settings settings = make_game_settings();
  settings.production = production;
  Agent agent(settings);
  agent.hear_word(1, {{0, 0}});
  agent.hear_word(2, {{0, 0}, {1, 0}});
  agent.hear_word(2, {{0, 0}, {1, 0}});
  agent.hear_word(2, {{1, 0}});
  agent.lexicon.enable_speaking();
  return agent.lexicon.produce_utterance(0).word;
}

TEST(Equation2, NormalizesByWordOrMeaningUseCountPerProductionSetting) {
  EXPECT_EQ(produce_word_for_meaning_0(Production::meaning_given_word), 1);  // P(m|w): 1/1 > 2/5
  EXPECT_EQ(produce_word_for_meaning_0(Production::word_given_meaning), 2);  // P(w|m): 1/3 < 2/3
}

TEST(Equation3, RewardsLinkAndInhibitsCompetingLinks) {
  for (const Inhibition inhibition : {Inhibition::both, Inhibition::synonyms}) {
    Settings settings = make_game_settings();
    settings.inhibition = inhibition;
    Agent agent(settings);
    for (const Word word : {1, 2}) agent.hear_word(word, {{0, 0}, {1, 0}});
    agent.reward_link(1, 1);
    agent.reward_link(2, 0);
    agent.reward_link(1, 0);
    agent.reward_link(1, 0);
    EXPECT_NEAR(agent.get_score(1, 0), 0.9 * 0.1 + 0.1, 1e-7);
    EXPECT_NEAR(agent.get_score(2, 0), 0.1 * 0.9 * 0.9, 1e-7);
    EXPECT_NEAR(agent.get_score(1, 1), inhibition == Inhibition::both ? 0.081 : 0.1, 1e-7);
    EXPECT_EQ(agent.get_score(2, 1), 0);
    agent.lexicon.update_score(agent.lexicon.find_link(1, 0), false);
    EXPECT_NEAR(agent.get_score(1, 0), 0.171, 1e-7);
  }
}

TEST(Equation3, DecayedScoreDoesNotUnderflowToZero) {
  Agent agent;
  for (const Word word : {1, 2, 3}) agent.hear_word(word, {{0, 0}});
  agent.reward_link(1, 0);
  for (int iteration = 0; iteration < 100000; ++iteration) agent.reward_link(2, 0);
  for (const Word word : {1, 3}) agent.lexicon.adopt_link(agent.lexicon.find_link(word, 0));
  EXPECT_GT(agent.get_score(1, 0), 0);
  EXPECT_LT(agent.get_score(1, 0), 1e-20);
  EXPECT_NEAR(agent.get_score(3, 0), 0.01, 1e-9);
  EXPECT_NEAR(Decay(0.999)(5000), 0.006721111959866, 1e-12);
}

TEST(Equation4, InterpolatesStrengthByScoreAndSelectsOldestLinkOnTie) {
  EXPECT_DOUBLE_EQ(compute_strength(0.2, 0.5), 0.6);
  EXPECT_DOUBLE_EQ(compute_strength(1, 0), 1);
  Agent agent;
  for (const Word word : {7, 3}) agent.hear_word(word, {{0, 0}});
  agent.lexicon.enable_speaking();
  EXPECT_EQ(agent.lexicon.produce_utterance(0).word, 7) << "a tie must select the oldest link";
  EXPECT_EQ(agent.lexicon.produce_utterance(1).word, no_index);
}

// Returns the index of the guessed object. The word's strength is 3/4 for meaning 0 and 1/4 for
// meaning 1, whose cue is higher by 0.8. Meaning 2 has no link.
int guess_topic(double omega_l, double omega_a) {
  Settings settings = make_game_settings();
  settings.omega_l = omega_l;
  settings.omega_a = omega_a;
  Agent agent(settings);
  for (const Meaning meaning : {0, 0, 0, 1}) agent.hear_word(1, {{meaning, 0}});
  return agent.hear_word(1, {{0, 0.1F}, {1, 0.9F}, {2, 1}});
}

TEST(Equation5, MaximizesWeightedSumOfStrengthAndCueOverLinkedObjects) {
  EXPECT_EQ(guess_topic(1, 0.6), 0);   // preferences: 0.81 > 0.79
  EXPECT_EQ(guess_topic(1, 0.65), 1);  // preferences: 0.815 < 0.835
  EXPECT_EQ(guess_topic(0.9, 0.6), 1);
  EXPECT_EQ(Agent().hear_word(1, {{0, 1}}), no_index);
}

TEST(Equation5, BreaksTiesUniformly) {
  Agent agent;
  const std::vector<Percept> view = {{0, 0.5F}, {1, 0.5F}, {2, 0.5F}};
  std::map<int, int> guess_counts;
  for (int iteration = 0; iteration < 3001; ++iteration) ++guess_counts[agent.hear_word(1, view)];
  for (const int object : {0, 1, 2})
    EXPECT_NEAR(guess_counts[object], 1000, 130);  // 5 standard errors
}

// Three agents and two scenes of two objects. The topic has meaning 0 in scene 1 and meaning 1 in
// scene 2; the other object has the other meaning.
//
//   Agent  Training (word, meaning)  Word for meaning 0  Word for meaning 1
//   0      (7, 0), (8, 1)            7                   8
//   1      (7, 0), (9, 1)            7                   9
//   2      (7, 1), (7, 1), (7, 0)    7                   7
//
// Scene 1: all agents produce word 7. Agents 0 and 1 select the topic for both speakers, and agent
// 2 selects meaning 1. Accuracy is 4/6 and coherence is 3/3.
// Scene 2: only agent 2 links word 7 to meaning 1, but no other agent produces it. Words 8 and 9
// are each in one lexicon only. Accuracy is 0/6 and coherence is 1/3.
TEST(Assessment, ComputesExpectedAccuracyCoherenceAndEffectiveWords) {
  Settings settings = make_game_settings();
  settings.population = 3;
  settings.context_size = settings.test_games = 2;
  const Decay decay(settings.eta);
  std::vector<Lexicon> agents(3, Lexicon(settings, decay));
  const std::vector<std::vector<std::pair<Word, Meaning>>> training_pairs = {
      {{7, 0}, {8, 1}}, {{7, 0}, {9, 1}}, {{7, 1}, {7, 1}, {7, 0}}};
  Random tie_rng(1, "ties");
  for (std::size_t agent = 0; agent < agents.size(); ++agent) {
    agents[agent].set_meaning_count(2);
    for (const auto& [word, meaning] : training_pairs[agent]) {
      const Percept object = {meaning, 0};
      LinkId link = no_link;
      agents[agent].hear_word(word, {&object, 1}, &link, tie_rng);
    }
    agents[agent].enable_speaking();
  }
  TestScenes scenes = {{0, 1}, {0, 0, 0, 1, 1, 1}, {}};
  for (int view = 0; view < 6; ++view)
    scenes.views.insert(scenes.views.end(), {{0, 0.5F}, {1, 0.5F}});

  Assessment assessment(settings, 1, agents);
  assessment.start_test(1, 10);
  assessment.add_scenes(scenes);
  EXPECT_DOUBLE_EQ(assessment.compute_accuracy(), 4.0 / 12);
  EXPECT_DOUBLE_EQ(assessment.compute_coherence(), 4.0 / 6);
  // The utterance counts of words 7, 8 and 9 are 4, 1 and 1.
  EXPECT_NEAR(assessment.compute_effective_words(), std::pow(1.5, 4.0 / 6) * std::pow(6, 2.0 / 6),
              1e-12);
}

class ProductionCacheTest : public ::testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(CanHear, ProductionCacheTest, ::testing::Bool());

TEST_P(ProductionCacheTest, CachedLinkMatchesExhaustiveSearch) {
  Random random(1, "test");
  Settings settings = make_game_settings();
  settings.production = Production::word_given_meaning;
  Agent agent(settings);
  for (int iteration = 0; iteration < 400; ++iteration)
    agent.hear_word(random.below(30), {{random.below(5), 0}});
  Lexicon& lexicon = agent.lexicon;
  lexicon.enable_speaking(GetParam());
  for (int iteration = 0; iteration < 3000; ++iteration) {
    if (GetParam() && random.chance(0.5)) {
      const Meaning first = random.below(5);
      agent.hear_word(random.below(30 + iteration / 20),
                      {{first, 0}, {random.other_than(first, 5), 0}});
      if (random.chance(0.5)) lexicon.update_score(agent.links[0], true);
      lexicon.update_bounds(agent.links);
    }
    const Meaning meaning = random.below(5);
    double total = 0, best = -1;
    std::vector<LinkId> links;
    for (LinkId link = 1; link <= lexicon.link_count(); ++link) {
      if (lexicon.get_meaning(link) == meaning) links.push_back(link);
    }
    for (const auto link : links) total += lexicon.get_use_count(link);
    const auto compute_link_strength = [&](auto link) {
      return compute_strength(lexicon.get_score(link), lexicon.get_use_count(link) / total);
    };
    for (const auto link : links) best = std::max(best, compute_link_strength(link));
    const LinkId produced_link = lexicon.produce_utterance(meaning).link;
    ASSERT_EQ(compute_link_strength(produced_link), best);
    if (random.chance(0.1)) lexicon.increment_use_count(produced_link);
    lexicon.update_score(produced_link, random.chance(0.2));
  }
}

Meaning find_nearest_by_linear_search(const Ontology& ontology, const Features& object) {
  std::pair<int, Meaning> best = {1 << 30, no_index};
  for (Meaning meaning = 0; meaning < ontology.size(); ++meaning) {
    const Features prototype = ontology.get_prototype(meaning);
    int squared_distance = 0;
    for (int feature = 0; feature < feature_count; ++feature) {
      const int difference = object[feature] - prototype[feature];
      squared_distance += difference * difference;
    }
    best = std::min(best, {squared_distance, meaning});
  }
  return best.second;
}

// Compares discriminate_objects() with a linear search on 300 scenes. Returns the final prototype
// count.
int check_categories(const Settings& settings) {
  World world(settings, 1, 0);
  Scene scene;
  Ontology ontology;
  Categories categories(settings.context_size);
  for (int iteration = 0; iteration < 300; ++iteration) {
    world.draw_scene(scene);
    const std::span<Object> objects = scene.hearer.objects;
    world.perceive_objects(objects);
    ontology.discriminate_objects(objects, categories);
    std::vector<Meaning> nearest;
    for (const Object& object : objects)
      nearest.push_back(find_nearest_by_linear_search(ontology, object.features));
    for (std::size_t index = 0; index < objects.size(); ++index) {
      const bool is_unique = std::ranges::count(nearest, nearest[index]) == 1;
      EXPECT_EQ(categories.nearest[index], nearest[index]);
      EXPECT_EQ(categories.meanings[index], is_unique ? nearest[index] : no_index);
    }
    ontology.adapt_prototypes(objects, categories, 0, objects.size(), PrototypeRule::running_mean);
  }
  return ontology.size();
}

TEST(Ontology, NearestPrototypeMatchesLinearSearch) {
  Settings settings = make_game_settings();
  int max_prototype_count = 0;
  for (const int size : {1, 3, 5, 41}) {
    for (const double noise : {0.0, 0.05, 2.0}) {
      for (const FeatureSet features : {FeatureSet::all, FeatureSet::appearance}) {
        settings.context_size = size;
        settings.feature_noise = settings.object_noise = noise;
        settings.features = features;
        max_prototype_count = std::max(max_prototype_count, check_categories(settings));
      }
    }
  }
  EXPECT_GT(max_prototype_count, 2 * PrototypeIndex::capacity);
}

const std::string multi_case_job = R"(
model: language_game
parameters: {generations: 3, games: 600, test_games: 30}
sweep:
  omega_a: [0, 1]
  setting:
    cases:
      printed: {}
      calibrated: {production: word_given_meaning, inhibition: synonyms, prototypes: running_mean,
                   correction: reward, p_fbk: 0.7}
      noisy: {speech_noise: 0.1, object_noise: 0.1, feature_noise: 0.05, context_size: 7}
      crowded: {context_size: 32, population: 4, speaker_adapts: all, prototypes: running_mean}
      plain: {features: appearance, equal_contexts: true}
)";

// A different hash means that results have changed: increment the model version when updating it.
TEST(LanguageGame, MatchesPinnedHashOnEveryInstructionSet) {
  EXPECT_EQ(make_model()->describe().version, 1);
  for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    const std::int64_t target = targets & -targets;
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_EQ(hash_values(simulate_job(make_model(), multi_case_job)), 5495193496731612111U)
        << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(LanguageGame, SharedPerceptionProducesBitIdenticalResults) {
  const auto model = make_model();
  // Add a point with a non-default value for each Work::shared parameter.
  std::vector<std::vector<Setting>> points;
  for (const Parameter& parameter : model->describe().parameters) {
    if (parameter.work != Work::shared) continue;
    Value non_default_value =
        parameter.bounds.low + 0.3 * (parameter.bounds.high - parameter.bounds.low);
    if (parameter.type == Parameter::Type::choice) non_default_value = parameter.choices.back();
    if (parameter.type == Parameter::Type::flag)
      non_default_value = !std::get<bool>(parameter.default_value);
    if (parameter.type == Parameter::Type::integer)
      non_default_value = std::get<std::int64_t>(parameter.default_value) + 1;
    ASSERT_NE(non_default_value, parameter.default_value) << parameter.name;
    // Insert the point twice, to detect state that leaks from one run into the next.
    points.insert(points.end(), 2,
                  {{"generations", std::int64_t{2}},
                   {"games", std::int64_t{500}},
                   {parameter.name, non_default_value}});
  }
  ASSERT_GE(points.size(), 8);
  const Seeds seed({{1, 2}});
  const Evaluation shared_results = evaluate(model, points, seed);
  for (std::size_t point = 0; point < points.size(); ++point) {
    const Evaluation isolated_results = evaluate(model, {points[point]}, seed);
    ASSERT_EQ(isolated_results.status.front(), Status::done);
    for (std::size_t measure = 0; measure < isolated_results.values.size(); ++measure) {
      EXPECT_TRUE(are_values_equal(isolated_results.get_values(measure, 0),
                                   shared_results.get_values(measure, point)))
          << isolated_results.study->arrays[measure].name << " with " << points[point].back().name;
    }
  }
}

TEST(LanguageGame, SharedPerceptionIsBitIdenticalAboveCacheLimit) {
  const std::string job_prefix = "model: language_game\nparameters: {generations: 60, ";
  Settings settings = make_game_settings();
  settings.generations = 60;
  ASSERT_FALSE(PerceptCache::can_retain_chunks(settings, 60));
  const auto shared_results =
      simulate_job(make_model(), job_prefix + "}\nsweep: {p_fbk: [0.2, 0.6]}");
  for (const auto& [name, isolated_results] :
       simulate_job(make_model(), job_prefix + "p_fbk: 0.6}")) {
    EXPECT_TRUE(std::ranges::equal(isolated_results, std::span(shared_results.at(name)).last(60)))
        << name;
  }
}

TEST(LanguageGame, RecordingSubsetOfMeasuresOrStepsPreservesValues) {
  const std::string job =
      "model: language_game\nparameters: {generations: 4, games: 500, omega_a: 0, "
      "speech_noise: 0.1, object_noise: 0.1}\n";
  const auto full_results = simulate_job(make_model(), job);
  const auto subset_results =
      simulate_job(make_model(), job + "measures: [accuracy]\nrecord: {generation: last}");
  EXPECT_EQ(subset_results.at("accuracy"), std::vector{full_results.at("accuracy").back()});
  EXPECT_EQ(simulate_job(make_model(), job + "measures: [success]").at("success"),
            full_results.at("success"));
}

TEST(LanguageGame, SupportsPopulationOf4000Agents) {
  const auto values = simulate_job(make_model(),
                                   "model: language_game\nparameters: {population: 4000, "
                                   "generations: 2, games: 60000, test_games: 2}");
  EXPECT_GT(values.at("lexicon_size").back(), 10);
}

}  // namespace
}  // namespace lexsweep::language_game
