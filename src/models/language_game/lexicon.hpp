#pragma once

#include <bit>
#include <bitset>
#include <span>
#include <vector>

#include "models/language_game/decay.hpp"
#include "models/language_game/guess.hpp"
#include "models/language_game/hash_index.hpp"
#include "models/language_game/perception.hpp"

namespace lexsweep::language_game {

// A word's index in order of invention.
using Word = std::int32_t;
using LinkId = std::uint32_t;
constexpr LinkId no_link = 0;

constexpr float initial_score = 0.01F;

// Eq. 4: interpolates from `probability`, at a `score` of 0, to 1, at a `score` of 1.
inline double compute_strength(double score, double probability) {
  return score + (1 - score) * probability;
}

// One agent's links between words and meanings, with Eqs. 2 to 5. The functions that every game
// calls are defined in this header, so that they are inlined into one function.
//
// Algorithm. In the paper, a success lowers the score of every competing link, and production
// compares all links of a meaning. Both take time linear in the lexicon size, which is avoided as
// follows:
// - Inhibition is lazy. Each word and each meaning counts its successes. A link stores its score
//   and the sum of both counts when the score was written. A read multiplies the score by eta once
//   for each later success.
// - Each meaning caches its strongest link and an upper bound on the strength of its other links.
//   The links are compared again only when the cached link's strength falls to that bound.
//
// Invariants:
// - The cache is maintained only while can_speak() is true. enable_speaking() builds it.
// - The strength of a link that is neither spoken nor heard never increases, so the bounds stay
//   valid. While can_speak() is true, each hear_word() must be followed by update_bounds().
// - Link ids start at 1 and increase in order of creation. Links are never removed.
class Lexicon {
 public:
  struct Utterance {
    LinkId link = no_link;
    Word word = no_index;
  };

  Lexicon(const Settings& settings, const Decay& decay)
      : settings_(settings),
        decay_(decay),
        links_(settings.population),
        words_(settings.population) {}

  // Sets the number of meanings. Every meaning passed to another method must be below it.
  void set_meaning_count(int meaning_count);
  // Removes all entries and retains the allocated capacity for the replacement agent.
  void clear();

  // Returns the index in `view` of the topic guessed by Eq. 5, or `no_index` if no object is linked
  // to `word`. Then increments the use count of the link from `word` to each object's meaning, and
  // writes the link ids to `links`. No meaning in `view` may be `no_index`.
  int hear_word(Word word, std::span<const Percept> view, LinkId* links, Random& tie_rng);
  // Returns the preference of Eq. 5 for `object`, using Eqs. 2 and 4 for the strength of `link`.
  double compute_preference(LinkId link, const Percept& object, double omega_a) const {
    return compute_preference(links_[link], object, omega_a);
  }

  // Builds the cache that produce_utterance() requires. Set `can_hear` if hear_word() will be
  // called while speaking is enabled.
  void enable_speaking(bool can_hear = false);
  // Stops maintaining the cache, so that hear_word() needs no update_bounds().
  void disable_speaking() { can_speak_ = false; }
  bool can_speak() const { return can_speak_; }
  // Updates the cache for `heard_links`, the output of hear_word(). Call it after the feedback.
  void update_bounds(std::span<const LinkId> heard_links);
  // Returns the links of `meaning`, oldest first. Requires can_speak().
  std::span<const LinkId> get_links(Meaning meaning) const {
    return {candidates_.data() + ranges_[meaning].begin, candidates_.data() + ranges_[meaning].end};
  }
  // Returns the strongest link of `meaning`, or `no_link` if it has none. Ties select the oldest.
  Utterance produce_utterance(Meaning meaning);
  // Links the new `word` to `meaning` with `initial_score`. Requires can_speak().
  Utterance invent_word(Word word, Meaning meaning);
  // Increments Eq. 2's use counts for `link`, which must be the latest result of
  // produce_utterance() or invent_word().
  void increment_use_count(LinkId link);

  // Applies Eq. 3 to `link` with X = `is_success`. A success also inhibits the competing links.
  void update_score(LinkId link, bool is_success);
  // Sets the score of `link` to `initial_score` if it is 0.
  void adopt_link(LinkId link) {
    if (get_score(link) == 0) set_score(links_[link], initial_score);
  }

