#include "query/status.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <format>
#include <print>
#include <sstream>

#include "base/json.hpp"
#include "results/provenance.hpp"

namespace lexsweep {
namespace {

void write_edits(const std::vector<ModelEdit>& edits, std::ostream& output) {
  if (!edits.empty()) output << "\nEdits:\n";
  for (const ModelEdit& edit : edits) {
    output << "  " << edit.time << (edit.keep ? " --keep" : "");
    for (const std::string& condition : edit.redo) output << " --redo " << condition;
    output << (edit.changed_files.empty()
                   ? ""
                   : ", after a change to " + format_quoted_list(edit.changed_files))
           << '\n';
  }
}

void write_state(const StudyState& state, std::ostream& output) {
  std::string name(to_text(state.kind));
  std::ranges::replace(name, '_', ' ');
  std::print(output, "state: {} ({})\n", name, state.reason);
  if (state.time_left && state.kind != StudyState::Kind::complete)
    std::print(output, "time left: about {}{}\n", format_duration(*state.time_left),
               state.kind == StudyState::Kind::running
                   ? ""
                   : " once it resumes, at the size of the last attempt");
  if (const std::optional<Activity>& activity = state.activity)
    std::print(output, "busy: {} of {} now, and {:.0f}% since the attempt began\n",
               activity->busy_worker_count, activity->worker_count,
               100 * activity->busy_proportion);
  if (!state.longest_runs.empty()) output << "longest current runs:\n";
  for (const auto& [description, age] : state.longest_runs)
    std::print(output, "  {}: {}\n", description, format_duration(age));
  if (state.checkpoint_count > 0) std::print(output, "checkpoints: {}\n", state.checkpoint_count);
  for (const auto& [directory, shard_count, counts, unstarted_count] : state.arrays)
    std::print(output, "Not yet merged, in {} started shards of {}: {}\n", shard_count,
               directory.string(), counts.to_string());
}

void write_file_status(const FileProgress& progress, std::ostream& output) {
  const auto& [file, log, adaptive, counts] = progress;
  const Study& study = file.get_study();
  std::print(output, "model: {} (version {})\n", study.model, study.model_version);
  for (const Shard shard : {file.get_shard(), log.point_shard}) {
    if (!shard.is_unsharded()) output << "shard: " << shard.to_string() << '\n';
  }
  std::print(output, "runs: {}\ndone: {}\nfailed: {}\npending: {}\n",
             counts.done + counts.failed + counts.pending, counts.done, counts.failed,
             counts.pending);
  if (counts.partial > 0) {
    std::print(output, "{} of the pending runs have their values, except for {}.\n", counts.partial,
               format_quoted_list(study.added_measures));
  }

  if (adaptive && counts.pending > 0)
    std::print(output, "The study chooses its runs as it goes. About {} are still to come.\n",
               std::max(adaptive->estimate_remaining_runs(), counts.pending));
  for (const LogMessage& message :
       adaptive ? adaptive->get_point_messages(SIZE_MAX) : std::vector<LogMessage>())
    output << message.text << '\n';

  if (!log.mismatches.empty()) output << '\n' << describe_mismatches(log.mismatches) << '\n';
  if (!log.attempts.empty()) output << "\nAttempts:\n";
  for (const Attempt& attempt : log.attempts) {
    const char* unknown_end_text =
        &attempt == &log.attempts.back() ? "running, or killed" : "killed";
    std::print(output, "  {} on {}, {} workers, lexsweep {}: {}\n", attempt.start_time,
               attempt.host, attempt.worker_count, attempt.build,
               attempt.end_reason == Attempt::EndReason::unknown ? unknown_end_text
                                                                 : to_text(attempt.end_reason));
  }
  if (!log.environments.empty()) output << "\nVersions:\n";
  for (const auto& [first_used, versions] : log.environments)
    std::print(output, "  from {}: {}\n", first_used, format_versions(versions));
  write_edits(log.edits, output);
  if (counts.failed == 0) return;
  output << "\nFailures:\n";
  Index printed_count = 0;
  for (const Failure& failure : log.failures) {
    Status current_status = Status::pending;
    if (file.get_cells().contains(failure.cell))
      file.read_status(failure.cell, {&current_status, 1});
    if (current_status != Status::failed) continue;
    std::print(output, "  {}: {}\n", study.space.describe_cell(failure.cell),
               boost::algorithm::replace_all_copy(failure.message, "\n", "\n    "));
    ++printed_count;
  }
  if (printed_count < counts.failed)
    std::print(output, "  and {} more\n", counts.failed - printed_count);
}

}  // namespace

std::string describe_status(const StudyState& state) {
  std::ostringstream output;
  write_state(state, output);
  if (state.progress) {
    write_file_status(*state.progress, output);
  } else {
    output << "There is no results file yet.\n";
  }
  return std::move(output).str();
}

std::string format_status_json(const StudyState& state) {
  StatusCounts counts = state.progress ? state.progress->counts : StatusCounts();
  if (!state.arrays.empty() && state.kind != StudyState::Kind::complete) {
    counts = state.arrays.back().counts;
    counts.pending += state.arrays.back().unstarted_count;
  }
  const Activity activity = state.activity.value_or(Activity());
  OrderedJson json = {
      {"state", to_text(state.kind)},
      {"reason", state.reason},
      {"seconds_left", state.time_left ? OrderedJson(state.time_left->count()) : OrderedJson()},
      {"runs", counts.done + counts.failed + counts.pending},
      {"done", counts.done},
      {"failed", counts.failed},
      {"pending", counts.pending},
      {"checkpoints", state.checkpoint_count},
      {"workers", activity.worker_count},
      {"busy_workers", activity.busy_worker_count},
      {"busy_proportion", state.activity ? OrderedJson(activity.busy_proportion) : OrderedJson()},
      {"longest_runs", OrderedJson::array()}};
  for (const auto& [description, age] : state.longest_runs)
    json["longest_runs"].push_back({{"run", description}, {"seconds", age.count()}});
  return dump_json(json) + '\n';
}

}  // namespace lexsweep
