#include <array>
#include <format>
#include <utility>

#include "search/sampler.hpp"
#include "search/search_point_sampler.hpp"

namespace lexsweep {
namespace {

// The last axis of a search is `evaluation`. It has a row for each setting that one point
// evaluates, and one more for the answer.
class SearchSampler final : public Sampler {
 public:
  using Sampler::Sampler;

  bool is_adaptive() const override { return true; }
  InitialCells get_initial_cells() const override { return {study_.space.run_count(), row_count_}; }

  std::map<std::string, std::string> get_file_attributes() const override {
    constexpr std::array goal_names = {"minimize", "maximize", "solve"};
    return {
        {"lexsweep_search", std::format("{} {} {}", goal_names.at(std::to_underlying(search_.goal)),
                                        search_.measure, to_text(search_.target))}};
  }
  Index get_answer_count() const override { return study_.space.point_count() / row_count_; }

  bool can_replay_decisions() const override { return search_.version == Search::current_version; }
  StringList get_decision_measures() const override { return {search_.measure}; }
  SlotLayout get_slot_layout() const override {
    return {.row_count = row_count_, .seed_count = study_.space.seeds.size()};
  }
  std::unique_ptr<PointSampler> make_point_sampler(std::span<const Index> rows) const override {
    return std::make_unique<SearchPointSampler>(study_, rows);
  }

  std::pair<std::string, std::string> describe_axis(const Axis& axis) const override {
    if (&axis != &study_.space.axes.back()) return Sampler::describe_axis(axis);
    return {"evaluations",
            std::format("{}up to {} at each point, and then the answer on fresh seeds",
                        is_estimate_upper_bound() ? "" : "until restarts agree, ", row_count_ - 1)};
  }
  bool is_estimate_upper_bound() const override {
    return search_.goal == Search::Goal::solve || search_.min_evaluations > 0;
  }
  std::optional<Index> estimate_seed_count(const PointSampler& sampler, Index row) const override {
    const Index seed_count = study_.space.seeds.size();
    return row * seed_count < sampler.estimate_run_count() ? seed_count : 0;
  }

 private:
  const Search& search_ = *study_.search;
  const Index row_count_ = study_.space.axes.back().size();
};

}  // namespace

std::unique_ptr<Sampler> make_search_sampler(const Study& study) {
  return std::make_unique<SearchSampler>(study);
}

}  // namespace lexsweep
