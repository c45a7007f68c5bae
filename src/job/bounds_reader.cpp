#include "job/bounds_reader.hpp"

#include <format>

#include "study/values.hpp"

namespace lexsweep {
namespace {

Bounds read_bounds_pair(const Node& pair, const std::string& measure) {
  if (!pair.is_list() || pair.items.size() != 2) {
    pair.throw_error(
        std::format("give the bounds of {0} as a list of two numbers, as in {0}: [0, 1]. "
                    "Write decimals with a point, and .inf for no bound",
                    measure));
  }
  const auto read_bound = [&](const Node& bound_node) {
    const std::string& text = bound_node.get_scalar("a bound");
    return bound_node.with_location([&] { return read_number(text, "a bound"); });
  };
  const Bounds bounds = {read_bound(*pair.items[0]), read_bound(*pair.items[1])};
  if (bounds.low >= bounds.high)
    pair.throw_error(std::format("the lower bound of {} must be below its upper bound", measure));
  return bounds;
}

}  // namespace

void read_measure_bounds(const Node* block, const Description& model, Study& study) {
  for (const auto& [name, bounds] : model.measure_bounds) study.bounds[fold_case(name)] = bounds;
  if (block == nullptr) return;
  const StringList derived_names = get_names(study.derived_measures);
  for (const auto& [key, pair] : block->get_entries("bounds")) {
    if (find_name_index(key->text, get_names(model.parameters))) {
      key->throw_error(
          std::format("{} is a parameter, but 'bounds' is for measures. A searched parameter's "
                      "range goes under 'search'",
                      key->text));
    }
    if (!study.has_dynamic_schema) {
      key->match_scalar(merge_names(get_names(model.measures), derived_names), "measure");
    } else if (!find_name_index(key->text, derived_names)) {
      // With a dynamic schema, a misspelt measure name is detectable only at run time.
      study.required_measures = merge_names(study.required_measures, {key->text});
    }
    study.bounds[fold_case(key->text)] = read_bounds_pair(*pair, key->text);
  }
}

}  // namespace lexsweep
