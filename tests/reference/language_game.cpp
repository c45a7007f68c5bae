// The reference implementation of the language game. It is the readable specification of the rules,
// the oracle of tests/e2e/test_reference.py and the benchmark baseline, so its performance must not
// change.
//   g++ -O3 -march=native -std=c++23 language_game.cpp -o yardstick
//   ./yardstick seeds=10 omega_a=0.5 production=word_given_meaning
// Prints CSV with one row per seed and generation. Arguments are not validated.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <map>
#include <numeric>
#include <print>
#include <random>
#include <set>
#include <string>
#include <vector>

namespace {

std::map<std::string, std::string> options = {{"seeds", "1"},
                                              {"first_seed", "1"},
                                              {"population", "10"},
                                              {"generations", "15"},
                                              {"games", "10000"},
                                              {"test_games", "200"},
                                              {"context_size", "4"},
                                              {"equal_contexts", "false"},
                                              {"features", "all"},
                                              {"omega_a", "1"},
                                              {"omega_l", "1"},
                                              {"p_fbk", "1"},
                                              {"eta", "0.9"},
                                              {"beta_s", "0.5"},
                                              {"beta_u", "0.1"},
                                              {"speech_noise", "0"},
                                              {"object_noise", "0"},
                                              {"feature_noise", "0"},
                                              {"production", "meaning_given_word"},
                                              {"inhibition", "both"},
                                              {"prototypes", "fixed"},
                                              {"correction", "adopt"},
                                              {"speaker_adapts", "topic"},
                                              {"turnover", "0.5"},
                                              {"turnover_every", "1"},
                                              {"p_adult_speaker", "1"},
                                              {"p_adult_hearer", "0"},
                                              {"network", "complete"},
                                              {"degree", "4"},
                                              {"rewiring", "0.1"},
                                              {"omega_p", "1"},
                                              {"p_joint_attention", "0"},
                                              {"test_cues", "true"}};

double get_real_option(const char* name) { return std::stod(options.at(name)); }
int get_integer_option(const char* name) { return std::stoi(options.at(name)); }
bool has_option_value(const char* name, const char* value) { return options.at(name) == value; }

struct Parameters {
  int population = get_integer_option("population"),
      generations = get_integer_option("generations");
  int games = get_integer_option("games"), test_games = get_integer_option("test_games"),
      context_size = get_integer_option("context_size");
  bool equal_contexts = has_option_value("equal_contexts", "true"),
       has_location = has_option_value("features", "all");
  double omega_a = get_real_option("omega_a"), omega_l = get_real_option("omega_l"),
         p_fbk = get_real_option("p_fbk");
  double eta = get_real_option("eta"), beta_s = get_real_option("beta_s"),
         beta_u = get_real_option("beta_u");
  double speech_noise = get_real_option("speech_noise"),
         object_noise = get_real_option("object_noise");
  double feature_noise = get_real_option("feature_noise");
  bool word_given_meaning = has_option_value("production", "word_given_meaning");
  bool inhibit_homonyms = has_option_value("inhibition", "both");
  bool uses_running_mean = has_option_value("prototypes", "running_mean");
  bool reward_correction = has_option_value("correction", "reward");
  bool speaker_adapts_all = has_option_value("speaker_adapts", "all");
  int learner_count = std::ceil(get_real_option("turnover") * population - 0.5);
  int turnover_every = get_integer_option("turnover_every"), degree = get_integer_option("degree");
  double p_adult_speaker = get_real_option("p_adult_speaker"),
         p_adult_hearer = get_real_option("p_adult_hearer");
  double rewiring = get_real_option("rewiring"), omega_p = get_real_option("omega_p");
  double p_joint_attention = get_real_option("p_joint_attention");
  bool test_cues = has_option_value("test_cues", "true");
};

constexpr int none = -1;
constexpr double initial_score = 0.01;
using Features = std::array<float, 6>;

std::mt19937_64 engine;  // NOLINT(bugprone-random-generator-seed): seeded in main
double draw_uniform_real() { return static_cast<double>(engine() >> 11) * 0x1p-53; }
int draw_index(int count) { return static_cast<int>(draw_uniform_real() * count); }
bool draw_bernoulli(double probability) {
  return probability > 0 && draw_uniform_real() < probability;
}
bool draw_bernoulli_unless_certain(double probability) {
  return probability >= 1 || draw_bernoulli(probability);
}

Features draw_object(const Parameters& params) {
  static constexpr float colours[12][3] = {
      {0, 0, 0},       {0, 0, 255}, {0, 255, 255}, {0, 255, 0},  {255, 0, 255},   {255, 200, 0},
      {255, 175, 175}, {255, 0, 0}, {255, 255, 0}, {64, 64, 64}, {128, 128, 128}, {192, 192, 192}};
  static constexpr float shapes[10] = {0,       0,       1 / 9.f, 0.5f, 0.571f,
                                       2 / 3.f, 7 / 9.f, 8 / 9.f, 1,    1};
  const float* colour = colours[draw_index(12)];
  Features features{
      colour[0] / 255, colour[1] / 255, colour[2] / 255, shapes[draw_index(10)], 0, 0};
  if (params.has_location) features[4] = draw_uniform_real(), features[5] = draw_uniform_real();
  return features;
}

struct View {
  std::vector<Features> objects;
  std::vector<double> cues;
};

// The first `shared_count` objects of the two views are identical.
struct Scene {
  View speaker, hearer;
  int shared_count, topic;
  bool is_topic_shared() const { return topic < shared_count; }
};

Scene draw_scene(const Parameters& params) {
  Scene scene;
  scene.shared_count =
      params.equal_contexts ? params.context_size : 1 + draw_index(params.context_size);
  for (int index = 0; index < params.context_size; ++index) {
    const bool is_shared = index < scene.shared_count;
    scene.speaker.objects.push_back(draw_object(params));
    scene.speaker.cues.push_back(is_shared
                                     ? params.beta_s + (1 - params.beta_s) * draw_uniform_real()
                                     : params.beta_u * draw_uniform_real());
    scene.hearer.objects.push_back(is_shared ? scene.speaker.objects[index] : draw_object(params));
    scene.hearer.cues.push_back(is_shared ? scene.speaker.cues[index]
                                          : params.beta_u * draw_uniform_real());
  }
  double remaining_weight = draw_uniform_real() * std::accumulate(scene.speaker.cues.begin(),
                                                                  scene.speaker.cues.end(), 0.0);
  for (scene.topic = 0; scene.topic < params.context_size - 1 &&
                        (remaining_weight -= scene.speaker.cues[scene.topic]) >= 0;)
    ++scene.topic;
  return scene;
}

std::vector<Features> perceive_view(const View& view, const Parameters& params) {
  auto perceived_objects = view.objects;
  for (auto& object : perceived_objects) {
    if (draw_bernoulli(params.object_noise)) {
      const Features replacement = draw_object(params);
      std::copy_n(replacement.begin(), 4, object.begin());
    }
    if (params.feature_noise == 0) continue;
    std::normal_distribution<float> noise(0, params.feature_noise);
    for (int feature = 0; feature < (params.has_location ? 6 : 4); ++feature)
      object[feature] = std::clamp(object[feature] + noise(engine), 0.f, 1.f);
  }
  return perceived_objects;
}

int apply_speech_noise(int word, int invented_word_count, const Parameters& params) {
  if (invented_word_count < 2 || !draw_bernoulli(params.speech_noise)) return word;
  return (word + 1 + draw_index(invented_word_count - 1)) % invented_word_count;
}

struct Ontology {
  std::vector<Features> prototypes;
  std::vector<int> example_counts;