  // Returns the link between `word` and `meaning`, or `no_link`.
  LinkId find_link(Word word, Meaning meaning) { return links_.find(make_key(word, meaning)); }
  // A Bloom filter test: false means that the link does not exist. Requires enable_speaking().
  // `meaning` may be `no_index`.
  bool may_have_link(Word word, Meaning meaning) const {
    return filters_[meaning + 1][get_filter_bit(word)];
  }

  Word get_word(LinkId link) const { return links_[link].get_word(); }
  Meaning get_meaning(LinkId link) const { return links_[link].get_meaning(); }
  std::uint32_t get_use_count(LinkId link) const { return links_[link].use_count; }
  double get_score(LinkId link) const { return compute_score(links_[link]); }
  LinkId link_count() const { return links_.size(); }
  std::uint32_t word_count() const { return words_.size(); }

  void archive_state(StateArchive& archive) {
    archive(links_, words_, meanings_, can_speak_, can_hear_, offsets_, ranges_, candidates_,
            bounds_, filters_);
  }

  // Prefetch hints, which change no state. prefetch_speaker_slots() returns the cached word for
  // `meaning`, which predicts the next utterance.
  [[gnu::always_inline]] Word prefetch_speaker_slots(Meaning meaning) const {
    const CandidateRange& range = ranges_[meaning];
    __builtin_prefetch(&links_[range.utterance.link]);
    __builtin_prefetch(&words_[range.word_id]);
    __builtin_prefetch(&meanings_[meaning]);
    return range.utterance.word;
  }
  [[gnu::always_inline]] void prefetch_hearer_slots(Word word,
                                                    std::span<const Percept> view) const {
    words_.prefetch_slot(static_cast<std::uint32_t>(word));
    for (const Percept& object : view) prefetch_slot(word, object.meaning);
  }
  [[gnu::always_inline]] void prefetch_slot(Word word, Meaning meaning) const {
    links_.prefetch_slot(make_key(word, meaning));
  }
  [[gnu::always_inline]] void prefetch_link(Word word, Meaning meaning) const {
    links_.prefetch_item(make_key(word, meaning));
  }

 private:
  struct Link {
    std::uint64_t key = 0;
    std::uint32_t word_id = 0;
    std::uint32_t use_count = 0;
    // The result of count_inhibitions() when `score` was written.
    std::uint32_t inhibition_count = 0;
    float score = 0;

    Word get_word() const { return static_cast<Word>(key >> 32); }
    Meaning get_meaning() const { return static_cast<Meaning>(key); }
  };
  struct WordEntry {
    std::uint32_t key = 0;  // the Word value
    std::uint32_t inhibition_count = 0;
    double use_count = 0;
  };
  struct MeaningEntry {
    std::uint32_t inhibition_count = 0;
    std::int64_t use_count = 0;  // valid only while can_speak() is true
  };
  // The links of one meaning, as the range [`begin`, `end`) of `candidates_`.
  struct CandidateRange {
    std::uint32_t begin = 0, end = 0, strongest_index = 0;
    std::uint32_t word_id = 0;  // id of the strongest link's word in `words_`
    Utterance utterance{};
    double second_best_bound = -1;
  };
  // The words of one meaning, as a Bloom filter with one hash function.
  static constexpr std::size_t filter_bit_count = 512;
  struct alignas(filter_bit_count / 8) BloomFilter : std::bitset<filter_bit_count> {};

  static std::size_t get_filter_bit(Word word) {
    return static_cast<std::size_t>(word) % filter_bit_count;
  }
  static std::uint64_t make_key(Word word, Meaning meaning) {
    return static_cast<std::uint64_t>(word) << 32 | static_cast<std::uint32_t>(meaning);
  }
  std::uint32_t find_or_add_word(Word word) {
    words_.reserve_additional(1);
    return words_.find_or_add_item({static_cast<std::uint32_t>(word)});
  }
  std::uint32_t count_inhibitions(const Link& link) const {
    return words_[link.word_id].inhibition_count + meanings_[link.get_meaning()].inhibition_count;
  }
  double compute_score(const Link& link) const {
    return link.score * decay_(count_inhibitions(link) - link.inhibition_count);
  }
  void set_score(Link& link, double score) {
    link.score = static_cast<float>(Decay::apply_floor(score));
    link.inhibition_count = count_inhibitions(link);
  }
  // Eq. 4, with the probability P(m|w) of Eq. 2 or P(w|m), as `production` selects.
  double compute_speaking_strength(const Link& link) const {
    const double total_use_count =
        settings_.production == Production::word_given_meaning
            ? static_cast<double>(meanings_[link.get_meaning()].use_count)
            : words_[link.word_id].use_count;
    return compute_strength(compute_score(link),
                            settings_.omega_p * (link.use_count / total_use_count));
  }
  double compute_preference(const Link& link, const Percept& object, double omega_a) const {
    const double probability = link.use_count / words_[link.word_id].use_count;
    return settings_.omega_l *
               compute_strength(compute_score(link), settings_.omega_p * probability) +
           omega_a * object.cue;
  }
  int select_best_guess(std::span<const Percept> view, const LinkId* links, Random& tie_rng) const;
  void select_strongest_link(CandidateRange& range);
  void add_candidate(LinkId link);

