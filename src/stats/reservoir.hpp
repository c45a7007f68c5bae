#pragma once

#include <utility>
#include <vector>

#include "base/range.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep {

// A uniform random sample of a stream of unknown length, by Vitter's algorithm R.
template <class Item>
class Reservoir {
 public:
  // `capacity` is the maximum sample size. `random` must outlive this object.
  Reservoir(std::size_t capacity, Random& random) : capacity_(capacity), random_(random) {}

  void add(Item item) {
    if (++item_count_ <= capacity_) return items_.push_back(std::move(item));
    if (const Index index = random_.below(item_count_); index < capacity_)
      items_[index] = std::move(item);
  }

  // Returns the total number of items added, including those not retained.
  Index get_item_count() const { return item_count_; }

  // Moves the sample out of the reservoir, in random order.
  std::vector<Item> take_sample() && {
    random_.shuffle(std::span(items_));
    return std::move(items_);
  }

 private:
  std::size_t capacity_;
  Random& random_;
  std::vector<Item> items_;
  Index item_count_ = 0;
};

}  // namespace lexsweep
