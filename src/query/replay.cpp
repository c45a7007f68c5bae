#include "query/replay.hpp"

#include <format>

#include "base/log.hpp"
#include "engine/evaluate.hpp"
#include "query/csv.hpp"
#include "results/answers.hpp"
#include "run/run_repeater.hpp"
#include "study/selection.hpp"
#include "study/trials.hpp"

namespace lexsweep {
namespace {

void verify_replay(const ResultsFile& file, Index cell, const Evaluation& replayed) {
  const std::string run = file.get_study().space.describe_cell(cell);
  if (!replayed.errors.empty())
    throw std::runtime_error(std::format("{} failed: {}", run, replayed.errors.at(0)));
  Status status = Status::pending;
  file.read_status(cell, {&status, 1});
  if (!has_values(status)) return log_warning(run + ": not finished in the file, so not confirmed");
  const Study& study = file.get_study();
  const StringList changed_measures = ValueComparator(study).find_changed_measures(
      {file.read_runs({{cell, cell + 1}})},
      {convert_to_stored_layout(replayed, 0, study, ValueMap(*replayed.study, study))});
  if (!changed_measures.empty())
    throw std::runtime_error(
        std::format("{}: the replay's {} differs from the file's", run, changed_measures.front()));
  log_info(run + ": matches the file");
}

// Returns `study` with every step selectable, since replay is not limited to recorded steps.
Study select_all_steps(Study study, const Model& model) {
  if (study.has_dynamic_schema) return study;
  study.series = {};
  study.series.name = model.describe().step_name;
  study.series.is_last_requested = true;  // disables the limit on series length
  prepare_points(study, model, Inputs(study.inputs));
  study.series.is_last_requested = false;
  return study;
}

}  // namespace

void replay_runs(const ResultsFile& file, std::shared_ptr<const Model> model,
                 const ReplayOptions& options, std::ostream& output) {
  const Space& space = file.get_study().space;
  RunContext context(file.get_shared_study(), std::move(model));
  const Description& description = context.description;
  const Study full_study = select_all_steps(file.get_study(), *context.model);
  const Selection selection(full_study, {}, options.conditions);

  Series& steps = context.printed_steps = selection.get_selected_steps();
  const bool shows_steps = !steps.requested_steps.empty();
  if (shows_steps && description.printing == Description::Printing::at_end) {
    throw InputError(std::format(
        "{} prints its learnt state only at the end of a run, so --at cannot select a {}",
        description.name, description.step_name));
  }
  steps.is_last_requested |= !shows_steps;

  std::vector<ReplayTable> tables = description.tables;
  tables.push_back({"lexicon", description.lexicon_columns});
  const ReplayTable& table =
      options.table ? get_by_name(tables, *options.table, "table") : tables.back();
  if (&table != &tables.back()) context.printed_table = table.name;
  const PointColumns columns(space, table.columns);
  CsvWriter csv;
  csv.add_cells("seed," + columns.get_header());
  if (shows_steps) csv.add_text(description.step_name);
  for (const std::string& name : table.columns) csv.add_text(name);
  csv.end_row();
  std::string run_cells;
  context.print_row = [&](std::int64_t step, std::span<const Value> row) {
    csv.add_cells(run_cells);
    if (shows_steps) csv.add_integer(step);
    for (const Value& value : row) csv.add_value(value);
    csv.end_row();
  };
  std::vector<Index> rows(space.axes.size());
  const Index point_count = space.point_count();
  for (Index seed = 0; seed < space.seeds.size(); ++seed) {
    for (Index point = 0; point < point_count && selection.has_seed(seed); ++point) {
      space.get_rows(point, rows);
      if (!selection.has_point(rows)) continue;
      run_cells = std::format("{},{}", space.seeds[seed], columns.format_cells(rows));
      const Index cell = seed * point_count + point;
      const Trials trials = read_trial(file, cell, file.get_study(), cell);
      if (has_stored_trials(file.get_study()) && trials.empty())
        continue;  // not evaluated by the search
      verify_replay(file, cell, evaluate(context, {&cell, 1}, trials));
      csv.flush(output);
    }
  }
}

}  // namespace lexsweep
