#include "base/checkpoint_directory.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <format>
#include <stdexcept>

#include "base/digest.hpp"

namespace lexsweep {
namespace {

constexpr std::size_t max_checkpoint_megabytes = 1 << 20;
constexpr const char* checkpoint_extension = ".state";

}  // namespace

bool CheckpointDirectory::is_usable() const {
  struct stat status = {};
  return ::lstat(path_.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::string> CheckpointDirectory::read_checkpoint(const std::string& name) const {
  const Path path = path_ / (name + checkpoint_extension);
  if (!is_usable() || !exists(path)) return std::nullopt;
  std::string bytes = read_file(path, max_checkpoint_megabytes);
  const std::size_t digest_size = bytes.find('\n');
  if (digest_size == std::string::npos ||
      bytes.substr(0, digest_size) !=
          compute_digest(std::string_view(bytes).substr(digest_size + 1)))
    throw std::runtime_error(std::format("'{}' is corrupt", path.string()));
  return std::move(bytes.erase(0, digest_size + 1));
}

void CheckpointDirectory::write_checkpoint(const std::string& name,
                                           std::string_view contents) const {
  if (::mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST) throw_system_error("create", path_);
  if (!is_usable())
    throw std::runtime_error(
        std::format("'{}' must be a directory that belongs to you, and that others cannot write to",
                    path_.string()));
  write_file(path_ / (name + checkpoint_extension),
             (compute_digest(contents) + '\n').append(contents), 0600);
}

CheckpointDirectory::Summary CheckpointDirectory::summarize_checkpoints() const {
  Summary summary;
  std::error_code ignored_error;  // a checkpoint may be deleted concurrently
  for (const auto& entry : std::filesystem::directory_iterator(path_, ignored_error)) {
    if (entry.path().extension() != checkpoint_extension) continue;
    ++summary.count;
    summary.last_save_time = std::max(summary.last_save_time, entry.last_write_time(ignored_error));
  }
  return summary;
}

void CheckpointDirectory::remove_checkpoint(const std::string& name) const {
  ::unlink((path_ / (name + checkpoint_extension)).c_str());
}

// The temporary file of an interrupted save also has the extension in its name.
void CheckpointDirectory::remove_all_checkpoints() const {
  if (!is_usable()) return;
  std::error_code ignored_error;
  for (const auto& entry : std::filesystem::directory_iterator(path_, ignored_error)) {
    if (entry.path().filename().string().contains(checkpoint_extension))
      ::unlink(entry.path().c_str());
  }
  remove_if_empty();
}

void CheckpointDirectory::remove_if_empty() const { ::rmdir(path_.c_str()); }

}  // namespace lexsweep
