#include "results/log.hpp"

#include <algorithm>

#include "base/json.hpp"

namespace lexsweep {

NLOHMANN_JSON_SERIALIZE_ENUM(Attempt::EndReason,
                             {{Attempt::EndReason::unknown, ""},
                              {Attempt::EndReason::complete, "complete"},
                              {Attempt::EndReason::failed, "failed"},
                              {Attempt::EndReason::stopped, "stopped"},
                              {Attempt::EndReason::no_progress, "stopped before any run finished"}})
// The keys are part of the results format. Keys with a default may be absent from older files.
void to_json(Json& json, const Attempt& attempt) {
  json = {{"started", attempt.start_time},
          {"host", attempt.host},
          {"build", attempt.build},
          {"workers", attempt.worker_count},
          {"ended", attempt.end_reason},
          {"shared_work", attempt.shared_work},
          {"was_signalled", attempt.was_signalled},
          {"runs", attempt.run_count},
          {"seconds", attempt.duration.count()},
          {"reached_time_limit", attempt.reached_time_limit},
          {"busy", attempt.busy_proportion}};
}
void from_json(const Json& json, Attempt& attempt) {
  json.at("started").get_to(attempt.start_time);
  json.at("host").get_to(attempt.host);
  attempt.build = json.value("build", attempt.build);
  attempt.worker_count = json.value("workers", attempt.worker_count);
  attempt.end_reason = json.value("ended", attempt.end_reason);
  attempt.shared_work = json.value("shared_work", attempt.shared_work);
  attempt.was_signalled = json.value("was_signalled", attempt.was_signalled);
  attempt.run_count = json.value("runs", attempt.run_count);
  attempt.duration = Seconds(json.value("seconds", 0.0));
  attempt.reached_time_limit = json.value("reached_time_limit", attempt.reached_time_limit);
  attempt.busy_proportion = json.value("busy", attempt.busy_proportion);
}

void to_json(Json& json, const Failure& failure) {
  json = {{"cell", failure.cell}, {"message", failure.message}, {"crashed", failure.has_crashed}};
}
void from_json(const Json& json, Failure& failure) {
  json.at("cell").get_to(failure.cell);
  json.at("message").get_to(failure.message);
  failure.has_crashed = json.value("crashed", failure.has_crashed);
}

void to_json(Json& json, const ModelEdit& edit) {
  json = {{"keep", edit.keep},
          {"redo", edit.redo},
          {"submission", edit.submission},
          {"time", edit.time},
          {"changed_files", edit.changed_files}};
}
void from_json(const Json& json, ModelEdit& edit) {
  json.at("keep").get_to(edit.keep);
  json.at("redo").get_to(edit.redo);
  json.at("submission").get_to(edit.submission);
  json.at("time").get_to(edit.time);
  json.at("changed_files").get_to(edit.changed_files);
}

void to_json(Json& json, const Mismatch& mismatch) {
  json = {
      {"cell", mismatch.cell}, {"measure", mismatch.measure}, {"run", mismatch.run_description}};
}
void from_json(const Json& json, Mismatch& mismatch) {
  json.at("cell").get_to(mismatch.cell);
  json.at("measure").get_to(mismatch.measure);
  json.at("run").get_to(mismatch.run_description);
}

void to_json(Json& json, const Environment& environment) {
  json = {{"first_used", environment.first_used}, {"versions", environment.versions}};
}
void from_json(const Json& json, Environment& environment) {
  json.at("first_used").get_to(environment.first_used);
  json.at("versions").get_to(environment.versions);
}

void Log::add_entry(const Environment& environment) {
  if (!environment.versions.empty() &&
      !std::ranges::contains(environments, environment.versions, &Environment::versions))
    environments.push_back(environment);
}

std::string to_text(Attempt::EndReason reason) { return Json(reason); }

void Log::add_entry(Failure failure) {
  constexpr std::size_t max_failure_count = 500, max_count_per_message = 10,
                        max_message_size = 2500;
  failure.message.resize(std::min(failure.message.size(), max_message_size));
  std::erase_if(failures, [&](const Failure& stored) { return stored.cell == failure.cell; });
  const auto same_message_count = std::ranges::count(failures, failure.message, &Failure::message);
  if (static_cast<std::size_t>(same_message_count) >= max_count_per_message) {
    failures.erase(std::ranges::find(failures, failure.message, &Failure::message));
  }
  if (failures.size() == max_failure_count) failures.erase(failures.begin());
  failures.push_back(std::move(failure));
}

std::string Log::serialize() const {
  std::string lines;
  // Append the newest `items` for which the total size stays within `limit`.
  const auto append_lines = [&](const char* key, const auto& items, std::size_t limit) {
    const std::size_t start = lines.size();
    for (auto item = items.rbegin(); item != items.rend(); ++item) {
      const std::string line = dump_json({{key, *item}}) + '\n';
      if (lines.size() + line.size() > limit) break;
      lines.insert(start, line);
    }
  };
  if (!point_shard.is_unsharded())
    lines = dump_json(Json{{"point_shard", point_shard.to_string()}}) + '\n';
  append_lines("mismatch", mismatches, capacity / 8);
  append_lines("environment", environments, capacity * 2 / 8);
  append_lines("amendment", edits, capacity * 3 / 8);
  append_lines("attempt", attempts, capacity * 5 / 8);
  append_lines("cancelled", cancelled_cells, capacity * 6 / 8);
  append_lines("failure", failures, capacity);
  return lines;
}

Log Log::parse(std::string_view text) {
  Log log;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    try {
      const Json line = Json::parse(text.substr(0, end));
      if (line.contains("amendment")) log.edits.push_back(line["amendment"]);
      if (line.contains("attempt")) log.attempts.push_back(line["attempt"]);
      if (line.contains("mismatch")) log.mismatches.push_back(line["mismatch"]);
      if (line.contains("environment")) log.environments.push_back(line["environment"]);
      if (line.contains("point_shard"))
        log.point_shard = Shard::parse(line["point_shard"].get<std::string>());
      if (line.contains("cancelled")) log.cancelled_cells.push_back(line["cancelled"]);
      if (line.contains("failure")) log.failures.push_back(line["failure"]);
    } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): a torn line
    }
    text.remove_prefix(end + 1);
  }
  return log;
}

}  // namespace lexsweep
