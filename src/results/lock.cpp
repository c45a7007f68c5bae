#include "results/lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <format>
#include <ranges>

#include "base/clock.hpp"
#include "base/exit_reason.hpp"
#include "base/version.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

constexpr Seconds renewal_interval = 1s;
constexpr Seconds lease_timeout = 15s;
// A lease file is empty between its creation and first write, and stays empty if its owner is
// killed in that interval.
constexpr Seconds empty_lease_timeout = 2s;

// Returns up to 4096 bytes of `path`, or an empty string if it does not exist. Retries I/O errors
// for 10 s. Each call reopens the file, which makes NFS revalidate its cache.
std::string read_with_retry(const Path& path) {
  for (const TimePoint deadline = now() + 10s;; std::this_thread::sleep_for(100ms)) {
    const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 4096> text;
    const auto size = file ? ::read(file.get(), text.data(), text.size()) : -1;
    if (size >= 0) return {text.data(), static_cast<std::size_t>(size)};
    if (errno == ENOENT || errno == ESRCH) return {};
    if (errno == EACCES || now() > deadline) throw_system_error("read", path);
  }
}

// Returns the boot id and PID namespace. PIDs are comparable between processes with equal results.
std::string get_pid_namespace_id() {
  std::error_code ignored_error;
  return std::format("{}/{}", trim(read_with_retry("/proc/sys/kernel/random/boot_id")),
                     std::filesystem::read_symlink("/proc/self/ns/pid", ignored_error).string());
}

// Returns the start time of process `pid`, which detects PID reuse, or an empty string if the
// process has exited.
std::string get_process_start_time(std::string_view pid) {
  const std::string stat = read_with_retry(Path("/proc") / pid / "stat");
  const auto fields = split_words(std::string_view(stat).substr(stat.rfind(')') + 1));
  constexpr std::size_t state_field = 0, start_time_field = 19;  // fields 3 and 22 of proc(5)
  return fields.size() <= start_time_field || fields[state_field] == "Z"
             ? ""
             : std::string(fields[start_time_field]);
}

}  // namespace

WriteLock::WriteLock(const Path& results_path)
    : results_path_(resolve_symlinks(results_path)),
      lease_path_(results_path_.string() + ".lock"),
      owner_(std::format("{} {} {} {}\n", get_host_name(), ::getpid(),
                         get_process_start_time("self"), get_pid_namespace_id())) {
  while (!try_create_lease()) remove_lease_if_abandoned();
  renewal_thread_ =
      std::jthread([this](const std::stop_token& stop_token) { renew_until_released(stop_token); });
}

WriteLock::~WriteLock() {
  renewal_thread_.request_stop();
  renewal_thread_.join();
  try {
    if (is_lease_owner()) ::unlink(lease_path_.c_str());
  } catch (const std::system_error&) {
    return;  // the next writer removes the abandoned lease
  }
}

bool WriteLock::try_create_lease() {
  lease_ =
      FileDescriptor(::open(lease_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!lease_ && errno == EEXIST) return false;
  if (!lease_) throw_system_error("write", results_path_);
  if (::write(lease_.get(), owner_.data(), owner_.size()) != std::ssize(owner_)) {
    ::unlink(lease_path_.c_str());
    errno = ENOSPC;
    throw_system_error("write", results_path_);
  }
  return true;
}

void WriteLock::remove_lease_if_abandoned() const {
  const std::string lease = read_with_retry(lease_path_);
  const auto owner = split_words(lease);
  const auto throw_busy_error = [&] {
    throw BusyError(std::format("'{}' is being written by process {} on {}", results_path_.string(),
                                owner[1], owner[0]));
  };
  const bool is_complete = owner.size() >= 4;
  if (is_complete && owner[3] == get_pid_namespace_id()) {
    // Wait up to 500 ms for a killed owner to exit.
    for (const TimePoint deadline = now() + 500ms; get_process_start_time(owner[1]) == owner[2];) {
      if (now() > deadline) throw_busy_error();
      std::this_thread::sleep_for(10ms);
    }
  } else {
    const TimePoint deadline = now() + (is_complete ? lease_timeout : empty_lease_timeout);
    while (now() < deadline && read_with_retry(lease_path_) == lease) {
      std::this_thread::sleep_for(100ms);
    }
  }
  const std::string current_lease = read_with_retry(lease_path_);
  if (current_lease == lease) {
    if (::unlink(lease_path_.c_str()) != 0 && errno != ENOENT)
      throw_system_error("remove", lease_path_);
  } else if (is_complete && current_lease.starts_with(lease.substr(0, lease.find('\n')))) {
    throw_busy_error();
  }
}

bool WriteLock::is_lease_owner() const { return read_with_retry(lease_path_).starts_with(owner_); }

void WriteLock::check_lease() const {
  if (is_lease_owner()) return;
  throw std::runtime_error(std::format(
      "the lock file '{}' was removed or taken over by another process, so writing has stopped",
      lease_path_.string()));
}

void WriteLock::publish_activity(const std::optional<Activity>& activity) const {
  const std::scoped_lock guard(activity_mutex_);
  activity_line_ = activity ? activity->serialize() : "";
}

void WriteLock::renew_until_released(const std::stop_token& stop_token) const {
  for (long heartbeat_count = 1; sleep_unless_stopped(renewal_interval, stop_token);) {
    std::unique_lock guard(activity_mutex_);
    const std::string text = std::format("{}\n{}\n", heartbeat_count++, activity_line_);
    guard.unlock();
    // Ignore write errors: at worst the lease expires, which check_lease detects.
    if (::pwrite(lease_.get(), text.data(), text.size(), std::ssize(owner_)) > 0) {
      ::fdatasync(lease_.get());
    }
  }
}

// A lease has three lines: the owner, the heartbeat counter and the activity.
std::vector<std::optional<LeaseOwner>> find_lease_owners(const std::vector<Path>& results_paths) {
  std::vector<std::string> leases;
  leases.reserve(results_paths.size());
  for (const Path& path : results_paths) leases.push_back(read_with_retry(path.string() + ".lock"));
  const TimePoint deadline = now() + 3 * renewal_interval;
  std::vector<std::optional<LeaseOwner>> owners;
  for (const auto& [path, first_lease] : std::views::zip(results_paths, leases)) {
    const auto owner = split_words(first_lease);
    const bool is_local = owner.size() >= 4 && owner[3] == get_pid_namespace_id();
    std::string lease = first_lease;
    while (owner.size() >= 4 && !is_local &&
           (lease = read_with_retry(path.string() + ".lock")) == first_lease && now() < deadline)
      std::this_thread::sleep_for(50ms);
    owners.emplace_back();
    if (is_local ? get_process_start_time(owner[1]) != owner[2]
                 : lease == first_lease || lease.empty())
      continue;
    auto lines = std::string_view(lease) | std::views::split('\n') | std::views::drop(2);
    owners.back() = {std::string(owner[0]),
                     Activity::parse(lines.empty() ? "" : std::string_view(lines.front()))};
  }
  return owners;
}

}  // namespace lexsweep
