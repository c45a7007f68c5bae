#include "query/best.hpp"

#include <format>

#include "lexsweep/text.hpp"
#include "query/csv.hpp"
#include "results/answers.hpp"
#include "study/measure_reader.hpp"

namespace lexsweep {
namespace {

Space remove_evaluation_axis(Space space) {
  space.axes.pop_back();
  return space;
}

class BestTable {
 public:
  BestTable(const ResultsFile& file, std::ostream& output)
      : output_(output),
        file_(file),
        study_(file.get_study()),
        columns_(remove_evaluation_axis(study_.space), {"evaluations", "note"}) {
    for (const Measure& measure : get_top_level_measures(study_)) {
      const bool has_other_column = measure.name == run_seed_name ||
                                    find_by_name(study_.space.searched, measure.name) != nullptr;
      if (measure.dimensions.empty() && !has_other_column)
        measures_.emplace_back(measure.name, MeasureReader(study_, measure.name));
    }
  }

  void write_table() {
    csv_.add_cells(columns_.get_header());
    for (const SearchParameter& parameter : study_.space.searched) {
      csv_.add_text(parameter.name);
      if (is_solve_)
        csv_.add_text(parameter.name + "_low"), csv_.add_text(parameter.name + "_high");
    }
    for (const auto& [name, reader] : measures_) csv_.add_text(name);
    csv_.add_cells("evaluations,note,");
    csv_.end_row();
    SearchAnswers answers = read_answers(file_);
    // A newly requested search has no answer record yet, so iterate over statuses.
    std::vector<Status> first_status(1);
    for (Index point = 0; point < point_count_; point += row_count_) {
      file_.read_status(point, first_status);
      if (first_status.front() != Status::unrequested)
        write_row(point, answers[point / row_count_]);
      csv_.flush_if_large(output_);
    }
    csv_.flush(output_);
  }

 private:
  void write_row(Index first_point, const SearchAnswer& answer) {
    std::vector<Index> rows(study_.space.axes.size());
    study_.space.get_rows(first_point, rows);
    csv_.add_cells(columns_.format_cells(std::span(rows).first(rows.size() - 1)));
    for (const SearchParameter& parameter : study_.space.searched) {
      const auto value = answer.values.find(parameter.name);
      const bool has_value = value != answer.values.end(),
                 has_interval = has_value && answer.interval;
      csv_.add_number(has_value ? value->second : std::nan(""));
      if (!is_solve_) continue;
      csv_.add_number(has_interval ? answer.interval->low : std::nan(""));
      csv_.add_number(has_interval ? answer.interval->high : std::nan(""));
    }
    const Index check_point = first_point + answer.check_row.value_or(0);
    std::vector<Status> status(answer.check_row ? study_.space.seeds.size() : 0);
    for (Index seed = 0; seed < status.size(); ++seed)
      file_.read_status(seed * point_count_ + check_point, std::span(status).subspan(seed, 1));
    const bool has_means = !status.empty() && std::ranges::all_of(status, has_values);
    const bool is_finished = answer.is_finished && std::ranges::all_of(status, has_executed);
    StringList notes = {is_finished ? answer.note : "unfinished"};
    for (const auto& [name, reader] : measures_) {
      const Moments moments = has_means ? read_moments(reader, check_point) : Moments();
      csv_.add_number(moments.count > 0 ? moments.mean : std::nan(""));
      if (moments.count == 0 || moments.count == status.size()) continue;
      notes.push_back(std::format("the mean of {} has n = {} and missing = {}", name, moments.count,
                                  status.size() - moments.count));
    }
    std::erase(notes, "");
    csv_.add_integer(static_cast<std::int64_t>(answer.evaluation_count));
    csv_.add_text(join(notes, "; "));
    csv_.end_row();
  }

  Moments read_moments(const MeasureReader& reader, Index point) const {
    const std::size_t array = *reader.get_final_array();
    ResultBatch batch;
    batch.values.resize(array + 1);
    batch.values[array].resize(file_.get_width(array));
    std::vector<double> values;
    for (Index cell = point; cell < study_.space.run_count(); cell += point_count_) {
      file_.read_values(array, cell, batch.values[array]);
      values.push_back(reader.get_value({batch, 0, cell}));
    }
    return compute_moments(values);
  }

  std::ostream& output_;
  const ResultsFile& file_;
  const Study& study_;
  const bool is_solve_ = study_.search->goal == Search::Goal::solve;
  const Index point_count_ = study_.space.point_count(),
              row_count_ = study_.space.axes.back().size();
  const PointColumns columns_;
  std::vector<std::pair<std::string, MeasureReader>> measures_;
  CsvWriter csv_;
};

}  // namespace

void write_best_table(const ResultsFile& file, std::ostream& output) {
  if (!file.get_study().search) {
    throw InputError(std::format("'{}' contains no search; 'lexsweep summary' shows its means",
                                 file.get_path().string()));
  }
  BestTable(file, output).write_table();
}

}  // namespace lexsweep
