#include "slurm/submissions.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "base/json.hpp"
#include "base/log.hpp"

namespace lexsweep::slurm {

void Submissions::write_job_id(const Path& submission_directory, const std::string& job_id) {
  std::ofstream(submission_directory / "job-id") << job_id << '\n';
}

std::map<std::string, Path> Submissions::list_directories() const {
  std::map<std::string, Path> directories;
  for (const Path& directory : find_siblings_with_suffix(results_path_, ".submitted-")) {
    if (std::string id; std::ifstream(directory / "job-id") >> id) directories[id] = directory;
  }
  return directories;
}

std::optional<AttemptRecord> Submissions::read_record(const std::string& name) const try {
  const Json json = Json::parse(std::ifstream(get_directory() / (name + ".json")));
  return AttemptRecord{json.at("submission"), json.at("job"),        json.at("idle_attempts"),
                       json.at("successor"),  json.at("end_reason"), json.at("end_time"),
                       json.at("has_aborted")};
} catch (const Json::exception&) {
  return std::nullopt;
}

// A full disk must not prevent the attempt from choosing its next step.
void Submissions::write_record(const std::string& name, const AttemptRecord& record) const try {
  create_directories(get_directory());
  write_file(get_directory() / (name + ".json"),
             dump_json(Json{{"submission", record.submission_id},
                            {"job", record.job_id},
                            {"idle_attempts", record.idle_attempt_count},
                            {"successor", record.successor_id},
                            {"end_reason", record.end_reason},
                            {"end_time", record.end_time},
                            {"has_aborted", record.has_aborted}}));
} catch (const std::system_error& error) {
  log_warning(error.what());
}

void Submissions::remove_record(const std::string& name) const {
  std::error_code ignored_error;
  remove(get_directory() / (name + ".json"), ignored_error);
}

std::map<std::string, AttemptRecord> Submissions::list_records() const {
  std::map<std::string, AttemptRecord> records;
  std::error_code ignored_error;
  for (const auto& entry : std::filesystem::directory_iterator(get_directory(), ignored_error)) {
    if (entry.path().extension() != ".json") continue;
    if (auto record = read_record(entry.path().stem())) records[entry.path().stem()] = *record;
  }
  return records;
}

void Submissions::remove_inactive_records(const std::set<std::string>& active_ids) const {
  std::error_code ignored_error;
  for (const auto& entry : std::filesystem::directory_iterator(get_directory(), ignored_error)) {
    const std::string name = entry.path().stem(), extension = entry.path().extension();
    if ((extension == ".json" || extension == ".superseded") &&
        !active_ids.contains(name.substr(0, name.find('_'))))
      remove(entry.path(), ignored_error);
  }
  ::rmdir(get_directory().c_str());
}

void Submissions::mark_superseded(const std::string& submission_id) const {
  create_directories(get_directory());
  write_file(get_directory() / (submission_id + ".superseded"), "");
}

// Opening the directory makes NFS revalidate its cache, which a failed lookup might not.
bool Submissions::is_superseded(const std::string& submission_id) const {
  std::error_code ignored_error;
  return std::ranges::contains(std::filesystem::directory_iterator(get_directory(), ignored_error),
                               get_directory() / (submission_id + ".superseded"),
                               &std::filesystem::directory_entry::path);
}

std::optional<std::multimap<std::string, QueuedJob>> Submissions::find_queued_jobs() const {
  std::map<std::string, std::string> submission_ids;  // by job ID
  std::set<uid_t> user_ids = {::getuid()};
  const auto add_owner = [&](const Path& path) {
    if (struct stat status = {}; ::stat(path.c_str(), &status) == 0) user_ids.insert(status.st_uid);
  };
  add_owner(get_directory());
  for (const auto& [id, directory] : list_directories()) {
    submission_ids[id] = id;
    add_owner(directory);
  }
  for (const auto& [name, record] : list_records())
    submission_ids[record.job_id] = submission_ids[record.successor_id] = record.submission_id;
  std::multimap<std::string, QueuedJob> jobs;
  if (submission_ids.empty()) return jobs;
  const std::optional<std::vector<QueuedJob>> all_jobs = list_queued_jobs(user_ids);
  if (!all_jobs) return std::nullopt;
  for (const QueuedJob& job : *all_jobs) {
    if (submission_ids.contains(job.id)) jobs.emplace(submission_ids[job.id], job);
  }
  return jobs;
}

}  // namespace lexsweep::slurm
