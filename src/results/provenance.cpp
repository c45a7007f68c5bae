#include "results/provenance.hpp"

#include <format>

#include "base/names.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {

std::string describe_mismatches(std::span<const Mismatch> mismatches) {
  StringList measures;
  for (const Mismatch& mismatch : mismatches) measures = merge_names(measures, {mismatch.measure});
  return std::format(
      "Not repeatable: {0} changed when a fresh process repeated the run at {1}, so the stored "
      "values depend on more than the seed and the parameters.\n"
      "  Look for an unseeded generator, or for a global variable or cache that runs change. "
      "Correct the model, and add --redo seed=all.\n"
      "  If the measure is meant to vary, such as a time, declare that and add --keep: "
      "unrepeatable=\"{2}\" in Python's lexsweep.model or R's lexsweep_model, or repeatable false "
      "in a command's or C++ model's measure.",
      format_quoted_list(measures), mismatches.front().run_description, measures.front());
}

std::string format_versions(const Versions& versions) {
  StringList items;
  for (const auto& [name, version] : versions) items.push_back(std::format("{} {}", name, version));
  return join(items, ", ");
}

std::string describe_version_changes(const Log& log, const Versions& versions) {
  if (log.environments.empty()) return {};
  StringList changes;
  for (const auto& [name, old_version] : log.environments.back().versions) {
    if (const auto match = versions.find(name);
        match != versions.end() && match->second != old_version)
      changes.push_back(std::format("{}, from {} to {}", name, old_version, match->second));
  }
  return join(changes, "; ");
}

}  // namespace lexsweep
