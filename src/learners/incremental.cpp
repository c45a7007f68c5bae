#include "learners/incremental.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace lexsweep::word_learning {

Incremental::Incremental(const Settings& settings, const LearnerContext& context, State state)
    : settings_(settings),
      shared_settings_(context.shared_settings),
      random_(context.seed, "mini-lexicons"),
      state_(std::move(state)) {
  resize_vocabulary(context.vocabulary_size);
}

void Incremental::resize_vocabulary(VocabularySize vocabulary_size) {
  state_.words.resize(vocabulary_size.word_count);
  state_.silence_penalties.resize(vocabulary_size.object_count);
  state_.lexicon.resize_vocabulary({vocabulary_size.word_count + 1, vocabulary_size.object_count});
  Posterior::Constants constants = make_posterior_constants(shared_settings_, vocabulary_size);
  constants.word_type_count += static_cast<double>(settings_.unheard_words);
  posterior_ = Posterior(constants);
}

void Incremental::learn_situation(const Situation& situation) {
  search_.start_situation(situation);
  for (const Id word : situation.words) add_heard_word_options(word, situation.objects);
  for (const Id object : situation.objects) {
    for (const Id word : state_.lexicon.get_words(object)) add_unheard_word_option({word, object});
  }
  search_.find_best_lexicon(settings_.proposals, settings_.margin, random_);

  if (settings_.counts == Counts::words_and_objects) update_silence_penalties(situation.objects);
  for (const MiniLexiconSearch::WordChoice& choice : search_.get_choices())
    merge_candidates(choice);
  if (settings_.counts != Counts::none) {
    for (const Id word : situation.words) ++state_.words[word].use_count;
  }
}

// Adds the stored candidates of `word` and the objects in `scene` as options. A new link is
// penalized by `word_charge * use_count`; otherwise pruning would reset the negative evidence of a
// frequent word.
void Incremental::add_heard_word_options(Id word, std::span<const Id> scene) {
  if (search_.has_word(word)) return;
  search_.add_word(word);
  const WordState& word_state = state_.words[word];
  for (const Candidate candidate : word_state.candidates) {
    search_.add_option(candidate.object, get_evidence(candidate));
  }
  for (const Id object : scene) {
    search_.add_option(object,
                       get_evidence({object, -settings_.word_charge * word_state.use_count}));
  }
}

// Adds `link`, whose object is in the scene, so that the search can remove it from the lexicon if
// its word is absent from the utterance.
void Incremental::add_unheard_word_option(Link link) {
  if (search_.has_word(link.word)) return;
  search_.add_word(link.word);
  const std::vector<Candidate>& candidates = state_.words[link.word].candidates;
  search_.add_option(link.object,
                     get_evidence(*std::ranges::find(candidates, link.object, &Candidate::object)));
}

void Incremental::update_silence_penalties(std::span<const Id> scene) {
  for (auto object = scene.begin(); object != scene.end(); ++object) {
    if (std::find(scene.begin(), object, *object) != object) continue;
    state_.silence_penalties[*object] -=
        settings_.object_charge * search_.compute_link_gain({get_unheard_word_id(), *object});
  }
}

// Adds each option's gain to its candidate's evidence, then prunes the candidates. The search has
// already updated the lexicon.
void Incremental::merge_candidates(const MiniLexiconSearch::WordChoice& choice) {
  std::vector<Candidate>& candidates = state_.words[choice.word].candidates;
  merged_candidates_ = candidates;
  for (const MiniLexiconSearch::Option& option : search_.get_link_options(choice)) {
    const double offset_evidence =
        option.evidence + option.gain + state_.silence_penalties[option.object];
    const auto match = std::ranges::find(merged_candidates_, option.object, &Candidate::object);
    (match == merged_candidates_.end() ? merged_candidates_.emplace_back() : *match) = {
        option.object, offset_evidence};
  }
  prune_candidates(choice.word, merged_candidates_);
  candidates = merged_candidates_;
}

// Retains at most `links_per_word` candidates: the link in the lexicon, then by descending
// evidence.
void Incremental::prune_candidates(Id word, std::vector<Candidate>& candidates) const {
  std::ranges::sort(candidates, std::less(), [&](Candidate candidate) {
    const bool in_lexicon = state_.lexicon.contains({word, candidate.object});
    return std::tuple(!in_lexicon, -get_evidence(candidate), candidate.object);
  });
  if (std::ssize(candidates) > settings_.links_per_word)
    candidates.resize(settings_.links_per_word);
}

// Precondition: `word` has at least one candidate.
RankedLink Incremental::get_strongest_link(Id word) const {
  const std::vector<Candidate>& candidates = state_.words[word].candidates;
  const bool in_lexicon = !state_.lexicon.get_objects(word).empty();
  // `silence_penalties` may have changed the order of `candidates` since they were sorted.
  const Candidate best =
      in_lexicon ? candidates.front() : std::ranges::max(candidates, {}, [&](Candidate candidate) {
        return get_evidence(candidate);
      });
  return {{word, best.object}, get_evidence(best), in_lexicon};
}

std::vector<RankedLink> Incremental::get_links(LinkSet link_set) {
  std::vector<RankedLink> ranked_links;
  if (link_set == LinkSet::lexicon) {
    ranked_links.reserve(state_.lexicon.size());
    for (Id object = 0; object < state_.silence_penalties.size(); ++object) {
      for (const Id word : state_.lexicon.get_words(object))
        ranked_links.push_back(get_strongest_link(word));
    }
    return ranked_links;
  }
  for (Id word = 0; word < state_.words.size(); ++word) {
    if (!state_.words[word].candidates.empty()) ranked_links.push_back(get_strongest_link(word));
  }
  return ranked_links;
}

// Writes the relative odds of each link. A link that is not a candidate has its initial evidence.
void Incremental::recall_strengths(Id word, std::span<double> strengths) {
  const WordState& word_state = state_.words[word];
  for (Id object = 0; object < strengths.size(); ++object)
    strengths[object] = get_evidence({object, -settings_.word_charge * word_state.use_count});
  for (const Candidate candidate : word_state.candidates)
    strengths[candidate.object] = get_evidence(candidate);
  exponentiate_log_weights(strengths);
}

std::optional<RankedLink> Incremental::get_best_guess(Id word) const {
  const std::vector<Candidate>& candidates = state_.words[word].candidates;
  if (candidates.empty()) return std::nullopt;
  const RankedLink best = get_strongest_link(word);
  const bool has_margin = std::ranges::all_of(candidates, [&](Candidate competitor) {
    return competitor.object == best.link.object ||
           best.strength - get_evidence(competitor) >= settings_.margin;
  });
  return best.in_lexicon || (best.strength > 0 && has_margin) ? std::optional(best) : std::nullopt;
}

// A candidate is pruned only when another replaces it, so the current size is the peak size.
std::size_t Incremental::get_memory_size() const {
  std::size_t value_count = 0;
  for (const WordState& word : state_.words) value_count += word.candidates.size();
  if (settings_.counts != Counts::none) value_count += state_.words.size();
  if (settings_.counts == Counts::words_and_objects) value_count += state_.silence_penalties.size();
  return value_count;
}

LearnerType make_incremental_type() { return make_learner_type<Incremental>({"incremental"}); }

}  // namespace lexsweep::word_learning
