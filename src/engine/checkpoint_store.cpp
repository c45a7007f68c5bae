#include "engine/checkpoint_store.hpp"

#include <algorithm>
#include <format>

#include "base/digest.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "base/version.hpp"

namespace lexsweep {

std::string CheckpointStore::compute_study_digest() const {
  Json identity = {get_program_build(), model_.name,           model_.version,
                   model_.versions,     study_.named_measures, last_redo_};
  for (const Inputs::Files* files : {&study_.model_files, &study_.inputs}) {
    for (const auto& [name, contents] : *files)
      identity.push_back({name, compute_digest(contents)});
  }
  if (!study_.has_dynamic_schema)
    identity.push_back(
        {get_names(study_.arrays), study_.get_array_widths(), study_.series.get_steps()});
  return compute_digest(dump_json(identity));
}

std::string CheckpointStore::compute_name(std::uint64_t seed, const Point& point) {
  std::call_once(digest_flag_, [&] { study_digest_ = compute_study_digest(); });
  Json identity = {study_digest_, seed};
  for (std::size_t index = 0; index < point.size(); ++index) identity.push_back(point[index]);
  const std::string digest = compute_digest(dump_json(identity));
  return std::format("seed-{}-{}", seed, digest.substr(digest.find(':') + 1));
}

std::optional<std::string> CheckpointStore::load_checkpoint(const std::string& name) try {
  return directory_.read_checkpoint(name);
} catch (const std::runtime_error& error) {
  log_warning(
      std::format("A run starts again, since its checkpoint is unusable: {}", error.what()));
  return std::nullopt;
}

bool CheckpointStore::may_have_checkpoints() {
  if (!has_directory_ && now() >= next_lookup_time_.load()) {
    if (directory_.is_usable()) has_directory_ = true;
    next_lookup_time_ = now() + 1s;
  }
  return has_directory_;
}

void CheckpointStore::save_checkpoint(const std::string& name, std::string_view contents,
                                      TimePoint start_time) {
  ++saving_count_;
  try {
    directory_.write_checkpoint(name, contents);
    has_directory_ = true;
  } catch (const std::runtime_error& error) {
    std::call_once(warning_flag_, [&] {
      log_warning(std::format("A checkpoint was not saved: {}", error.what()));
    });
  }
  save_duration_ = now() - start_time;
  --saving_count_;
}

Seconds CheckpointStore::get_interval(Seconds age) const {
  return std::max(std::clamp<Seconds>(age / 10, 1s, 2min), 50 * save_duration_.load());
}

}  // namespace lexsweep
