#include "results/answers.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "study/measures.hpp"
#include "study/trials.hpp"

namespace lexsweep {
namespace {

SearchAnswers reconstruct_answers(const ResultsFile& file) {
  const Study& study = file.get_study();
  const Index point_count = study.space.point_count(), row_count = study.space.axes.back().size();
  SearchAnswers answers;
  file.scan_status([&](Index cell, std::span<const Status> block) {
    for (const Status status : block) {
      const Index point = cell++ % point_count;
      if (status == Status::unrequested) continue;
      SearchAnswer& answer =
          answers.try_emplace(point / row_count, SearchAnswer{.is_finished = true}).first->second;
      answer.is_finished &= has_executed(status);
      if (has_executed(status))
        answer.evaluation_count = std::max(answer.evaluation_count, point % row_count + 1);
    }
  });
  for (SearchAnswer& answer : answers | std::views::values) answer.note = "no answer";
  for (const Index point : find_check_points(file)) {
    SearchAnswer& answer = answers[point / row_count];
    if (!answer.is_finished) continue;
    answer.check_row = answer.evaluation_count = point % row_count;
    answer.note = "from lexsweep 0.3, which did not check its answers";
    const Trial trial = read_trial(file, point, study, point).begin()->second;
    for (const auto& [parameter, value] : std::views::zip(study.space.searched, trial.values)) {
      if (!std::isnan(value)) answer.values[parameter.name] = value;
    }
  }
  return answers;
}

}  // namespace

Trials read_trial(const ResultsFile& file, Index source_cell, const Study& study, Index cell) {
  if (!has_stored_trials(study) || !has_stored_trials(file.get_study())) return {};
  Status status = Status::pending;
  file.read_status(source_cell, {&status, 1});
  if (!has_executed(status)) return {};
  const auto read_value = [&](std::string_view name) {
    double value = std::nan("");
    if (const auto array = find_name_index(name, get_names(file.get_study().arrays)))
      file.read_values(*array, source_cell, {&value, 1});
    return value;
  };
  return {{cell % study.space.point_count(), load_trial(study, cell, read_value)}};
}

SearchAnswers read_answers(const ResultsFile& file) {
  if (!has_stored_trials(file.get_study())) return {};
  return file.has_answer_records() ? file.read_answer_records() : reconstruct_answers(file);
}

std::set<Index> find_check_points(const ResultsFile& file) {
  const Space& space = file.get_study().space;
  const std::size_t seed_array = *find_measure(file.get_study(), run_seed_name);
  const Index point_count = space.point_count();
  std::set<Index> points;
  std::vector<double> run_seeds;
  file.scan_status([&](Index first_cell, std::span<const Status> block) {
    run_seeds.resize(block.size());
    file.read_values(seed_array, first_cell, run_seeds);
    for (Index index = 0; index < block.size(); ++index) {
      const Index cell = first_cell + index;
      if (has_executed(block[index]) &&
          run_seeds[index] ==
              static_cast<double>(space.seeds[cell / point_count] + space.seeds.get_span()))
        points.insert(cell % point_count);
    }
  });
  return points;
}

}  // namespace lexsweep
