#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "search/point_coordinator.hpp"
#include "search/point_sampler.hpp"
#include "study/study.hpp"

namespace lexsweep {

// The cells that a job requests before it has any result.
struct InitialCells {
  Index end = 0, stride = 1;

  bool contains(Index cell) const { return cell < end && cell % stride == 0; }
};

// The mapping from one PointSampler's slots to the study's cells.
struct SlotLayout {
  // The number of consecutive points per sampler. In a search, the size of the axis `evaluation`.
  Index row_count = 1;
  // Each row has `seed_count` slots, for the seeds that start at `first_seed_index`.
  Index first_seed_index = 0, seed_count = 0;
};

// The strategy that selects a study's runs. A grid requests every cell at once; a precision,
// `until: decided` and a search are adaptive, and select runs from previous results. Outside this
// layer, only the code that reads, stores or merges a sampler's settings tests which kind a study
// has, as does `best`. The default implementations are those of a grid. A sampler is stateless,
// reads no clock and does no I/O.
class Sampler {
 public:
  explicit Sampler(const Study& study) : study_(study) {}
  virtual ~Sampler() = default;

  // Requestable cells.

  virtual bool is_adaptive() const { return false; }
  virtual InitialCells get_initial_cells() const { return {study_.space.run_count()}; }
  // Returns the study's seeds and any others that may be requested. Cells are in seed-major order,
  // so appending seeds does not renumber them.
  virtual Seeds get_requestable_seeds() const { return study_.space.seeds; }
  // Returns the prefix of get_requestable_seeds() that a file must store to include `last_seed`.
  virtual Seeds get_stored_seeds(Index /*last_seed*/) const { return study_.space.seeds; }
  // Throws an InputError if the study cannot be divided among the shards of a job array.
  virtual void check_can_be_sharded() const {}

  // Additions to the results file.

  virtual std::map<std::string, std::string> get_file_attributes() const { return {}; }
  // Returns the number of records in the array `lexsweep_answers`.
  virtual Index get_answer_count() const { return 0; }

  // Adaptive sampling, used by AdaptiveStudy.

  // Whether replaying a stored study's runs reproduces its original decisions.
  virtual bool can_replay_decisions() const { return false; }
  // Returns the names of the measures whose final values the point samplers read.
  virtual StringList get_decision_measures() const { return {}; }
  virtual SlotLayout get_slot_layout() const { return {.seed_count = study_.space.seeds.size()}; }
  // Returns a sampler for the point with the axis indices `rows`, or null unless is_adaptive().
  virtual std::unique_ptr<PointSampler> make_point_sampler(std::span<const Index> /*rows*/) const {
    return nullptr;
  }

  virtual std::unique_ptr<PointCoordinator> make_coordinator() const {
    return std::make_unique<PointCoordinator>();
  }

  // Output of `lexsweep plan`.

  // These return the text of the line for the seeds, and the label and text of the line for `axis`.
  virtual std::string describe_seeds() const;
  virtual std::pair<std::string, std::string> describe_axis(const Axis& axis) const;
  // Whether estimating the run count requires pilot runs at each point.
  virtual bool needs_pilot() const { return false; }
  // Whether the estimated number of runs is an upper bound.
  virtual bool is_estimate_upper_bound() const { return false; }
  // Returns the expected final seed count of `row`, or nullopt if `sampler` has too few results.
  virtual std::optional<Index> estimate_seed_count(const PointSampler& /*sampler*/,
                                                   Index /*row*/) const {
    return study_.space.seeds.size();
  }

 protected:
  const Study& study_;
};

// make_sampler() selects the sampler that `study` specifies. In all three functions, `study` must
// outlive the result.
std::unique_ptr<Sampler> make_sampler(const Study& study);
std::unique_ptr<Sampler> make_precision_sampler(const Study& study);
std::unique_ptr<Sampler> make_search_sampler(const Study& study);

}  // namespace lexsweep