  const Settings& settings_;
  const Decay& decay_;
  HashIndex<Link> links_;
  HashIndex<WordEntry> words_;
  std::vector<MeaningEntry> meanings_;

  // The production cache. With `can_hear_`, the capacity of a range is its size rounded up to a
  // power of two.
  bool can_speak_ = false, can_hear_ = false;
  std::vector<std::uint32_t> offsets_;  // by link: offset in its range; requires `can_hear_`
  std::vector<CandidateRange> ranges_;  // by meaning
  std::vector<LinkId> candidates_;      // grouped by meaning, oldest first
  std::vector<double> bounds_;          // upper bound on each candidate's strength
  std::vector<BloomFilter> filters_;    // indexed by meaning + 1, to include `no_index`
};

// Applies Eq. 5 to the links that existed before this call of hear_word(). Their use counts are
// already incremented, so each is decremented in a copy.
inline int Lexicon::select_best_guess(std::span<const Percept> view, const LinkId* links,
                                      Random& tie_rng) const {
  Guess guess;
  for (int object = 0; object < std::ssize(view); ++object) {
    Link previous_link = links_[links[object]];
    const bool is_new = --previous_link.use_count == 0;
    if (guess.add_candidate(
            object, compute_preference(previous_link, view[object], settings_.omega_a), is_new) &&
        guess.draw_tie_break(tie_rng)) {
      guess.object = object;
    }
  }
  return guess.object;
}

[[gnu::always_inline]] inline int Lexicon::hear_word(Word word, std::span<const Percept> view,
                                                     LinkId* links, Random& tie_rng) {
  if (view.empty()) return no_index;
  const std::uint32_t word_id = find_or_add_word(word);
  links_.reserve_additional(view.size());
  const LinkId old_link_count = links_.size();
  int guess = no_index;
  for (std::size_t object = 0; object < view.size(); ++object) {
    const LinkId link = links[object] =
        links_.find_or_add_item({make_key(word, view[object].meaning), word_id});
    guess = link <= old_link_count ? static_cast<int>(object) : guess;
    ++links_[link].use_count;
  }
  const std::size_t candidate_count = view.size() - (links_.size() - old_link_count);
  if (candidate_count > 1) guess = select_best_guess(view, links, tie_rng);
  words_[word_id].use_count += static_cast<double>(std::ssize(view));
  return guess;
}

inline Lexicon::Utterance Lexicon::produce_utterance(Meaning meaning) {
  CandidateRange& range = ranges_[meaning];
  if (range.utterance.link == no_link) return {};
  const double current_strength = compute_speaking_strength(links_[range.utterance.link]);
  if (current_strength <= range.second_best_bound) {
    bounds_[range.strongest_index] = current_strength;
    select_strongest_link(range);
  }
  return range.utterance;
}

inline void Lexicon::increment_use_count(LinkId link) {
  Link& entry = links_[link];
  ++entry.use_count;
  ++words_[entry.word_id].use_count;
  ++meanings_[entry.get_meaning()].use_count;
}

[[gnu::always_inline]] inline void Lexicon::update_score(LinkId link, bool is_success) {
  Link& entry = links_[link];
  const int x = is_success ? 1 : 0;
  const double new_score = settings_.eta * compute_score(entry) + (1 - settings_.eta) * x;
  meanings_[entry.get_meaning()].inhibition_count += x;
  if (settings_.inhibition == Inhibition::both) words_[entry.word_id].inhibition_count += x;
  set_score(entry, new_score);
}

}  // namespace lexsweep::language_game
