#pragma once

#include "lexsweep/parameters.hpp"

namespace lexsweep::language_game {

enum class FeatureSet { all, appearance };
enum class Production { meaning_given_word, word_given_meaning };
enum class Inhibition { both, synonyms };
enum class PrototypeRule { fixed, running_mean };
enum class Correction { adopt, reward };
enum class SpeakerAdapts { topic, all };
enum class NetworkKind { complete, small_world, scale_free, file };

// The model's parameters. Each declaration defines the validation, the help text and the row in the
// manual. Use Work::shared only for a parameter that Perception never reads: a sweep over such
// parameters computes perception once per seed, which makes it about twice as fast.
struct Settings : Parameters {
  using Parameters::Parameters;

  std::int64_t population = integer("population", 10, {2, 100'000}, "Agents");
  std::int64_t generations = integer("generations", 15, {1, 1e6}, "Generations");
  std::int64_t games = integer("games", 10'000, {1, 1e9}, "Training games in each generation");
  std::int64_t test_games =
      integer("test_games", 200, {1, 1e9}, "Test scenes after each generation");
  std::int64_t context_size = integer("context_size", 4, {1, 1000}, "Objects in each view, n");
  bool equal_contexts =
      flag("equal_contexts", false, "Whether the two views always share all objects");
  double omega_a = real("omega_a", 1, {0, 1}, "Weight of the attention cue in Eq. 5", Work::shared);
  double omega_l = real("omega_l", 1, {0, 1}, "Weight of the lexicon in Eq. 5", Work::shared);
  double p_fbk = real("p_fbk", 1, {0, 1}, "Chance of corrective feedback", Work::shared);
  double eta = real("eta", 0.9, {0, 1}, "Learning parameter in Eq. 3", Work::shared);
  double beta_s = real("beta_s", 0.5, {0, 1}, "Lowest cue of a shared object, Eq. 1");
  double beta_u = real("beta_u", 0.1, {0, 1}, "Highest cue of an unshared object, Eq. 1");
  FeatureSet features = choice<FeatureSet>("features", {"all", "appearance"},
                                           "What is perceived; appearance leaves out location");
  double speech_noise =
      real("speech_noise", 0, {0, 1}, "Chance that a word is heard as another", Work::shared);
  double object_noise = real("object_noise", 0, {0, 1},
                             "Chance that an object is seen with a random colour and shape");
  double feature_noise =
      real("feature_noise", 0, {0, 10}, "Standard deviation of Gaussian noise on each feature");
  Production production = choice<Production>(
      "production", {"meaning_given_word", "word_given_meaning"},
      "The speaker's probability in Eq. 4: P(m|w) as printed, or P(w|m)", Work::shared);
  Inhibition inhibition = choice<Inhibition>(
      "inhibition", {"both", "synonyms"},
      "The rivals that a success lowers: as printed, or only the meaning's other words",
      Work::shared);
  PrototypeRule prototypes = choice<PrototypeRule>(
      "prototypes", {"fixed", "running_mean"},
      "Whether a prototype stays put or follows the objects that it discriminates");
  Correction correction = choice<Correction>(
      "correction", {"adopt", "reward"},
      "After a failure, the shown topic's link is raised from 0 to 0.01, or rewarded by Eq. 3",
      Work::shared);
  SpeakerAdapts speaker_adapts = choice<SpeakerAdapts>(
      "speaker_adapts", {"topic", "all"}, "The objects to which a speaker adapts its ontology");
  double omega_p =
      real("omega_p", 1, {0, 1}, "Weight of the probability in Eq. 4; 0 leaves only the scores",
           Work::shared);
  double p_joint_attention = real(
      "p_joint_attention", 0, {0, 1},
      "Chance that a hearer who sees the topic attends to it alone, in training", Work::shared);
  bool test_cues = flag("test_cues", true, "Whether hearers use cues in the test", Work::shared);
  std::string_view objects = file("objects", "A table of objects, in place of the coloured shapes");
  double turnover = real("turnover", 0.5, {0, 1},
                         "Share of the agents that are learners, and that a turnover replaces");
  std::int64_t turnover_every =
      integer("turnover_every", 1, {1, 1e6}, "Generations from one turnover to the next");
  double p_adult_speaker =
      real("p_adult_speaker", 1, {0, 1}, "Chance that the speaker is an adult");
  double p_adult_hearer = real("p_adult_hearer", 0, {0, 1}, "Chance that the hearer is an adult");
  NetworkKind network = choice<NetworkKind>(
      "network", {"complete", "small_world", "scale_free", "file"}, "Who can talk to whom");
  std::int64_t degree = integer("degree", 4, {2, 100'000}, "Mean neighbours of an agent; even");
  double rewiring = real("rewiring", 0.1, {0, 1}, "Chance that an edge of the ring is moved");
  std::string_view edges = file("edges", "An edge list, with two agents on each line");
};

}  // namespace lexsweep::language_game
