#include "base/user_files.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <fstream>
#include <set>

#include "base/process.hpp"

namespace lexsweep {
namespace {

bool is_package_directory(const Path& directory) {
  static const std::set<Path> system_directories = {
      "/bin",     "/sbin",      "/lib",       "/lib64",       "/usr/bin", "/usr/sbin",
      "/usr/lib", "/usr/lib64", "/usr/share", "/usr/libexec", "/nix",     "/cvmfs",
      "/snap",    "/etc",       "/proc",      "/sys"};
  static const std::set<Path> package_directory_names = {
      "site-packages", "dist-packages", "lib-dynload", ".pyenv", ".julia", "node_modules"};
  // Marker paths that conda, Spack, EasyBuild and R create in their installation directories.
  constexpr std::array marker_paths = {"conda-meta", ".spack/spec.json", "easybuild/reprod",
                                       "Meta/package.rds"};
  std::error_code ignored_error;
  return system_directories.contains(directory) ||
         package_directory_names.contains(directory.filename()) ||
         std::ranges::any_of(marker_paths, [&](auto marker_path) {
           return exists(directory / marker_path, ignored_error);
         });
}

// Returns whether `library` is part of an MPI installation. MPI locates its plug-ins and helper
// programs relative to its library path, so a copy would not work.
bool is_mpi_library(const Path& library) {
  std::error_code ignored_error;
  return exists(library.parent_path() / "libmpi.so", ignored_error) ||
         exists(library.parent_path().parent_path() / "libmpi.so", ignored_error);
}

}  // namespace

bool is_installed(const Path& file) {
  const Path canonical_path = weakly_canonical(file);
  struct stat file_status = {};
  if (::stat(canonical_path.c_str(), &file_status) == 0 && file_status.st_uid == 0 &&
      ::geteuid() != 0)
    return true;
  Path directory;
  return std::ranges::any_of(canonical_path.parent_path(), [&](const Path& component) {
    return is_package_directory(directory /= component);
  });
}

std::vector<Path> list_user_libraries(pid_t pid) {
  std::set<Path> mapped_files;
  std::ifstream maps(std::format("/proc/{}/maps", pid));
  for (std::string line; std::getline(maps, line);) {
    const std::size_t path_offset = line.find('/');
    if (path_offset != std::string::npos && line.find(" r-xp ") < path_offset)
      mapped_files.insert(line.substr(path_offset));
  }
  std::error_code ignored_error;
  mapped_files.erase(
      std::filesystem::read_symlink(std::format("/proc/{}/exe", pid), ignored_error));
  std::vector<Path> user_libraries;
  std::ranges::copy_if(mapped_files, std::back_inserter(user_libraries), [&](const Path& library) {
    return !library.string().starts_with("/usr/lib/") && is_regular_file(library, ignored_error) &&
           !is_installed(library) && !is_mpi_library(library);
  });
  return user_libraries;
}

std::vector<Path> list_library_paths(const Path& library) {
  std::vector<Path> paths = {library};
  std::error_code ignored_error;
  for (Path link_path = library; link_path.extension() != ".so" && link_path.has_extension();) {
    if (equivalent(link_path.replace_extension(), library, ignored_error))
      paths.push_back(link_path);
  }
  return paths;
}

Path create_temporary_directory() {
  // Some clusters mount /tmp with noexec.
  for (const std::string& parent :
       StringList{get_environment_variable("TMPDIR"), "/tmp", "/dev/shm", "/var/tmp", "."}) {
    struct statvfs file_system_status = {};
    if (::statvfs(parent.c_str(), &file_system_status) != 0 ||
        (file_system_status.f_flag & ST_NOEXEC) != 0)
      continue;
    std::string name = parent + "/lexsweep-XXXXXX";
    if (::mkdtemp(name.data()) != nullptr) return std::filesystem::canonical(name);
  }
  throw_system_error("create a temporary directory in", "/tmp");
}

}  // namespace lexsweep