  int find_nearest_prototype(const Features& object) const {
    int best = none;
    float min_distance = INFINITY;
    for (int category = 0; category < std::ssize(prototypes); ++category) {
      float squared_distance = 0;
      for (int feature = 0; feature < 6; ++feature)
        squared_distance += (object[feature] - prototypes[category][feature]) *
                            (object[feature] - prototypes[category][feature]);
      if (squared_distance < min_distance) min_distance = squared_distance, best = category;
    }
    return best;
  }

  // Returns each object's nearest prototype, or `none` if another object has the same one.
  std::vector<int> discriminate_objects(const std::vector<Features>& objects) const {
    std::vector<int> categories;
    // NOLINTNEXTLINE(performance-inefficient-vector-operation): the benchmark baseline is fixed
    for (const auto& object : objects) categories.push_back(find_nearest_prototype(object));
    auto result = categories;
    for (int& meaning : result)
      if (std::ranges::count(categories, meaning) > 1) meaning = none;
    return result;
  }

  void adapt_prototype(const Features& object, int meaning, const Parameters& params) {
    if (meaning == none) {
      if (std::ranges::find(prototypes, object) != prototypes.end()) return;
      prototypes.push_back(object);
      example_counts.push_back(1);
    } else if (params.uses_running_mean) {
      ++example_counts[meaning];
      for (int feature = 0; feature < 6; ++feature)
        prototypes[meaning][feature] +=
            (object[feature] - prototypes[meaning][feature]) / example_counts[meaning];
    }
  }
};

struct Lexicon {
  struct Association {
    int word, meaning;
    double use_count = 0, score = 0;
  };
  struct Index {
    std::vector<int> associations;
    double use_count = 0;
  };
  std::vector<Association> associations;
  std::vector<Index> by_word, by_meaning;

