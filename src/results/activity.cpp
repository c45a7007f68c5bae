#include "results/activity.hpp"

#include "base/json.hpp"

namespace lexsweep {

std::string Activity::serialize() const {
  Json json = {{"workers", worker_count},
               {"busy_workers", busy_worker_count},
               {"busy", busy_proportion},
               {"runs", Json::array()}};
  if (time_left) json["seconds_left"] = time_left->count();
  for (const auto& [seed, point, age] : longest_runs)
    json["runs"].push_back({seed, point, age.count()});
  return dump_json(json);
}

std::optional<Activity> Activity::parse(std::string_view line) try {
  const Json json = Json::parse(line);
  Activity activity = {json.at("workers"), json.at("busy_workers"), json.at("busy")};
  if (json.contains("seconds_left"))
    activity.time_left = Seconds(json["seconds_left"].get<double>());
  for (const Json& run : json.at("runs"))
    activity.longest_runs.push_back({run.at(0), run.at(1), Seconds(run.at(2).get<double>())});
  return activity;
} catch (const Json::exception&) {
  return std::nullopt;
}

}  // namespace lexsweep
