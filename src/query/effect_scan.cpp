#include "query/effect_scan.hpp"

#include <ranges>

#include "results/answers.hpp"

namespace lexsweep {
namespace {

constexpr Index no_answer = std::numeric_limits<Index>::max();

}  // namespace

EffectScanner::EffectScanner(const ResultsFile& file, const EffectScope& scope,
                             const Selection& selection)
    : file_(file),
      scope_(scope),
      study_(scope.study),
      selection_(selection),
      answers_(read_answers(file)) {
  if (study_.precision && study_.precision->uses_claims()) count_ended_seeds();
}

void EffectScanner::count_ended_seeds() {
  first_seed_index_ = study_.space.seeds.find_index(study_.precision->first_seed).value_or(0);
  ended_counts_.resize(point_count_);
  Index point = 0, seed = 0;
  file_.scan_status([&](Index /*first_cell*/, std::span<const Status> block) {
    for (const Status status : block) {
      if (has_executed(status) && seed == first_seed_index_ + ended_counts_[point])
        ++ended_counts_[point];
      if (++point == point_count_) point = 0, ++seed;
    }
  });
}

// Returns the index, within one seed's cells, of the cell that has the runs of `point`.
Index EffectScanner::get_cell_offset(Index point) const {
  if (scope_.axes.count() == study_.space.axes.size()) return point;
  const auto answer = answers_.find(point / study_.space.axes.back().size());
  return answer != answers_.end() && answer->second.check_row ? point + *answer->second.check_row
                                                              : no_answer;
}

Index EffectScanner::get_seed_limit(const ClaimCases& cases, const ClaimCases::Case& effect_case) {
  Index count = std::numeric_limits<Index>::max();
  for (const Index point : cases.get_run_points(scope_, effect_case))
    count = std::min(count, ended_counts_[point]);
  // A job may lower `max`, but that must not hide seeds.
  const Precision& precision = *study_.precision;
  return first_seed_index_ +
         (count >= precision.max ? count : precision.round_down_to_check(count));
}

// The runs of the point at index i of `points` start at index i * seeds.size() of `table`. Nearby
// cells are read together.
void EffectScanner::read_block(std::span<const Index> points, Range seeds,
                               EffectEvaluator& evaluator, TermTable& table) const {
  const std::vector<std::size_t> arrays = evaluator.get_arrays();
  Index width = 1;
  for (const std::size_t array : arrays) width += file_.get_width(array);
  const Index max_cell_count = ceil_div(1 << 13, width), max_gap = ceil_div(1 << 10, width);
  std::vector<RunIndices> runs(max_cell_count);
  Index run_count = 0, first_cell = 0, last_cell = 0;
  ResultBatch batch;
  batch.values.resize(study_.arrays.size());
  const auto read_runs = [&] {
    const Index cell_count = last_cell + 1 - first_cell;
    // Read the statuses first, since a writer stores them last.
    batch.status.resize(cell_count);
    file_.read_status(first_cell, batch.status);
    for (const std::size_t array : arrays) {
      batch.values[array].resize(cell_count * file_.get_width(array));
      if (std::ranges::any_of(batch.status, has_values))
        file_.read_values(array, first_cell, batch.values[array]);
    }
    evaluator.read_runs(batch, std::span(runs).first(std::exchange(run_count, 0)), table);
  };
  const std::vector offsets(std::from_range, points | std::views::transform([&](Index point) {
                                               return get_cell_offset(point);
                                             }));
  std::ranges::fill(table.status, Status::pending);
  for (Index seed = seeds.begin; seed < seeds.end; ++seed) {
    if (!selection_.has_seed(seed)) continue;
    for (Index index = 0; index < offsets.size(); ++index) {
      if (offsets[index] == no_answer) continue;
      const Index cell = seed * point_count_ + offsets[index];
      if (run_count > 0 && (cell - last_cell > max_gap || cell - first_cell >= max_cell_count))
        read_runs();
      if (run_count == 0) first_cell = cell;
      last_cell = cell;
      runs[run_count++] = {cell, cell - first_cell, index * seeds.size() + seed - seeds.begin};
    }
  }
  if (run_count > 0) read_runs();
}

void EffectScanner::scan_effect(const ClaimCases& cases, std::size_t effect_index,
                                EffectEvaluator& evaluator, bool uses_checks, const Visit& visit) {
  const Effect& effect = cases.effects[effect_index];
  const std::vector<Index> used_points = cases.get_used_points(scope_);
  uses_checks &= !ended_counts_.empty();
  Index values_per_run = 0;
  for (const Term& term : effect.terms)
    values_per_run += term.step ? 1 : 3 + study_.series.get_steps().size();
  // A small block stays in the cache, but each block repeats the work of locating a case's runs.
  const Index values_per_seed = used_points.size() * values_per_run;
  const Index block_size = std::max(ceil_div(1 << 16, values_per_seed),
                                    std::min<Index>(61, ceil_div(1 << 24, values_per_seed)));
  TermTable table;
  SeedValues values;
  std::vector<PointRuns> runs;
  std::vector<Index> points;
  std::vector<std::uint32_t> indices_by_point(
      point_count_);  // by point: its index in `used_points`
  for (const auto& [rank, point] : std::views::enumerate(used_points))
    indices_by_point[point] = rank;
  for (Index begin = uses_checks ? first_seed_index_ : 0; begin < study_.space.seeds.size();
       begin += block_size) {
    const Range seeds = {begin, std::min(begin + block_size, study_.space.seeds.size())};
    table.resize(used_points.size() * seeds.size(), effect);
    read_block(used_points, seeds, evaluator, table);
    for (const auto& [index, effect_case] : std::views::enumerate(cases.cases)) {
      if (effect_case.effect != effect_index) continue;
      const Index end =
          uses_checks ? std::min(get_seed_limit(cases, effect_case), seeds.end) : seeds.end;
      if (end <= begin) continue;
      effect.get_input_points(scope_, effect_case.point, points);
      runs.clear();
      for (const Index point : points)
        runs.push_back({&table, indices_by_point[point] * seeds.size()});
      evaluator.evaluate_seeds(points, runs, {0, end - begin}, values);
      visit(index, values);
    }
  }
}

}  // namespace lexsweep
