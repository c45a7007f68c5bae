#include "models/language_game/community.hpp"

#include <limits>
#include <stdexcept>

namespace lexsweep::language_game {
namespace {

// The number of games between a prefetch and the use of its data.
constexpr std::size_t prefetch_distance = 4;

}  // namespace

Community::Community(const Settings& settings, std::uint64_t seed)
    : settings_(settings),
      decay_(settings.eta),
      seed_(seed),
      lexicons_(settings.population, Lexicon(settings_, decay_)),
      streams_(seed, 0),
      attention_rng_(seed, "joint attention"),
      heard_links_(settings.context_size + 1),
      assessment_(settings_, seed, lexicons_) {}

void Community::reset_state(const Settings& settings) {
  settings_ = settings;
  decay_ = Decay(settings.eta);
  for (Lexicon& agent : lexicons_) agent.clear();
  invented_word_count_ = 0;
  streams_ = HearerStreams(seed_, 0);
  attention_rng_ = Random(seed_, "joint attention");
}

void Community::start_generation(std::int64_t generation) {
  const Roles roles(settings_, generation);
  roles.reset_replaced_agents(std::span(lexicons_));
  const bool can_learners_speak = settings_.p_adult_speaker < 1 || roles.adult_count == 0;
  for (int rank = 0; rank < roles.agent_count; ++rank) {
    Lexicon& agent = lexicons_[roles.get_agent(rank)];
    const bool is_adult = rank < roles.adult_count;
    is_adult || can_learners_speak ? agent.enable_speaking(!is_adult || can_adults_hear(roles))
                                   : agent.disable_speaking();
  }
  generation_ = generation;
  success_count_ = 0;
}

bool Community::can_adults_hear(const Roles& roles) const {
  return settings_.p_adult_hearer > 0 || settings_.p_adult_speaker < 1 ||
         roles.learner_count == 0 || settings_.network != NetworkKind::complete;
}

// `guess` and `topic` are indices into `heard_links_`, or `no_index`.
[[gnu::always_inline]] inline void Community::apply_feedback(const Game& game, LinkId spoken_link,
                                                             int guess, int topic) {
  const bool is_success = guess == topic && guess != no_index;
  lexicons_[game.speaker].update_score(spoken_link, is_success);
  if (topic == no_index) return;
  Lexicon& hearer = lexicons_[game.hearer];
  if (guess != no_index) hearer.update_score(heard_links_[guess], is_success);
  if (const LinkId topic_link = heard_links_[topic]; !is_success && topic_link != no_link) {
    settings_.correction == Correction::reward ? hearer.update_score(topic_link, true)
                                               : hearer.adopt_link(topic_link);
  }
}

[[gnu::always_inline]] inline bool Community::play_game(const Game& game,
                                                        std::span<const Percept> view) {
  Lexicon& speaker = lexicons_[game.speaker];
  Lexicon::Utterance utterance = speaker.produce_utterance(game.meaning);
  if (utterance.word == no_index) {
    if (invented_word_count_ == std::numeric_limits<Word>::max())
      throw std::length_error("the number of invented words exceeds the 32-bit maximum");
    utterance = speaker.invent_word(invented_word_count_++, game.meaning);
  }
  speaker.increment_use_count(utterance.link);

  int topic = game.topic;
  if (attention_rng_.chance(settings_.p_joint_attention) && topic != no_index) {
    view = view.subspan(topic, topic < game.object_count ? 1 : 0);
    topic = 0;
  }
  Lexicon& hearer = lexicons_[game.hearer];
  const Word word =
      streams_.apply_speech_noise(utterance.word, settings_.speech_noise, invented_word_count_);
  const int guess = hearer.hear_word(word, view, heard_links_.data(), streams_.tie_rng);
  heard_links_[view.size()] = no_link;  // sentinel for a topic without a meaning

  if (game.feedback_draw < settings_.p_fbk) apply_feedback(game, utterance.link, guess, topic);
  if (hearer.can_speak()) hearer.update_bounds({heard_links_.data(), view.size()});
  return guess == topic && guess != no_index;
}

void Community::play_games(const GameChunk& chunk) {
  for (std::size_t agent = 0; agent < lexicons_.size(); ++agent) {
    lexicons_[agent].set_meaning_count(chunk.ontology_sizes[agent]);
  }
  const std::span games(chunk.games);
  const std::span views(chunk.views);
  const std::size_t context_size = settings_.context_size;
  for (std::size_t index = 0; index < games.size(); ++index) {
    const std::size_t prefetch_index = std::min(index + prefetch_distance, games.size() - 1);
    const Word predicted_word = lexicons_[games[prefetch_index].speaker].prefetch_speaker_slots(
        games[prefetch_index].meaning);
    lexicons_[games[prefetch_index].hearer].prefetch_hearer_slots(
        predicted_word, views.subspan(prefetch_index * context_size, context_size));

    const Game& game = games[index];
    success_count_ +=
        play_game(game, views.subspan(index * context_size, game.object_count)) ? 1 : 0;
  }
}

void Community::finish_training() {
  const bool can_hear = can_adults_hear(Roles(settings_, generation_));
  for (Lexicon& agent : lexicons_) agent.enable_speaking(can_hear);
  assessment_.start_test(generation_, invented_word_count_);
}

double Community::get_success_rate() const {
  return static_cast<double>(success_count_) / static_cast<double>(settings_.games);
}

double Community::compute_mean_lexicon_size() const {
  double total = 0;
  for (const Lexicon& agent : lexicons_) total += agent.word_count();
  return total / static_cast<double>(lexicons_.size());
}

}  // namespace lexsweep::language_game
