#include "engine/work_queue.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

namespace lexsweep {

namespace {

void set_bit(std::vector<std::uint64_t>& bits, Range range, Index position) {
  if (bits.empty()) bits.resize(ceil_div(range.size(), 64));
  bits[(position - range.begin) / 64] |= std::uint64_t{1} << ((position - range.begin) % 64);
}

}  // namespace

WorkQueue WorkQueue::from_ranges(const Ranges& positions) {
  WorkQueue queue({0, 0});
  for (const Range& range : positions) queue.requeue_range(range);
  if (!positions.empty()) queue.range_.end = positions.back().end;
  return queue;
}

void WorkQueue::skip_position(Index position) {
  set_bit(skipped_, range_, position);
  --size_;
}

void WorkQueue::postpone_position(Index position) {
  defer_position(position);
  if (!range_.contains(position) || !test_bit(deferred_, position)) return;
  deferred_[(position - range_.begin) / 64] ^= std::uint64_t{1} << ((position - range_.begin) % 64);
  postponed_.push_back(position);
}

void WorkQueue::defer_position(Index position) {
  if (!is_unvisited(position)) return;
  set_bit(skipped_, range_, position);
  set_bit(deferred_, range_, position);
}

void WorkQueue::requeue_range(Range positions) {
  requeued_.emplace(std::pair(0, positions.begin), positions.end);
  size_ += positions.size();
}

void WorkQueue::add_position(Index position, Index round) {
  range_.end = std::max(range_.end, position + 1);
  ++size_;
  Index end = position + 1;
  auto next_entry = requeued_.lower_bound({round, position});
  if (next_entry != requeued_.end() && next_entry->first == std::pair(round, end)) {
    end = next_entry->second;
    next_entry = requeued_.erase(next_entry);
  }
  if (next_entry != requeued_.begin() && std::prev(next_entry)->first.first == round &&
      std::prev(next_entry)->second == position) {
    std::prev(next_entry)->second = end;
  } else {
    requeued_.emplace_hint(next_entry, std::pair(round, position), end);
  }
}

Index WorkQueue::find_position(const Bits& bits, bool value, Index start, Index limit) const {
  if (bits.empty()) return value ? limit : start;
  while (start < limit) {
    const Index bit = start - range_.begin;
    const std::uint64_t word = (value ? bits[bit / 64] : ~bits[bit / 64]) >> (bit % 64);
    if (word != 0) return std::min(limit, start + std::countr_zero(word));
    start += 64 - bit % 64;
  }
  return limit;
}

Index WorkQueue::peek_position() {
  if (size_ == postponed_.size()) {
    for (const auto& [index, position] : std::views::enumerate(postponed_))
      requeued_.emplace(std::pair(index + 1, position), position + 1);
    postponed_.clear();
  }
  if (!requeued_.empty()) return requeued_.begin()->first.second;
  unvisited_.begin = find_position(skipped_, false, unvisited_.begin, unvisited_.end);
  if (unvisited_.size() > 0) return unvisited_.begin;
  skipped_ = std::exchange(deferred_, {});
  for (std::uint64_t& word : skipped_) word = ~word;
  return unvisited_.begin = find_position(skipped_, false, range_.begin, range_.end);
}

void WorkQueue::take_positions(Index max_count, Index limit, Ranges& batch) {
  while (max_count > 0 && size_ > 0 && peek_position() < limit &&
         (batch.empty() || peek_position() >= batch.back().end)) {
    Range range = {peek_position(), std::min({peek_position() + max_count, limit, range_.end})};
    if (requeued_.empty()) {
      unvisited_.begin = range.end = find_position(skipped_, true, range.begin, range.end);
    } else {
      auto node = requeued_.extract(requeued_.begin());
      node.key().second = range.end = std::min(range.end, node.mapped());
      if (range.end < node.mapped()) requeued_.insert(std::move(node));
    }
    append_range(batch, range);
    max_count -= range.size();
    size_ -= range.size();
  }
}

bool WorkQueue::erase_requeued(Index position) {
  for (auto first = requeued_.begin(); first != requeued_.end();
       first = requeued_.lower_bound({first->first.first + 1, 0})) {
    const Index round = first->first.first;
    const auto next = requeued_.upper_bound({round, position});
    if (next == first || std::prev(next)->second <= position) continue;
    const Index end = std::exchange(std::prev(next)->second, position);
    if (std::prev(next)->first.second == position) requeued_.erase(std::prev(next));
    if (position + 1 < end) requeued_.emplace(std::pair(round, position + 1), end);
    return true;
  }
  return false;
}

void WorkQueue::take_range(Range range, Index max_count, Ranges& batch) {
  for (Index position = range.begin; position < range.end && max_count > 0; ++position) {
    if (is_unvisited(position)) {
      set_bit(skipped_, range_, position);
    } else if (!erase_requeued(position)) {
      continue;
    }
    append_range(batch, {position, position + 1});
    --max_count;
    --size_;
  }
}

void WorkQueue::for_each_range(const std::function<void(Range, bool)>& visit) const {
  const auto visit_bits = [&](const Bits& bits, bool is_deferred, Range range) {
    while ((range.begin = find_position(bits, is_deferred, range.begin, range.end)) < range.end) {
      const Index end = find_position(bits, !is_deferred, range.begin, range.end);
      visit({std::exchange(range.begin, end), end}, is_deferred);
    }
  };
  for (const auto& [key, end] : requeued_) visit({key.second, end}, false);
  visit_bits(skipped_, false, unvisited_);
  visit_bits(deferred_, true, range_);
  for (const Index position : postponed_) visit({position, position + 1}, true);
}

}  // namespace lexsweep
