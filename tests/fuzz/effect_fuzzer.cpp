#include <cstdint>

#include "claims/verdict.hpp"
#include "lexsweep/error.hpp"
#include "study/derived.hpp"
#include "study/measures.hpp"

namespace {

using namespace lexsweep;

// Returns a study with a scalar m, a series s that ends early, a measure v with labels, and a
// derived measure d, along the axes a and c.
Study make_study() {
  Study study;
  study.space.seeds = Seeds({{1, 4}});
  study.space.axes = {{"a", "values", {{"a", {0.0, 0.5, 1.0}}}},
                      {"c", "cases", {{"b", {1.0, 2.0}}}, {"x", "y"}}};
  study.defaults = {{"a", 0.0}, {"b", 0.0}, {"p", 2.0}};
  study.series.lengths = {3};
  study.derived_measures = {{"d", "s - m"}};
  set_measures(study,
               {{"m", ""},
                {"s", "", Measure::Shape::series, true, {}, true},
                {"v", "", Measure::Shape::scalar, true, {{"w", {"i", "j"}}}}},
               "t");
  add_computed_arrays(study);
  return study;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  static const Study study = make_study();
  const EffectScope scope(study);
  ClaimCases cases(scope, {"claim", {std::string(data, data + size)}, Bounds{0, 1}});
  Effect& effect = cases.effects.front();
  EffectEvaluator evaluator(scope, effect, study);
  ResultBatch batch = {{{0, 1}}, {Status::done}, {}, {}};
  for (const Index width : study.get_array_widths()) batch.values.emplace_back(width, 2.0);
  TermTable table;
  table.resize(3, effect);
  evaluator.read_runs(batch, std::vector<RunIndices>{{0, 0, 0}, {0, 0, 1}, {0, 0, 2}}, table);
  std::vector<Index> points;
  effect.get_input_points(scope, cases.cases.back().point, points);
  SeedValues values;
  evaluator.evaluate_seeds(points, std::vector(points.size(), PointRuns{&table}), {0, 3}, values);
  EffectSample sample;
  sample.add_seeds(values);
  VerdictRule(study, cases.claim).estimate_case(sample, evaluator, 2);
  return 0;
} catch (const lexsweep::InputError&) {
  return 0;
}
