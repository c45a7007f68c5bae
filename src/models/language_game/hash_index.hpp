#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "lexsweep/checkpoint.hpp"

namespace lexsweep::language_game {

// An array of items in insertion order, with a linear-probing hash index on `Item::key`. The slots
// store only item ids, so the load factor can be low and most lookups need one probe.
//
// Whether a key is present is unpredictable, so no code branches on it. Item 0 (`absent_id`) is a
// sentinel: each lookup stores its key there, so an empty slot terminates probing as a match does.
template <class Item>
class HashIndex {
 public:
  using Id = std::uint32_t;
  static constexpr Id absent_id = 0;

  // `table_count` is the number of tables that share the CPU cache.
  explicit HashIndex(std::size_t table_count)
      : slot_budget_(std::bit_floor(total_slot_budget / table_count)) {}

  Item& operator[](Id id) { return items_[id]; }
  const Item& operator[](Id id) const { return items_[id]; }
  Id size() const { return size_; }

  // Returns the id of the item with `key`, or `absent_id`.
  Id find(std::uint64_t key) { return find_slot(key); }

  // Prefetch hints for a later lookup of `key`: call prefetch_slot(), then prefetch_item() after a
  // delay. GCC eliminates a call that only prefetches, unless it is inlined first.
  [[gnu::always_inline]] void prefetch_slot(std::uint64_t key) const {
    __builtin_prefetch(&slots_[get_home_slot(key)]);
  }
  [[gnu::always_inline]] void prefetch_item(std::uint64_t key) const {
    __builtin_prefetch(&items_[slots_[get_home_slot(key)]]);
  }

  // Ensures capacity for `extra_count` more items. May invalidate references to items.
  void reserve_additional(std::size_t extra_count) {
    while (size_ + extra_count >= capacity_) [[unlikely]]
      grow_table();
  }

  // Returns the id of the item with `item.key`, inserting `item` if the key is new. Requires
  // capacity from reserve_additional().
  Id find_or_add_item(const Item& item) {
    Id& slot = find_slot(item.key);
    const Id existing_id = slot, next_id = size_ + 1;
    items_[next_id] = item;
    size_ += existing_id == absent_id ? 1 : 0;
    return slot = std::min(existing_id - 1, next_id - 1) + 1;  // `absent_id` - 1 wraps around
  }

  // Removes all items and retains the allocated capacity.
  void clear() {
    if (size_ > 0) std::ranges::fill(slots_, absent_id);
    size_ = 0;
  }

  void archive_state(StateArchive& archive) {
    archive(size_);
    while (archive.is_loading() && size_ >= capacity_) double_capacity();
    archive(std::span(items_).subspan(1, size_));
    if (archive.is_loading()) rebuild_slots();
  }

 private:
  // The total slot budget of all tables. Beyond the cache size, more slots cost memory and do not
  // make lookups faster.
  static constexpr std::size_t total_slot_budget = 1 << 22;
  std::size_t compute_slot_count(std::size_t item_count) const {
    return std::max(std::min(8 * item_count, slot_budget_), 2 * item_count);
  }

  static std::uint16_t compute_shift(std::uint64_t slot_count) {
    return std::countl_zero(slot_count - 1);
  }
  std::size_t get_home_slot(std::uint64_t key) const {
    return (key * 0x9e3779b97f4a7c15) >> shift_;
  }

  Id& find_slot(std::uint64_t key) {
    items_[absent_id].key = key;
    std::size_t slot = get_home_slot(key);
    while (items_[slots_[slot]].key != key) [[unlikely]] {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    return slots_[slot];
  }

  [[gnu::noinline]] void grow_table() {
    double_capacity();
    rebuild_slots();
  }

  void double_capacity() {
    items_.resize(2 * items_.size());
    capacity_ = items_.size() - 1;
  }

  void rebuild_slots() {
    slots_.assign(compute_slot_count(items_.size()), absent_id);
    shift_ = compute_shift(slots_.size());
    for (Id id = 1; id <= size_; ++id) find_slot(items_[id].key) = id;
  }

  std::size_t slot_budget_;
  std::vector<Item> items_ = std::vector<Item>(4);
  std::vector<Id> slots_ = std::vector<Id>(compute_slot_count(4));
  std::size_t size_ = 0, capacity_ = 3;
  std::uint16_t shift_ = compute_shift(slots_.size());
};

}  // namespace lexsweep::language_game
