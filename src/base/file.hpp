#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lexsweep {

using Path = std::filesystem::path;

// Throws a std::system_error for errno: "cannot ACTION 'PATH': reason".
[[noreturn]] void throw_system_error(std::string_view action, const Path& path);

// Owns a file descriptor.
class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// An open file with positioned I/O. Methods throw std::system_error if a system call fails.
class File {
 public:
  // `flags` and `mode` are those of open(2).
  File(Path path, int flags, unsigned mode = 0666);

  // Fills `bytes` from `offset`. Throws InputError if the file is too short.
  void read_bytes_at(std::uint64_t offset, std::span<std::byte> bytes) const;
  void write_bytes_at(std::uint64_t offset, std::span<const std::byte> bytes) const;
  void sync_data() const;
  // Returns false if the path has been deleted or now refers to a different inode.
  bool is_still_at_path() const;
  const Path& get_path() const { return path_; }

 private:
  Path path_;
  FileDescriptor descriptor_;
};

// Returns the contents of the user-supplied file at `path`. Throws InputError if it is unreadable
// or larger than `max_megabytes`.
std::string read_file(const Path& path, std::size_t max_megabytes);

// Renames `from` to `to`, and syncs the parent directory so that the rename persists after a power
// failure.
void rename_durably(const Path& from, const Path& to);

// Atomically replaces the file at `path` with `contents`. `mode` is that of open(2). Throws
// std::system_error.
void write_file(const Path& path, std::string_view contents, unsigned mode = 0666);

// Returns the final target of the symbolic link chain at `path`; the target need not exist. Throws
// InputError for a loop.
Path resolve_symlinks(Path path);

// Formats `bytes` with an SI prefix, such as "1.5 GB".
std::string format_byte_size(double bytes);

// Returns the sorted entries of the parent directory of `file` whose names start with the name of
// `file` followed by `suffix`. Returns an empty vector if the directory is unreadable.
std::vector<Path> find_siblings_with_suffix(const Path& file, std::string_view suffix);

inline bool is_elf_binary(std::string_view contents) { return contents.starts_with("\177ELF"); }

inline bool has_yaml_extension(const Path& path) {
  return path.extension() == ".yaml" || path.extension() == ".yml";
}

}  // namespace lexsweep
