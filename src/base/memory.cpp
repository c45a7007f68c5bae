#include "base/memory.hpp"

#include <unistd.h>

#include <format>
#include <fstream>
#include <limits>

#include "base/file.hpp"

namespace lexsweep {

Index read_resident_bytes() {
  Index virtual_page_count = 0, resident_page_count = 0;
  std::ifstream("/proc/self/statm") >> virtual_page_count >> resident_page_count;
  return resident_page_count * ::sysconf(_SC_PAGESIZE);
}

MemoryUsage take_memory_usage(pid_t pid) {
  const Path directory = std::format("/proc/{}", pid);
  MemoryUsage usage;
  std::ifstream status(directory / "status");
  for (std::string key; status >> key;
       status.ignore(std::numeric_limits<std::streamsize>::max(), '\n')) {
    if (key == "VmHWM:") status >> usage.peak_bytes;
    if (key == "VmRSS:") status >> usage.resident_bytes;
  }
  usage = {usage.resident_bytes << 10, usage.peak_bytes << 10};  // the file has units of 1024 bytes
  std::ofstream(directory / "clear_refs") << 5;  // resets VmHWM; see proc_pid_clear_refs(5)
  std::ifstream children(directory / std::format("task/{}/children", pid));
  for (pid_t child = 0; children >> child;) {
    const MemoryUsage child_usage = take_memory_usage(child);
    usage.resident_bytes += child_usage.resident_bytes;
    usage.peak_bytes += child_usage.peak_bytes;
  }
  return usage;
}

}  // namespace lexsweep
