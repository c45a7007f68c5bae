#include "models/language_game/assessment.hpp"

#include <numeric>

#include "lexsweep/math.hpp"

namespace lexsweep::language_game {
namespace {

// The approximate number of words interpreted per batch, so that their cache misses overlap.
constexpr std::size_t word_batch_size = 96;
// Candidate indices for Guess. The test distinguishes only the topic from all other objects.
constexpr int topic_object = 0, other_object = 1;

}  // namespace

Assessment::Assessment(const Settings& settings, std::uint64_t seed, std::span<Lexicon> lexicons)
    : settings_(settings),
      seed_(seed),
      lexicons_(lexicons),
      streams_(seed, 0),
      word_by_agent_(lexicons.size()),
      queue_(word_batch_size + lexicons.size()),
      guesses_(queue_.size()) {}

void Assessment::start_test(std::int64_t generation, Word invented_word_count) {
  streams_ = HearerStreams(seed_, generation);
  invented_word_count_ = invented_word_count;
  omega_a_ = settings_.test_cues ? settings_.omega_a : 0;
  correct_guess_count_ = modal_speaker_count_ = 0;
  scene_words_.clear();
  index_by_word_.assign(invented_word_count, no_index);
  utterance_counts_.assign(invented_word_count, 0);
}

void Assessment::produce_topic_words(std::span<const Meaning> meanings) {
  for (const WordCount& entry : scene_words_) index_by_word_[entry.word] = no_index;
  scene_words_.clear();
  for (std::size_t agent = 0; agent < lexicons_.size(); ++agent) {
    word_by_agent_[agent] = meanings[agent] == no_index
                                ? no_index
                                : lexicons_[agent].produce_utterance(meanings[agent]).word;
  }
  for (const Word word : word_by_agent_) {
    if (word == no_index) continue;
    if (index_by_word_[word] == no_index) {
      index_by_word_[word] = static_cast<int>(scene_words_.size());
      scene_words_.push_back({word, 0});
    }
    ++scene_words_[index_by_word_[word]].speaker_count;
  }
  int max_speaker_count = 0;
  for (const WordCount& entry : scene_words_) {
    utterance_counts_[entry.word] += entry.speaker_count;
    max_speaker_count = std::max(max_speaker_count, entry.speaker_count);
  }
  modal_speaker_count_ += max_speaker_count;
}

// Returns a subset of `scene_words_` that includes every word that `hearer` can interpret as
// `topic`. In a large population, `scene_words_` is much longer than the hearer's list of links for
// `topic`, so that list is scanned instead.
std::span<const Assessment::WordCount> Assessment::select_candidate_words(const Lexicon& hearer,
                                                                          Meaning topic) {
  constexpr std::size_t max_unfiltered_words = 32;
  if (scene_words_.size() <= max_unfiltered_words || settings_.speech_noise > 0 ||
      scene_words_.size() <= 4 * hearer.get_links(topic).size())
    return scene_words_;
  linked_words_.clear();
  for (const LinkId link : hearer.get_links(topic)) {
    if (const int index = index_by_word_[hearer.get_word(link)]; index != no_index)
      linked_words_.push_back(scene_words_[index]);
  }
  // Restore the order of `scene_words_`, so that tie-breaking consumes the same random numbers.
  std::ranges::sort(linked_words_, {},
                    [&](const WordCount& entry) { return index_by_word_[entry.word]; });
  return linked_words_;
}

// Queues the words that `hearer` receives from the other agents. Utterances of one word that speech
// noise does not alter share one entry. Words with no link to the topic's meaning cannot select the
// topic, so the Bloom filter discards most of them.
void Assessment::enqueue_words(std::size_t hearer, const Percept* view, int topic) {
  Lexicon& lexicon = lexicons_[hearer];
  std::size_t queue_size = queue_size_;
  const auto enqueue_word = [&](Word word, int utterance_count) {
    queue_[queue_size] = {&lexicon, view, view + topic, word, utterance_count};
    queue_size +=
        (utterance_count > 0 ? 1 : 0) & (lexicon.may_have_link(word, view[topic].meaning) ? 1 : 0);
  };
  for (const auto [word, speaker_count] : select_candidate_words(lexicon, view[topic].meaning)) {
    int unaltered_count = speaker_count - (word == word_by_agent_[hearer] ? 1 : 0);
    for (int remaining_count = settings_.speech_noise > 0 ? unaltered_count : 0;
         remaining_count > 0; --remaining_count) {
      const Word heard_word =
          streams_.apply_speech_noise(word, settings_.speech_noise, invented_word_count_);
      if (heard_word == word) continue;
      enqueue_word(heard_word, 1);
      --unaltered_count;
    }
    enqueue_word(word, unaltered_count);
  }
  queue_size_ = queue_size;
}

// Creates a PendingGuess for each of `heard_words` that is linked to the topic, and collects its
// distractors.
Assessment::GuessBatch Assessment::prepare_guesses(std::span<const HeardWord> heard_words) {
  const std::size_t context_size = settings_.context_size;
  distractors_.resize(std::max(distractors_.size(), heard_words.size() * context_size));
  for (const HeardWord& heard_word : heard_words)
    heard_word.hearer->prefetch_slot(heard_word.word, heard_word.topic->meaning);
  for (const HeardWord& heard_word : heard_words)
    heard_word.hearer->prefetch_link(heard_word.word, heard_word.topic->meaning);
  PendingGuess* pending_guess = guesses_.data();
  Distractor* distractor = distractors_.data();
  for (const HeardWord& heard_word : heard_words) {
    const LinkId link = heard_word.hearer->find_link(heard_word.word, heard_word.topic->meaning);
    if (link == no_link) continue;
    *pending_guess = {{}, heard_word.utterance_count};
    pending_guess->guess.add_candidate(
        topic_object, heard_word.hearer->compute_preference(link, *heard_word.topic, omega_a_));
    for (const Percept& object : std::span(heard_word.view, context_size)) {
      *distractor = {&heard_word, &object, pending_guess};
      distractor += (&object != heard_word.topic ? 1 : 0) &
                    (heard_word.hearer->may_have_link(heard_word.word, object.meaning) ? 1 : 0);
    }
    ++pending_guess;
  }
  return {{guesses_.data(), pending_guess}, {distractors_.data(), distractor}};
}

void Assessment::score_distractors(std::span<const Distractor> distractors) const {
  for (const auto& [heard_word, object, pending_guess] : distractors) {
    heard_word->hearer->prefetch_slot(heard_word->word, object->meaning);
  }
  for (const auto& [heard_word, object, pending_guess] : distractors) {
    heard_word->hearer->prefetch_link(heard_word->word, object->meaning);
  }
  for (const auto& [heard_word, object, pending_guess] : distractors) {
    const LinkId link = heard_word->hearer->find_link(heard_word->word, object->meaning);
    if (link == no_link) continue;
    pending_guess->guess.add_candidate(
        other_object, heard_word->hearer->compute_preference(link, *object, omega_a_));
  }
}

// Drains the queue. A guess is correct if no object has a higher preference than the topic and the
// topic wins any tie. Ties are broken independently for each utterance.
void Assessment::interpret_queued_words() {
  const GuessBatch batch = prepare_guesses(std::span(queue_).first(std::exchange(queue_size_, 0)));
  score_distractors(batch.distractors);
  for (const PendingGuess& pending_guess : batch.guesses) {
    const int utterance_count =
        pending_guess.guess.object == topic_object ? pending_guess.utterance_count : 0;
    if (pending_guess.guess.tie_count == 1) {
      correct_guess_count_ += utterance_count;
      continue;
    }
    for (int remaining_count = utterance_count; remaining_count > 0; --remaining_count)
      correct_guess_count_ += pending_guess.guess.draw_tie_break(streams_.tie_rng) ? 1 : 0;
  }
}

void Assessment::add_scenes(const TestScenes& test_scenes) {
  const std::size_t agent_count = lexicons_.size(), context_size = settings_.context_size;
  for (std::size_t scene = 0; scene < test_scenes.topics.size(); ++scene) {
    produce_topic_words({&test_scenes.meanings[scene * agent_count], agent_count});
    const int topic = test_scenes.topics[scene];
    for (std::size_t hearer = 0; hearer < agent_count && topic != no_index; ++hearer) {
      const Percept* view = &test_scenes.views[(scene * agent_count + hearer) * context_size];
      if (view[topic].meaning != no_index) enqueue_words(hearer, view, topic);
      if (queue_size_ >= word_batch_size) interpret_queued_words();
    }
  }
  interpret_queued_words();
}

double Assessment::compute_accuracy() const {
  const std::int64_t pair_count = settings_.population * (settings_.population - 1);
  return static_cast<double>(correct_guess_count_) /
         (static_cast<double>(pair_count) * static_cast<double>(settings_.test_games));
}

double Assessment::compute_coherence() const {
  return static_cast<double>(modal_speaker_count_) /
         static_cast<double>(settings_.population * settings_.test_games);
}

double Assessment::compute_effective_words() const {
  const double total = std::accumulate(utterance_counts_.begin(), utterance_counts_.end(), 0.0);
  double entropy = 0;
  for (const std::int64_t utterance_count : utterance_counts_) {
    const double proportion = static_cast<double>(utterance_count) / total;
    if (utterance_count > 0) entropy -= proportion * portable::log(proportion);
  }
  return total > 0 ? portable::exp(entropy) : 0;
}

}  // namespace lexsweep::language_game
