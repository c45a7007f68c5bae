#include "search/sampler.hpp"

#include <format>

#include "lexsweep/text.hpp"

namespace lexsweep {

std::string Sampler::describe_seeds() const {
  const Seeds& seeds = study_.space.seeds;
  return std::format("{} (from {} to {})", seeds.size(), seeds[0], seeds[seeds.size() - 1]);
}

std::pair<std::string, std::string> Sampler::describe_axis(const Axis& axis) const {
  const std::string rows =
      axis.is_design() ? std::format("{} of {}", axis.kind, join(get_names(axis.columns), ", "))
                       : format_value_list(axis.get_coordinates().front().values);
  return {axis.name, std::format("{} ({})", axis.size(), rows)};
}

std::unique_ptr<Sampler> make_sampler(const Study& study) {
  if (study.precision) return make_precision_sampler(study);
  if (study.search) return make_search_sampler(study);
  return std::make_unique<Sampler>(study);
}

}  // namespace lexsweep
