#include "results/chunks.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <set>

namespace lexsweep {
namespace {

TEST(ChunkLayout, MapsRequestedValuesToUniqueOffsetsWithBoundedOverhead) {
  int sparse_count = 0;
  for (int trial = 0; trial < 30; ++trial) {
    Random random(trial, "chunks");
    Study study;
    study.space.seeds = Seeds({{1, 2 + random.below<Index>(200)}});
    for (const char* name : {"a", "b"})
      study.space.axes.push_back(
          {name, "values", {{name, std::vector<Value>(1 + random.below(20))}}});
    study.arrays = {{{"curve", "", Measure::Shape::series}}};
    study.series = {"step", {}, trial % 3 == 0, {0}, {}};
    for (Index row = 0; row < study.space.axes[0].size(); ++row)
      study.series.lengths.push_back(1 + random.below(100));
    const Index point_count = study.space.point_count();
    CellSet requested(study.space.run_count());
    for (Index point = 0; point < point_count; ++point) {
      for (Index seed = random.below(random.chance(0.1) ? study.space.seeds.size() : 1) + 1;
           seed-- > 0;)
        requested[seed * point_count + point] = 1;
    }

    const auto chunks = plan_chunks(study, requested).front();
    if (!chunks) continue;
    ++sparse_count;
    const std::vector<std::int64_t> steps = study.series.get_steps();
    std::vector<Index> offsets(requested.size() * steps.size(), SIZE_MAX);
    chunks->for_each_block({0, offsets.size()}, [&](const ChunkLayout::Block& block) {
      ASSERT_LE(block.chunk_offset + block.size, chunks->get_values_per_chunk());
      std::ranges::iota(std::span(offsets).subspan(block.array_offset, block.size),
                        block.chunk_index * chunks->get_values_per_chunk() + block.chunk_offset);
    });
    std::set<Index> used_offsets;
    for (Index value = 0; value < offsets.size(); ++value) {
      const Index cell = value / steps.size(),
                  row = cell % point_count / study.space.axes[1].size();
      if (requested[cell] == 0 ||
          !study.series.is_step_recorded(steps[value % steps.size()], study.series.lengths[row]))
        continue;
      ASSERT_TRUE(chunks->has_cell(cell)) << trial;
      ASSERT_NE(offsets[value], SIZE_MAX) << trial;
      ASSERT_TRUE(used_offsets.insert(offsets[value]).second) << trial;
    }
    EXPECT_LE(chunks->chunk_ids.size() * chunks->get_values_per_chunk(),
              3 * used_offsets.size() + 100'000)
        << trial;
  }
  EXPECT_GT(sparse_count, 15);
}

}  // namespace
}  // namespace lexsweep
