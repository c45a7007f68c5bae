#include "study/value_comparator.hpp"

#include <algorithm>
#include <cmath>

#include "study/measures.hpp"

namespace lexsweep {

ValueComparator::ValueComparator(const Study& study)
    : study_(study), widths_(study.get_array_widths()) {
  // Older files store a series' last value and last step only if `record` includes that step.
  const bool can_lack_last_values =
      !study.has_dynamic_schema && !study.series.is_unfiltered() && !study.series.is_last_requested;
  for (std::size_t array = 0; array < study.arrays.size(); ++array) {
    can_have_missing_values_.push_back(
        (study.arrays[array].parent && can_lack_last_values) ||
        find_name_index(get_owning_measure(study, array).name, study.added_measures));
  }
}

StringList ValueComparator::find_changed_measures(RunValues first, RunValues second) const {
  StringList names;
  for (std::size_t array = 0; array < widths_.size(); ++array) {
    const Measure& measure = get_owning_measure(study_, array);
    if (!measure.repeatable) continue;
    const auto get_values = [&](RunValues run) {
      const std::span values = run.arrays[array];
      return values.empty() ? values : values.subspan(run.index * widths_[array], widths_[array]);
    };
    const auto are_values_consistent = [allows_missing = can_have_missing_values(array)](double a,
                                                                                         double b) {
      return a == b ||
             (allows_missing ? std::isnan(a) || std::isnan(b) : std::isnan(a) && std::isnan(b));
    };
    if (!std::ranges::equal(get_values(first), get_values(second), are_values_consistent) &&
        !std::ranges::contains(names, measure.name))
      names.push_back(measure.name);
  }
  return names;
}

}  // namespace lexsweep
