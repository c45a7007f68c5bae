#include "slurm/shard_directory.hpp"

#include <algorithm>
#include <format>
#include <set>

namespace lexsweep::slurm {

ShardDirectory ShardDirectory::make_for_array(const Path& results_path,
                                              const std::string& array_id) {
  return ShardDirectory(std::format("{}.parts-{}", results_path.string(), array_id));
}

std::vector<ShardDirectory> ShardDirectory::find_directories(const Path& results_path) {
  const std::vector<Path> paths = find_siblings_with_suffix(results_path, ".parts-");
  return {paths.begin(), paths.end()};
}

std::vector<Path> ShardDirectory::list_files_with_extension(std::string_view extension) const {
  std::vector<Path> paths;
  std::error_code ignored_error;  // a concurrent merge may have deleted the directory
  for (const auto& entry : std::filesystem::directory_iterator(path_, ignored_error)) {
    if (entry.path().extension() == extension) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

void ShardDirectory::write_end_marker(Index task_index, Index task_count,
                                      bool was_cancelled) const {
  create_directories(path_);
  write_file(path_ / std::format("{}-of-{}.{}", task_index, task_count,
                                 was_cancelled ? "cancelled" : "ended"),
             "");
}

bool ShardDirectory::have_all_tasks_ended() const {
  std::set<std::string> marker_names;
  for (const char* extension : {".ended", ".cancelled"}) {
    for (const Path& marker_path : list_files_with_extension(extension))
      marker_names.insert(marker_path.stem());
  }
  return !marker_names.empty() &&
         marker_names.begin()->ends_with(std::format("-of-{}", marker_names.size()));
}

// A task that is cancelled before it starts creates no marker file, so a cancelled array without
// lock files also qualifies.
bool ShardDirectory::is_abandoned() const {
  return have_all_tasks_ended() || (!list_files_with_extension(".cancelled").empty() &&
                                    list_files_with_extension(".lock").empty());
}

}  // namespace lexsweep::slurm
