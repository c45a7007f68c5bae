#include "study/measure_types.hpp"

#include <format>

#include "lexsweep/text.hpp"
#include "study/formula/formula.hpp"
#include "study/measures.hpp"

namespace lexsweep {
namespace {

MeasureType apply_study_bounds(const Study& study, std::string_view measure, MeasureType type) {
  if (study.bounds.empty()) return type;
  const auto entry = study.bounds.find(fold_case(measure));
  if (entry == study.bounds.end()) return type;
  const Bounds& bounds = entry->second;
  return type.is_boolean && bounds.low <= 0 && bounds.high >= 1 ? type : MeasureType{bounds};
}

// A proportion that is computed in floating point can exceed 1 by a rounding error.
Bounds add_rounding_tolerance(Bounds bounds) {
  const double width = bounds.high - bounds.low;
  const auto get_tolerance = [&](double bound) {
    return 1e-9 * std::max(std::abs(bound), std::isfinite(width) ? width : 1);
  };
  return {bounds.low - get_tolerance(bounds.low), bounds.high + get_tolerance(bounds.high)};
}

Index get_run_cell(const ResultBatch& batch, Index run_index) {
  auto range = batch.cells.begin();
  for (; run_index >= range->size(); ++range) run_index -= range->size();
  return range->begin + run_index;
}

}  // namespace

MeasureType get_measure_type(const Study& study, std::string_view measure) {
  std::optional<std::size_t> index = find_measure(study, measure);
  if (!index) index = find_name_index(measure, get_names(study.arrays));
  return apply_study_bounds(study, measure, index ? study.arrays[*index].type : MeasureType());
}

MeasureType merge_types(const MeasureType& first, const MeasureType& second) {
  return {{std::min(first.bounds.low, second.bounds.low),
           std::max(first.bounds.high, second.bounds.high)},
          first.is_boolean && second.is_boolean};
}

void infer_formula_types(Study& study) {
  for (const auto& [name, text] : study.derived_measures) {
    const Formula formula(text);
    std::vector<MeasureType> variable_types;
    for (const std::string& variable : formula.get_variables()) {
      // A numeric parameter counts as unbounded, since its limits far exceed its values in a study.
      const auto parameter = find_name_index(variable, get_names(study.defaults));
      const bool is_flag =
          parameter && std::holds_alternative<bool>(study.defaults[*parameter].value);
      variable_types.push_back(is_flag ? MeasureType::boolean()
                                       : get_measure_type(study, variable));
    }
    study.arrays[*find_measure(study, name)].type = formula.infer_type(variable_types);
  }
}

BoundsChecker::BoundsChecker(const Study& study) : study_(study) {
  for (const std::size_t index : get_top_level_indices(study)) {
    const StoredArray& measure = study.arrays[index];
    const MeasureType type = apply_study_bounds(study, measure.name, measure.type);
    if (type == MeasureType()) continue;
    arrays_.push_back({index, type});
    if (measure.ends_early) arrays_.push_back({measure.last_value_array, type});
  }
}

std::optional<std::string> BoundsChecker::find_violation(const ResultBatch& batch) const {
  if (batch.run_count() == 0) return std::nullopt;
  for (const auto& [index, type] : arrays_) {
    const std::vector<double>& values = batch.values[index];
    const Bounds allowed_bounds = add_rounding_tolerance(type.bounds);
    const auto invalid_value = std::ranges::find_if(values, [&](double value) {
      return value < allowed_bounds.low || value > allowed_bounds.high ||
             (type.is_boolean && value != 0 && value != 1 && !std::isnan(value));
    });
    if (invalid_value == values.end()) continue;
    const Index run_index = (invalid_value - values.begin()) / (values.size() / batch.run_count());
    return std::format(
        "at {}, {} is {}, {}", study_.space.describe_cell(get_run_cell(batch, run_index)),
        get_owning_measure(study_, index).name, to_text(*invalid_value),
        type.is_boolean ? "but it is declared as Boolean"
                        : std::format("which is outside its bounds [{}, {}]. Widen them under "
                                      "'bounds' in the job, or correct the model",
                                      to_text(type.bounds.low), to_text(type.bounds.high)));
  }
  return std::nullopt;
}

}  // namespace lexsweep
