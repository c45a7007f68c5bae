#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace lexsweep {

// A pseudorandom stream determined only by `seed`, `purpose` and `part`. Its methods replace the
// standard library's distributions, whose output differs between library versions. The generator is
// Blackman and Vigna's xoroshiro128++, seeded through SplitMix64.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view purpose, std::uint64_t part = 0) {
    std::uint64_t key = 0;
    for (const char character : purpose) key = key * 131 + static_cast<unsigned char>(character);
    state0_ = mix_bits(mix_bits(mix_bits(key) + part) + seed);
    state1_ = mix_bits(state0_ ^ key) | 1;
  }

  // Returns 64 uniformly distributed bits.
  std::uint64_t bits() {
    const std::uint64_t result = std::rotl(state0_ + state1_, 17) + state0_;
    state1_ ^= state0_;
    state0_ = std::rotl(state0_, 49) ^ state1_ ^ (state1_ << 21);
    state1_ = std::rotl(state1_, 28);
    return result;
  }

  // Returns a uniform real number in [0, 1).
  double uniform() {
    return static_cast<double>(static_cast<std::int64_t>(bits() >> 11)) * 0x1p-53;
  }

  // Returns a uniform integer in [0, `count`). The bias is less than `count` / 2^64.
  template <class Integer>
  Integer below(Integer count) {
    __extension__ using Uint128 = unsigned __int128;
    return static_cast<Integer>((Uint128{bits()} * static_cast<std::uint64_t>(count)) >> 64);
  }

  // Returns a uniform integer in [0, `count`) other than `excluded`. Requires `count` >= 2.
  template <class Integer>
  Integer other_than(Integer excluded, std::uint64_t count) {
    const auto sample = static_cast<Integer>(below(count - 1));
    return sample + (sample >= excluded ? 1 : 0);
  }

  // Returns true with `probability`. Does not advance the stream if `probability` <= 0.
  bool chance(double probability) { return probability > 0 && uniform() < probability; }

  // Permutes `items` uniformly with the Fisher-Yates algorithm.
  template <class T>
  void shuffle(std::span<T> items) {
    for (std::size_t remaining_count = items.size(); remaining_count > 1; --remaining_count) {
      std::swap(items[remaining_count - 1], items[below(remaining_count)]);
    }
  }

 private:
  static std::uint64_t mix_bits(std::uint64_t value) {
    value += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
  }

  std::uint64_t state0_, state1_;
};

}  // namespace lexsweep
