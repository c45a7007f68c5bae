#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "base/file.hpp"
#include "results/activity.hpp"

namespace lexsweep {

// An exclusive write lock on a results file. It is a lease in FILE.lock, because cluster file
// systems often do not support flock.
//
// Algorithm. The lease file is created with O_EXCL and identifies its owner, which increments a
// heartbeat counter in it every second. A contender on the same host checks in /proc whether the
// owner is alive. A contender on another host polls the counter, and removes the lease after 15 s
// without a change, so clocks need not be synchronized.
//
// Invariants:
// - A suspended owner can lose the lease and then resume, so writers call check_lease first.
// - A lease is considered lost or abandoned only after a successful read. I/O errors are retried.
class WriteLock {
 public:
  // Acquires the lease for `results_path`. Throws BusyError if a live process owns it.
  explicit WriteLock(const Path& results_path);
  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;
  ~WriteLock();

  const Path& get_lease_path() const { return lease_path_; }
  const Path& get_results_path() const { return results_path_; }
  // Throws std::runtime_error if this process has lost the lease, for example while suspended.
  void check_lease() const;
  // Sets the activity that later renewals write to the lease. Does no I/O.
  void publish_activity(const std::optional<Activity>& activity) const;

 private:
  bool try_create_lease();
  void remove_lease_if_abandoned() const;
  bool is_lease_owner() const;
  void renew_until_released(const std::stop_token& stop_token) const;

  Path results_path_, lease_path_;
  std::string owner_;
  FileDescriptor lease_;
  mutable std::mutex activity_mutex_;
  mutable std::string activity_line_;
  std::jthread renewal_thread_;
};

// The process that holds a lease.
struct LeaseOwner {
  std::string host;
  std::optional<Activity> activity;
};

// Returns the live owner of the lease of each of `results_paths`, or nullopt for one without. Waits
// up to 3 s for the heartbeats of owners on other hosts.
std::vector<std::optional<LeaseOwner>> find_lease_owners(const std::vector<Path>& results_paths);

}  // namespace lexsweep
