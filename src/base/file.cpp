#include "base/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <format>
#include <system_error>

#include "lexsweep/error.hpp"

namespace lexsweep {

void throw_system_error(std::string_view action, const Path& path) {
  const int error_number = errno;
  throw std::system_error(error_number, std::generic_category(),
                          std::format("cannot {} '{}'", action, path.string()));
}

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) ::close(fd_);
}

File::File(Path path, int flags, unsigned mode)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, mode)) {
  if (!descriptor_) throw_system_error("open", path_);
}

void File::read_bytes_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const auto byte_count =
        ::pread(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (byte_count == 0) throw InputError(std::format("'{}' is truncated", path_.string()));
    if (byte_count < 0) throw_system_error("read", path_);
    bytes = bytes.subspan(byte_count);
    offset += byte_count;
  }
}

void File::write_bytes_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const auto byte_count =
        ::pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (byte_count < 0) throw_system_error("write", path_);
    bytes = bytes.subspan(byte_count);
    offset += byte_count;
  }
}

void File::sync_data() const {
  if (::fdatasync(descriptor_.get()) != 0) throw_system_error("write", path_);
}

bool File::is_still_at_path() const {
  struct stat descriptor_status = {}, path_status = {};
  if (::fstat(descriptor_.get(), &descriptor_status) == 0 &&
      ::stat(path_.c_str(), &path_status) == 0) {
    return descriptor_status.st_dev == path_status.st_dev &&
           descriptor_status.st_ino == path_status.st_ino;
  }
  if (errno != ENOENT && errno != ESTALE) throw_system_error("find", path_);
  return false;
}

std::string read_file(const Path& path, std::size_t max_megabytes) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string contents;
  std::array<char, 1 << 16> buffer;
  ssize_t byte_count = -1;
  while (file && (byte_count = ::read(file.get(), buffer.data(), buffer.size())) > 0) {
    contents.append(buffer.data(), byte_count);
    if (contents.size() > max_megabytes << 20) {
      throw InputError(
          std::format("'{}' is larger than the limit of {} MB", path.string(), max_megabytes));
    }
  }
  if (byte_count < 0) {
    const std::string error_message = std::generic_category().message(errno);
    throw InputError(std::format("cannot read '{}': {}", path.string(), error_message));
  }
  return contents;
}

void rename_durably(const Path& from, const Path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw_system_error("create", to);
  const Path directory = std::filesystem::absolute(to).parent_path();
  // Errors are ignored: some network file systems cannot sync a directory, but rename
  // synchronously.
  if (const FileDescriptor directory_descriptor(::open(directory.c_str(), O_RDONLY | O_CLOEXEC));
      directory_descriptor) {
    ::fsync(directory_descriptor.get());
  }
}

void write_file(const Path& path, std::string_view contents, unsigned mode) {
  const Path temporary_path = std::format("{}.{}.draft", path.string(), ::getpid());
  try {
    const File file(temporary_path, O_WRONLY | O_CREAT | O_TRUNC, mode);
    file.write_bytes_at(0, std::as_bytes(std::span(contents)));
    file.sync_data();
    rename_durably(temporary_path, path);
  } catch (const std::system_error& error) {
    ::unlink(temporary_path.c_str());
    throw std::system_error(error.code(), std::format("cannot write '{}'", path.string()));
  }
}

Path resolve_symlinks(Path path) {
  constexpr int max_link_count = 40;  // MAXSYMLINKS in Linux
  for (int link_count = 0; is_symlink(path); ++link_count) {
    if (link_count == max_link_count)
      throw InputError(std::format("'{}' is a symbolic link loop", path.string()));
    path = path.parent_path() / read_symlink(path);
  }
  return path;
}

std::string format_byte_size(double bytes) {
  const char* unit = "kMGTPE";
  while ((bytes /= 1000) >= 1000 && unit[1] != '\0') ++unit;
  return std::format("{:.1f} {}B", bytes, *unit);
}

std::vector<Path> find_siblings_with_suffix(const Path& file, std::string_view suffix) {
  const std::string prefix = file.filename().string().append(suffix);
  std::vector<Path> siblings;
  std::error_code ignored_error;
  for (const auto& entry :
       std::filesystem::directory_iterator(absolute(file).parent_path(), ignored_error)) {
    const Path name = entry.path().filename();
    if (name.string().starts_with(prefix)) siblings.push_back(file.parent_path() / name);
  }
  std::ranges::sort(siblings);
  return siblings;
}

}  // namespace lexsweep
