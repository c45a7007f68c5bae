#include "models/language_game/lexicon.hpp"

namespace lexsweep::language_game {

void Lexicon::set_meaning_count(int meaning_count) {
  meanings_.resize(meaning_count);
  ranges_.resize(meaning_count);
  filters_.resize(meaning_count + 1);
}

void Lexicon::clear() {
  links_.clear();
  words_.clear();
  meanings_.clear();
  ranges_.clear();
  filters_.clear();
  can_speak_ = false;
}

// Groups the links by meaning with a counting sort, then selects each meaning's strongest link.
void Lexicon::enable_speaking(bool can_hear) {
  if (can_speak_ && (can_hear_ || !can_hear)) return;
  can_speak_ = true;
  can_hear_ = can_hear;
  std::ranges::fill(ranges_, CandidateRange());
  for (MeaningEntry& meaning : meanings_) meaning.use_count = 0;
  offsets_.assign(can_hear ? links_.size() + 1 : 0, 0);
  for (LinkId link = 1; link <= links_.size(); ++link) {
    const Link entry = links_[link];
    ++ranges_[entry.get_meaning()].end;
    meanings_[entry.get_meaning()].use_count += entry.use_count;
    filters_[entry.get_meaning() + 1][get_filter_bit(entry.get_word())] = true;
  }
  std::uint32_t next_offset = 0;
  for (CandidateRange& range : ranges_) {
    range.begin = std::exchange(
        next_offset,
        next_offset + (can_hear && range.end > 0 ? std::bit_ceil(range.end) : range.end));
    range.end = range.begin;
  }
  candidates_.resize(next_offset);
  bounds_.resize(next_offset);
  for (LinkId link = 1; link <= links_.size(); ++link) {
    const Link entry = links_[link];
    CandidateRange& range = ranges_[entry.get_meaning()];
    if (can_hear) offsets_[link] = range.end - range.begin;
    const std::uint32_t index = range.end++;
    candidates_[index] = link;
    bounds_[index] = compute_speaking_strength(entry);
  }
  for (CandidateRange& range : ranges_) {
    if (range.begin != range.end) select_strongest_link(range);
  }
}

// Replaces the maximum bound in `range` with the link's exact strength, and repeats until the
// maximum is exact.
void Lexicon::select_strongest_link(CandidateRange& range) {
  for (bool is_exact = false; !is_exact;) {
    // Non-negative doubles have the same order as their bit patterns.
    std::int64_t best_bits = std::bit_cast<std::int64_t>(-1.0), second_best_bits = best_bits;
    std::uint32_t strongest_index = 0;
    for (std::uint32_t index = range.begin; index < range.end; ++index) {
      const auto bound = std::bit_cast<std::int64_t>(bounds_[index]);
      const std::uint32_t is_better = bound > best_bits ? 1 : 0;
      strongest_index = std::max(strongest_index, index & -is_better);
      second_best_bits = std::max(second_best_bits, std::min(best_bits, bound));
      best_bits = std::max(best_bits, bound);
    }
    const Link& link = links_[candidates_[strongest_index]];
    range.strongest_index = strongest_index;
    range.word_id = link.word_id;
    range.utterance = {candidates_[strongest_index], link.get_word()};
    range.second_best_bound = std::bit_cast<double>(second_best_bits);
    const double current_strength = bounds_[strongest_index] = compute_speaking_strength(link);
    is_exact = current_strength > range.second_best_bound ||
               current_strength == std::bit_cast<double>(best_bits);
  }
}

// Appends `link` to its meaning's range. A full range is relocated to the end of `candidates_` with
// twice the capacity.
void Lexicon::add_candidate(LinkId link) {
  const Link& entry = links_[link];
  CandidateRange& range = ranges_[entry.get_meaning()];
  const std::uint32_t size = range.end - range.begin;
  if (size == 0 || std::has_single_bit(size)) {
    const auto new_begin = static_cast<std::uint32_t>(candidates_.size());
    candidates_.resize(new_begin + std::max(1U, 2 * size));
    bounds_.resize(candidates_.size());
    std::copy_n(candidates_.data() + range.begin, size, candidates_.data() + new_begin);
    std::copy_n(bounds_.data() + range.begin, size, bounds_.data() + new_begin);
    range.strongest_index += new_begin - range.begin;
    range.begin = new_begin;
    range.end = new_begin + size;
  }
  if (size == 0) {
    range.strongest_index = range.begin;
    range.word_id = entry.word_id;
    range.utterance = {link, entry.get_word()};
  }
  candidates_[range.end++] = link;
  if (can_hear_) offsets_.push_back(size);
  filters_[entry.get_meaning() + 1][get_filter_bit(entry.get_word())] = true;
}

void Lexicon::update_bounds(std::span<const LinkId> heard_links) {
  for (const LinkId link : heard_links) {
    if (link == offsets_.size()) add_candidate(link);
    const Link& entry = links_[link];
    ++meanings_[entry.get_meaning()].use_count;
    CandidateRange& range = ranges_[entry.get_meaning()];
    const double bound = bounds_[range.begin + offsets_[link]] = compute_speaking_strength(entry);
    range.second_best_bound =
        std::max(range.second_best_bound, link == range.utterance.link ? -1 : bound);
  }
}

Lexicon::Utterance Lexicon::invent_word(Word word, Meaning meaning) {
  const std::uint32_t word_id = find_or_add_word(word);
  links_.reserve_additional(1);
  const LinkId link = links_.find_or_add_item({make_key(word, meaning), word_id});
  set_score(links_[link], initial_score);
  add_candidate(link);
  return {link, word};
}

}  // namespace lexsweep::language_game
