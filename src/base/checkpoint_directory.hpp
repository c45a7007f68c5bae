#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/file.hpp"

namespace lexsweep {

// The directory RESULTS.checkpoints, which has a file for each unfinished run that has saved its
// state. Only its owner can read it, and it is used only if no other user can write to it, since
// loading a checkpoint may execute its contents. Each file starts with the digest of its remainder.
class CheckpointDirectory {
 public:
  explicit CheckpointDirectory(Path path) : path_(std::move(path)) {}
  static CheckpointDirectory make_for_results(const Path& results_path) {
    return CheckpointDirectory(absolute(results_path).string() + ".checkpoints");
  }

  const Path& get_path() const { return path_; }
  // Returns whether the directory exists, belongs to this user, and is not writable by others.
  bool is_usable() const;
  // Returns the contents of the checkpoint `name`, or nullopt if there is none. Throws
  // std::runtime_error if it is corrupt.
  std::optional<std::string> read_checkpoint(const std::string& name) const;
  // Atomically replaces the checkpoint `name`. Throws std::runtime_error.
  void write_checkpoint(const std::string& name, std::string_view contents) const;

  struct Summary {
    std::size_t count = 0;
    std::filesystem::file_time_type last_save_time = std::filesystem::file_time_type::min();
  };
  Summary summarize_checkpoints() const;

  // These ignore errors, since a leftover checkpoint changes no result.
  void remove_checkpoint(const std::string& name) const;
  void remove_all_checkpoints() const;
  void remove_if_empty() const;

 private:
  Path path_;
};

}  // namespace lexsweep
