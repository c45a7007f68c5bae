#include <bit>
#include <format>
#include <ranges>

#include "lexsweep/text.hpp"
#include "search/claim_coordinator.hpp"
#include "search/precision_point_sampler.hpp"
#include "search/sampler.hpp"

namespace lexsweep {
namespace {

// A job with a precision can request every seed up to Precision::max. Its file stores only a prefix
// of those seeds, and is extended on demand.
class PrecisionSampler : public Sampler {
 public:
  using Sampler::Sampler;

  bool is_adaptive() const override { return true; }
  InitialCells get_initial_cells() const override {
    return {precision_.min * study_.space.point_count()};
  }

  Seeds get_requestable_seeds() const override {
    Ranges ranges = study_.space.seeds.get_ranges();
    ranges.push_back({precision_.first_seed, precision_.first_seed + precision_.max});
    return Seeds(ranges);
  }

  // The seed count is rounded up to a power of two, so that it is independent of the request order.
  Seeds get_stored_seeds(Index last_seed) const override {
    constexpr Index min_capacity = 64;
    const Index seed_count = last_seed + 1 - std::min(last_seed + 1, precision_.first_seed);
    const Index capacity = std::min(
        precision_.max, std::bit_ceil(std::max({seed_count, precision_.min, min_capacity})));
    const Index end = std::max(last_seed + 1, precision_.first_seed + capacity);
    const Seeds requestable = get_requestable_seeds();
    Ranges prefix;
    for (const Range& range : requestable.get_ranges()) {
      if (range.begin < end) prefix.push_back({range.begin, std::min(range.end, end)});
    }
    return Seeds(prefix);
  }

  std::map<std::string, std::string> get_file_attributes() const override {
    return {{"lexsweep_precision", join(get_decision_measures(), " ")}};
  }

  bool can_replay_decisions() const override { return true; }
  StringList get_decision_measures() const override {
    return {std::from_range, precision_.half_widths | std::views::keys};
  }
  SlotLayout get_slot_layout() const override {
    return {.first_seed_index = study_.space.seeds.find_index(precision_.first_seed).value_or(0),
            .seed_count = precision_.max};
  }
  std::unique_ptr<PointSampler> make_point_sampler(std::span<const Index> /*rows*/) const override {
    return std::make_unique<PrecisionPointSampler>(precision_);
  }

  std::string describe_seeds() const override {
    return std::format("from {} to {} at each point, as the precision needs", precision_.min,
                       precision_.max);
  }
  bool needs_pilot() const override { return true; }
  std::optional<Index> estimate_seed_count(const PointSampler& sampler,
                                           Index /*row*/) const override {
    if (std::ranges::count_if(sampler.status, has_executed) < 2) return std::nullopt;
    return sampler.estimate_run_count();
  }

 protected:
  const Precision& precision_ = *study_.precision;
};

// Chooses seed counts from claims, whose effects combine several points.
class ClaimSampler final : public PrecisionSampler {
 public:
  using PrecisionSampler::PrecisionSampler;

  void check_can_be_sharded() const override {
    throw InputError(std::format(
        "a study with {} compares points as it runs, so it cannot be split into the shards of a "
        "job array. Run it as one job with many tasks, as in lexsweep submit --ntasks 100",
        precision_.until_decided ? "'until: decided'" : "a precision for an effect"));
  }
  StringList get_decision_measures() const override { return {}; }
  std::unique_ptr<PointSampler> make_point_sampler(std::span<const Index> /*rows*/) const override {
    return std::make_unique<LinkedPointSampler>(precision_);
  }
  std::unique_ptr<PointCoordinator> make_coordinator() const override {
    return make_claim_coordinator(study_);
  }

  std::string describe_seeds() const override {
    return std::format("from {} to {} at each point, as the claims need", precision_.min,
                       precision_.max);
  }
  bool needs_pilot() const override { return false; }
  bool is_estimate_upper_bound() const override { return true; }
  std::optional<Index> estimate_seed_count(const PointSampler& sampler,
                                           Index /*row*/) const override {
    const bool can_grow =
        !sampler.is_finished && dynamic_cast<const LinkedPointSampler&>(sampler).is_used;
    return can_grow ? precision_.max : sampler.requested_count;
  }
};

}  // namespace

std::unique_ptr<Sampler> make_precision_sampler(const Study& study) {
  if (study.precision->uses_claims()) return std::make_unique<ClaimSampler>(study);
  return std::make_unique<PrecisionSampler>(study);
}

}  // namespace lexsweep
