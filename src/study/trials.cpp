#include "study/trials.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "study/measures.hpp"
#include "study/values.hpp"

namespace lexsweep {

bool has_stored_trials(const Study& study) {
  return std::ranges::contains(study.arrays, ArrayRole::run_seed, &StoredArray::role);
}

void store_trials(const Study& study, const Trials& trials, ResultBatch& batch) {
  if (trials.empty()) return;
  const Space& space = study.space;
  const Index point_count = space.point_count();
  const std::size_t seed_array = *find_measure(study, run_seed_name);
  std::vector<std::size_t> parameter_arrays;
  parameter_arrays.reserve(space.searched.size());
  for (const SearchParameter& parameter : space.searched)
    parameter_arrays.push_back(*find_measure(study, parameter.name));
  std::vector<Index> rows(space.axes.size());
  Index run_index = 0;
  for_each_index(batch.cells, [&](Index cell) {
    const Trial& trial = trials.at(cell % point_count);
    space.get_rows(cell, rows);
    for (const auto& [parameter, array, value] :
         std::views::zip(space.searched, parameter_arrays, trial.values)) {
      const Value* case_value =
          std::isnan(value) ? space.find_value(parameter.name, rows) : nullptr;
      batch.values[array][run_index] = case_value != nullptr ? to_number(*case_value) : value;
    }
    batch.values[seed_array][run_index++] =
        static_cast<double>(space.seeds[cell / point_count] + trial.seed_offset);
  });
}

Trial load_trial(const Study& study, Index cell,
                 const std::function<double(std::string_view)>& read_value) {
  const Space& space = study.space;
  std::vector<Index> rows(space.axes.size());
  space.get_rows(cell, rows);
  Trial trial = {
      static_cast<Index>(read_value(run_seed_name)) - space.seeds[cell / space.point_count()], {}};
  for (const SearchParameter& parameter : space.searched)
    trial.values.push_back(space.is_searched_at(parameter, rows) ? read_value(parameter.name)
                                                                 : std::nan(""));
  return trial;
}

}  // namespace lexsweep
