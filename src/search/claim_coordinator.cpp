// Points that some verdict uses together form a component. Each component proceeds in rounds,
// independently of the others. Once all its requested runs have ended, each case is checked on the
// seeds that all its points have, and a case that needs more requests them at its own points. A
// decided case is checked again if other cases add seeds at all its points.
//
// Invariants:
// - Every requested seed count is a check of the Precision.
// - Requests depend only on the values of the runs requested before, so they are independent of
//   timing, and replaying the finished runs reproduces them.
// - When a component is finished, each case was last checked on the seeds that `lexsweep claims`
//   uses.
#include "search/claim_coordinator.hpp"

#include <boost/pending/disjoint_sets.hpp>
#include <deque>
#include <format>
#include <ranges>
#include <set>

#include "claims/sequential_claim.hpp"

namespace lexsweep {
namespace {

// A set of slots that tracks how many leading slots it contains.
class SlotSet {
 public:
  void insert(Index slot) {
    if (slot >= has_slot_.size()) has_slot_.resize(slot + 1);
    has_slot_[slot] = true;
    while (prefix_size_ < has_slot_.size() && has_slot_[prefix_size_]) ++prefix_size_;
  }
  Index get_prefix_size() const { return prefix_size_; }

 private:
  std::vector<bool> has_slot_;
  Index prefix_size_ = 0;
};

class ClaimCoordinator final : public PointCoordinator {
 public:
  explicit ClaimCoordinator(const Study& study)
      : precision_(*study.precision), scope_(study), points_(study.space.point_count()) {
    scope_.is_schema_open = study.has_dynamic_schema;
    for (const Claim& claim : study.claim_set.claims) {
      const auto half_width = precision_.effect_half_widths.find(claim.name);
      const bool has_half_width = half_width != precision_.effect_half_widths.end();
      if (has_half_width || (claim.target && precision_.until_decided))
        claims_.emplace_back(scope_, claim, has_half_width ? half_width->second : HUGE_VAL);
    }
    // The precision of a measure is that of an effect without brackets.
    for (const auto& [measure, half_width] : precision_.half_widths) {
      claims_.emplace_back(scope_,
                           Claim{.name = measure,
                                 .effects = {'`' + measure + '`'},
                                 .skip_missing = precision_.skip_missing},
                           half_width);
    }
  }

  void add_point(Index point, PointSampler& sampler) override {
    points_[point].sampler = &dynamic_cast<LinkedPointSampler&>(sampler);
  }

  void set_schema(const Study& schema) override {
    bool have_types_changed = false;
    for (SequentialClaim& claim : claims_) have_types_changed |= claim.set_schema(schema);
    if (components_.empty()) {
      find_components();
    } else if (!have_types_changed) {
      return;
    }
    for (Component& component : components_) restart_component(component);
  }

  std::vector<std::size_t> get_decision_arrays() const override {
    std::set<std::size_t> arrays;
    for (const SequentialClaim& claim : claims_) arrays.insert_range(claim.get_arrays());
    return {std::from_range, arrays};
  }

  void add_run(Index point, Index slot, const RunReference& run) override {
    PointState& state = points_[point];
    const bool was_waiting = state.is_waiting();
    bool is_ready = true;
    for (SequentialClaim* claim : state.claims) is_ready &= claim->add_run(point, slot, run);
    state.stored_slots.insert(slot);
    if (is_ready) state.ready_slots.insert(slot);
    Component& component = components_[state.component];
    if (was_waiting && !state.is_waiting() && --component.waiting_count == 0)
      ready_components_.push_back(&component);
  }

  void add_failed_run(Index point, Index slot) override {
    points_[point].stored_slots.insert(slot);
  }

  std::vector<Index> update_requests() override {
    std::vector<Index> changed_points;
    for (Component* component : std::exchange(ready_components_, {})) {
      while (component->waiting_count == 0 && !component->is_finished) decide_round(*component);
      changed_points.append_range(component->points);
    }
    return changed_points;
  }

  std::vector<LogMessage> get_messages() const override {
    std::vector<LogMessage> messages;
    for (const Component& component : components_) {
      if (!component.is_finished) continue;
      for (const auto& [claim, group] : component.groups) {
        if (auto message = claim->get_message(group)) messages.push_back(std::move(*message));
      }
    }
    std::ranges::stable_partition(
        messages, [](const LogMessage& message) { return message.kind == EventKind::failure; });
    return messages;
  }

 private:
  struct PointState {
    bool is_waiting() const { return ready_slots.get_prefix_size() < sampler->requested_count; }