  static Index& get_entry(std::vector<Index>& index, int key) {
    if (key >= std::ssize(index)) index.resize(key + 1);
    return index[key];
  }

  int find_association(int word, int meaning) {
    for (int id : get_entry(by_meaning, meaning).associations)
      if (associations[id].word == word) return id;
    return none;
  }

  Association& find_or_add_association(int word, int meaning) {
    if (const int id = find_association(word, meaning); id != none) return associations[id];
    get_entry(by_word, word).associations.push_back(std::ssize(associations));
    get_entry(by_meaning, meaning).associations.push_back(std::ssize(associations));
    return associations.emplace_back(Association{word, meaning});
  }

  static double compute_strength(const Association& association, double total_use_count,
                                 const Parameters& params) {
    return association.score +
           (1 - association.score) * params.omega_p *
               (total_use_count > 0 ? association.use_count / total_use_count : 0);
  }

  int produce_word(int meaning, const Parameters& params) {
    int best_word = none;
    double max_strength = -1;
    for (int id : get_entry(by_meaning, meaning).associations) {
      const auto& association = associations[id];
      const double link_strength =
          compute_strength(association,
                           params.word_given_meaning ? by_meaning[meaning].use_count
                                                     : by_word[association.word].use_count,
                           params);
      if (link_strength > max_strength) max_strength = link_strength, best_word = association.word;
    }
    return best_word;
  }

  int interpret_word(int word, const std::vector<int>& meanings, const View& view,
                     const Parameters& params) {
    int best_object = none, tie_count = 0;
    double max_rho = -1;
    for (int object = 0; object < params.context_size; ++object) {
      const int id = meanings[object] == none ? none : find_association(word, meanings[object]);
      if (id == none) continue;
      const double rho =
          params.omega_l * compute_strength(associations[id], by_word[word].use_count, params) +
          params.omega_a * view.cues[object];
      if (rho > max_rho)
        max_rho = rho, best_object = object, tie_count = 1;
      else if (rho == max_rho && draw_index(++tie_count) == 0)
        best_object = object;
    }
    return best_object;
  }

  void count_use(int word, int meaning) {
    ++find_or_add_association(word, meaning).use_count;
    ++by_word[word].use_count;
    ++by_meaning[meaning].use_count;
  }

  void adopt_association(int word, int meaning) {
    if (auto& association = find_or_add_association(word, meaning); association.score == 0)
      association.score = initial_score;
  }

  void reward_association(int word, int meaning, const Parameters& params) {
    auto& association = find_or_add_association(word, meaning);
    association.score = params.eta * association.score + (1 - params.eta);
    for (int id : by_meaning[meaning].associations)
      if (associations[id].word != word) associations[id].score *= params.eta;
    if (!params.inhibit_homonyms) return;
    for (int id : by_word[word].associations)
      if (associations[id].meaning != meaning) associations[id].score *= params.eta;
  }

  void penalize_association(int word, int meaning, const Parameters& params) {
    find_or_add_association(word, meaning).score *= params.eta;
  }
};

struct Agent {
  Ontology ontology;
  Lexicon lexicon;
  int node = 0;  // index in the Network
};

// Adjacency sets, indexed by node.
using Network = std::vector<std::set<int>>;

Network make_network(const Parameters& params) {
  const int node_count = params.population, half_degree = params.degree / 2;
  Network network(node_count);
  const auto add_edge = [&](int first, int second) {
    network[first].insert(second), network[second].insert(first);
  };
  if (has_option_value("network", "small_world")) {  // Watts-Strogatz model
    for (int step = 1; step <= half_degree; ++step)
      for (int source = 0; source < node_count; ++source)
        add_edge(source, (source + step) % node_count);
    for (int step = 1; step <= half_degree; ++step)
      for (int source = 0; source < node_count; ++source) {
        if (!draw_bernoulli(params.rewiring) || std::ssize(network[source]) == node_count - 1)
          continue;
        int target = source;
        while (target == source || network[source].contains(target))
          target = draw_index(node_count);
        network[source].erase((source + step) % node_count),
            network[(source + step) % node_count].erase(source);
        add_edge(source, target);
      }
    return network;
  }
  const int initial_node_count =
      has_option_value("network", "scale_free") ? half_degree + 1 : node_count;
  std::vector<int> edge_endpoints;
  for (int source = 0; source < initial_node_count; ++source)
    for (int target = 0; target < source; ++target)
      add_edge(source, target), edge_endpoints.insert(edge_endpoints.end(), {source, target});
  for (int source = initial_node_count; source < node_count; ++source) {  // Barabasi-Albert model
    while (std::ssize(network[source]) < half_degree)
      add_edge(source, edge_endpoints[draw_index(std::ssize(edge_endpoints))]);
    for (int target : network[source])
      edge_endpoints.insert(edge_endpoints.end(), {source, target});
  }
  return network;
}

// Draws speakers and hearers. Agents are ordered from oldest to youngest, so adults precede
// learners.
struct Pairing {
  int adult_count;
  std::vector<std::vector<int>> adult_neighbours, learner_neighbours;

