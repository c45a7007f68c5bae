#pragma once

#include <vector>

#include "models/language_game/perception.hpp"

namespace lexsweep::language_game {

// The approximate number of percepts that Perception passes to Community at a time. Bounds the size
// of the buffers.
constexpr std::int64_t percepts_per_chunk = 1 << 16;

// Supplies Perception's output in chunks. With `retains_chunks`, it stores every chunk and returns
// the same sequence after rewind_chunks() without recomputing it. Otherwise each chunk overwrites
// the previous one.
class PerceptCache {
 public:
  PerceptCache(const Settings& settings, std::uint64_t seed, GameInputs game_inputs,
               bool retains_chunks)
      : perception_(settings, seed, game_inputs), retains_chunks_(retains_chunks) {}

  // Returns true if all chunks of a run with `test_count` tests fit in an estimated 32 MB.
  static bool can_retain_chunks(const Settings& settings, std::int64_t test_count) {
    constexpr double max_bytes = 32e6, vector_overhead_bytes = 300;
    const auto compute_bytes = [](std::int64_t count, double bytes) {
      return static_cast<double>(count) * bytes;
    };
    const double view_bytes = compute_bytes(settings.context_size, sizeof(Percept));
    const std::int64_t chunk_count =
        settings.games * settings.context_size / percepts_per_chunk + 1;
    const double training_bytes =
        compute_bytes(settings.games, sizeof(Game) + view_bytes) +
        compute_bytes(chunk_count,
                      compute_bytes(settings.population, sizeof(int)) + vector_overhead_bytes);
    const double test_bytes =
        compute_bytes(settings.population * settings.test_games, sizeof(Meaning) + view_bytes);
    return compute_bytes(settings.generations, training_bytes) +
               compute_bytes(test_count, test_bytes + vector_overhead_bytes) <=
           max_bytes;
  }

  const GameChunk& get_next_games(std::int64_t generation, std::int64_t count) {
    return get_next_chunk(
        games_, [&](GameChunk& chunk) { perception_.play_games(generation, count, chunk); });
  }
  const TestScenes& get_next_test_scenes(std::int64_t count) {
    return get_next_chunk(test_scenes_, [&](TestScenes& test_scenes) {
      perception_.perceive_test_scenes(count, test_scenes);
    });
  }
  void rewind_chunks() { games_.cursor = test_scenes_.cursor = 0; }

  Perception& get_perception() { return perception_; }
  bool retains_chunks() const { return retains_chunks_; }

 private:
  template <class Chunk>
  struct ChunkList {
    std::vector<Chunk> chunks;
    std::size_t cursor = 0;
  };

  template <class Chunk, class FillChunk>
  const Chunk& get_next_chunk(ChunkList<Chunk>& chunk_list, FillChunk fill_chunk) {
    if (chunk_list.cursor == chunk_list.chunks.size()) {
      if (retains_chunks_ || chunk_list.chunks.empty()) {
        chunk_list.chunks.emplace_back();
      } else {
        --chunk_list.cursor;
      }
      fill_chunk(chunk_list.chunks.back());
    }
    return chunk_list.chunks[chunk_list.cursor++];
  }

  Perception perception_;
  bool retains_chunks_;
  ChunkList<GameChunk> games_;
  ChunkList<TestScenes> test_scenes_;
};

}  // namespace lexsweep::language_game