    LinkedPointSampler* sampler = nullptr;  // null if the point is not sampled
    std::vector<SequentialClaim*> claims;   // those that read its runs
    SlotSet stored_slots;                   // runs that have ended in any attempt
    SlotSet ready_slots;                    // those of them that will not be repeated
    std::size_t component = 0;
  };

  struct Component {
    std::vector<Index> points;
    std::vector<std::pair<SequentialClaim*, Index>> groups;
    Index waiting_count = 0;  // the points with a requested run that is not ready
    bool is_finished = false;
  };

  void find_components() {
    boost::disjoint_sets_with_storage<> sets(points_.size());
    std::vector<std::tuple<SequentialClaim*, Index, Index>> groups;  // each with one of its points
    for (SequentialClaim& claim : claims_) {
      for (Index group = 0; group < claim.get_group_count(); ++group) {
        const std::vector<Index> points = claim.get_group_points(group);
        if (std::ranges::any_of(points,
                                [&](Index point) { return points_[point].sampler == nullptr; }))
          continue;
        groups.emplace_back(&claim, group, points.front());
        for (const Index point : points) {
          sets.union_set(point, points.front());
          PointState& state = points_[point];
          state.sampler->is_used = true;
          if (!std::ranges::contains(state.claims, &claim)) state.claims.push_back(&claim);
        }
      }
    }
    std::map<Index, std::size_t> components_by_root;
    for (Index point = 0; point < points_.size(); ++point) {
      if (points_[point].sampler == nullptr) continue;
      const auto [entry, is_new] =
          components_by_root.try_emplace(sets.find_set(point), components_.size());
      if (is_new) components_.emplace_back();
      components_[points_[point].component = entry->second].points.push_back(point);
    }
    for (const auto& [claim, group, point] : groups)
      components_[points_[point].component].groups.emplace_back(claim, group);
  }

  // Discards the decisions of `component`, so that they are replayed.
  void restart_component(Component& component) {
    for (const Index point : component.points) {
      LinkedPointSampler& sampler = *points_[point].sampler;
      sampler.requested_count = precision_.min;
      sampler.is_finished = sampler.has_invalid_effect = false;
    }
    for (const auto& [claim, group] : component.groups) claim->reset_group(group);
    component.is_finished = false;
    count_waiting_points(component);
    if (component.waiting_count == 0) ready_components_.push_back(&component);
  }

  void count_waiting_points(Component& component) {
    component.waiting_count = std::ranges::count_if(
        component.points, [&](Index point) { return points_[point].is_waiting(); });
  }

  void decide_round(Component& component) {
    const auto get_seed_count = [&](Index point) {
      return points_[point].sampler->requested_count;
    };
    for (const auto& [claim, group] : component.groups) claim->check_group(group, get_seed_count);
    for (const Index point : component.points) points_[point].sampler->expected_count = 0;
    bool has_grown = false;
    const auto request_seeds = [&](Index point, Index seed_count, Index expected_count) {
      LinkedPointSampler& sampler = *points_[point].sampler;
      has_grown |= seed_count > sampler.requested_count;
      sampler.requested_count = std::max(sampler.requested_count, seed_count);
      sampler.expected_count = std::max(sampler.expected_count, expected_count);
    };
    for (const auto& [claim, group] : component.groups) claim->request_seeds(group, request_seeds);
    // An earlier job may have finished further seeds. `lexsweep claims` uses them, so check them
    // too.
    if (!has_grown) {
      for (const Index point : component.points)
        request_seeds(point,
                      precision_.round_down_to_check(points_[point].stored_slots.get_prefix_size()),
                      0);
    }
    has_grown ? count_waiting_points(component) : finish_component(component);
  }

  void finish_component(Component& component) {
    component.is_finished = true;
    for (const Index point : component.points) points_[point].sampler->is_finished = true;
    points_[component.points.front()].sampler->has_invalid_effect = std::ranges::any_of(
        component.groups,
        [](const auto& entry) { return entry.first->find_invalid_case(entry.second).has_value(); });
  }

  const Precision& precision_;
  EffectScope scope_;
  std::deque<SequentialClaim> claims_;
  std::vector<PointState> points_;
  std::vector<Component> components_;
  std::vector<Component*> ready_components_;
};

}  // namespace

std::unique_ptr<PointCoordinator> make_claim_coordinator(const Study& study) {
  return std::make_unique<ClaimCoordinator>(study);
}

}  // namespace lexsweep