  Pairing(const std::vector<Agent>& agents, const Network& network, const Parameters& params)
      : adult_count(params.population - params.learner_count),
        adult_neighbours(params.population),
        learner_neighbours(params.population) {
    for (int agent = 0; agent < params.population; ++agent)
      for (int other_agent = 0; other_agent < params.population; ++other_agent)
        if (network[agents[agent].node].contains(agents[other_agent].node))
          (other_agent < adult_count ? adult_neighbours : learner_neighbours)[agent].push_back(
              other_agent);
  }

  int draw_speaker(const Parameters& params) const {
    const bool is_adult =
        params.learner_count == 0 ||
        (adult_count > 0 && draw_bernoulli_unless_certain(params.p_adult_speaker));
    return is_adult ? draw_index(adult_count) : adult_count + draw_index(params.learner_count);
  }

  int draw_hearer(int speaker, const Parameters& params) const {
    const auto &adults = adult_neighbours[speaker], &learners = learner_neighbours[speaker];
    const auto& group = learners.empty() || (!adults.empty() &&
                                             draw_bernoulli_unless_certain(params.p_adult_hearer))
                            ? adults
                            : learners;
    return group[draw_index(std::ssize(group))];
  }
};

enum class Outcome { no_meaning, failure, success };

Outcome play_game(Agent& speaker, Agent& hearer, int& invented_word_count,
                  const Parameters& params) {
  const Scene scene = draw_scene(params);

  const auto speaker_objects = perceive_view(scene.speaker, params);
  const auto speaker_meanings = speaker.ontology.discriminate_objects(speaker_objects);
  for (int object = 0; object < params.context_size; ++object)
    if (object == scene.topic || params.speaker_adapts_all)
      speaker.ontology.adapt_prototype(speaker_objects[object], speaker_meanings[object], params);
  const int meaning = speaker_meanings[scene.topic];
  if (meaning == none) return Outcome::no_meaning;
  int word = speaker.lexicon.produce_word(meaning, params);
  if (word == none) speaker.lexicon.adopt_association(word = invented_word_count++, meaning);
  speaker.lexicon.count_use(word, meaning);

  const int heard_word = apply_speech_noise(word, invented_word_count, params);
  const auto hearer_objects = perceive_view(scene.hearer, params);
  auto meanings = hearer.ontology.discriminate_objects(hearer_objects);
  for (int object = 0; object < params.context_size; ++object)
    hearer.ontology.adapt_prototype(hearer_objects[object], meanings[object], params);
  if (draw_bernoulli(params.p_joint_attention) && scene.is_topic_shared())
    for (int object = 0; object < params.context_size; ++object)
      if (object != scene.topic) meanings[object] = none;
  const int guess = hearer.lexicon.interpret_word(heard_word, meanings, scene.hearer, params);
  for (int hearer_meaning : meanings)
    if (hearer_meaning != none) hearer.lexicon.count_use(heard_word, hearer_meaning);

  const bool is_success = scene.is_topic_shared() && guess == scene.topic;
  if (!draw_bernoulli(params.p_fbk)) return is_success ? Outcome::success : Outcome::failure;
  if (is_success) {
    speaker.lexicon.reward_association(word, meaning, params);
    hearer.lexicon.reward_association(heard_word, meanings[guess], params);
    return Outcome::success;
  }
  speaker.lexicon.penalize_association(word, meaning, params);
  if (!scene.is_topic_shared()) return Outcome::failure;
  if (guess != none) hearer.lexicon.penalize_association(heard_word, meanings[guess], params);
  if (const int topic_meaning = meanings[scene.topic]; topic_meaning != none)
    params.reward_correction ? hearer.lexicon.reward_association(heard_word, topic_meaning, params)
                             : hearer.lexicon.adopt_association(heard_word, topic_meaning);
  return Outcome::failure;
}

struct TestResult {
  double accuracy = 0, coherence = 0, effective_words = 0, cue_accuracy = 0;
};

TestResult run_test(std::vector<Agent>& agents, int invented_word_count, Parameters params) {
  if (!params.test_cues) params.omega_a = 0;
  TestResult result;
  std::map<int, double> utterance_counts;
  const double agent_count = params.population;
  for (int game = 0; game < params.test_games; ++game) {
    const Scene scene = draw_scene(params);
    std::vector<int> words;
    std::vector<std::vector<int>> meanings;
    for (auto& agent : agents) {
      const int meaning =
          agent.ontology.discriminate_objects(perceive_view(scene.speaker, params))[scene.topic];
      words.push_back(meaning == none ? none : agent.lexicon.produce_word(meaning, params));
      meanings.push_back(agent.ontology.discriminate_objects(perceive_view(scene.hearer, params)));
    }
    long max_speaker_count = 0, correct_guess_count = 0;
    for (int speaker = 0; speaker < params.population; ++speaker) {
      if (words[speaker] == none) continue;
      ++utterance_counts[words[speaker]];
      max_speaker_count = std::max(max_speaker_count, std::ranges::count(words, words[speaker]));
      for (int hearer = 0; hearer < params.population && scene.is_topic_shared(); ++hearer)
        if (hearer != speaker)
          correct_guess_count +=
              agents[hearer].lexicon.interpret_word(
                  apply_speech_noise(words[speaker], invented_word_count, params), meanings[hearer],
                  scene.hearer, params) == scene.topic;
    }
    const auto strongest_cue =
        std::ranges::max_element(scene.hearer.cues) - scene.hearer.cues.begin();
    if (scene.is_topic_shared() && strongest_cue == scene.topic)
      result.cue_accuracy += 1.0 / params.test_games;
    result.coherence += max_speaker_count / agent_count / params.test_games;
    result.accuracy += correct_guess_count / (agent_count * (agent_count - 1)) / params.test_games;
  }
  double total = 0, entropy = 0;
  for (const auto& [word, count] : utterance_counts) total += count;
  for (const auto& [word, count] : utterance_counts)
    entropy -= count / total * std::log(count / total);
  result.effective_words = total > 0 ? std::exp(entropy) : 0;
  return result;
}

void simulate_run(int seed, const Parameters& params) {
  engine.seed(seed);
  const Network network = make_network(params);
  std::vector<Agent> agents(params.population);
  for (int index = 0; index < params.population; ++index) {
    agents[index].node = index;
    if (!has_option_value("network", "complete"))
      std::swap(agents[index].node, agents[draw_index(index + 1)].node);
  }
  int invented_word_count = 0;
  for (int generation = 1; generation <= params.generations; ++generation) {
    double success_count = 0, discrimination_count = 0, category_count = 0, word_count = 0;
    const Pairing pairing(agents, network, params);
    for (int game = 0; game < params.games; ++game) {
      const int speaker = pairing.draw_speaker(params),
                hearer = pairing.draw_hearer(speaker, params);
      const Outcome outcome =
          play_game(agents[speaker], agents[hearer], invented_word_count, params);
      success_count += outcome == Outcome::success;
      discrimination_count += outcome != Outcome::no_meaning;
    }
    const TestResult test_result = run_test(agents, invented_word_count, params);
    for (const auto& agent : agents) {
      category_count += std::ssize(agent.ontology.prototypes);
      for (const auto& word : agent.lexicon.by_word) word_count += !word.associations.empty();
    }
    std::println("{},{},{:.5f},{:.5f},{:.5f},{:.3f},{:.2f},{:.5f},{:.5f},{:.2f}", seed, generation,
                 test_result.accuracy, test_result.coherence, success_count / params.games,
                 test_result.effective_words, category_count / params.population,
                 test_result.cue_accuracy, discrimination_count / params.games,
                 word_count / params.population);
    if (generation % params.turnover_every != 0) continue;
    for (int index = 0; index < params.learner_count; ++index)
      agents[index] = {{}, {}, agents[index].node};
    std::ranges::rotate(agents, agents.begin() + params.learner_count);
  }
}

}  // namespace

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) {
    const std::string argument = argv[index];
    const auto separator_index = argument.find('=');
    options.at(argument.substr(0, separator_index)) = argument.substr(separator_index + 1);
  }
  const Parameters params;
  std::puts(
      "seed,generation,accuracy,coherence,success,effective_words,ontology_size,"
      "cue_accuracy,discrimination,lexicon_size");
  for (int index = 0; index < get_integer_option("seeds"); ++index)
    simulate_run(get_integer_option("first_seed") + index, params);
}
