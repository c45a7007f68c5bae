#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "base/names.hpp"

namespace lexsweep {

// Runs a shell command when this object is destroyed or this process terminates, even by SIGKILL. A
// helper shell, which leads a new process group, waits for end of file on a socket and then runs
// the command.
class CleanupProcess {
 public:
  // `shell_command` receives `argument` as $0.
  explicit CleanupProcess(const std::string& shell_command, const std::string& argument = "sh");
  CleanupProcess(const CleanupProcess&) = delete;
  CleanupProcess& operator=(const CleanupProcess&) = delete;
  // Triggers the command and waits for it to exit.
  ~CleanupProcess();

  pid_t get_process_group() const { return pid_; }
  // Clears FD_CLOEXEC on the socket, which defers the command until the program that this process
  // execs has exited.
  void clear_close_on_exec() const;

 private:
  FileDescriptor socket_;
  pid_t pid_;
};

struct ProcessOptions {
  Path working_directory{};  // empty to inherit the parent's
  // Overrides of the inherited environment: NAME=VALUE sets a variable, and NAME alone removes it.
  StringList environment{};
  // If false, the child inherits standard output and standard error, and the read methods of
  // Process read what it writes to its standard input, which is a socket.
  bool captures_output = true;
};

// A child process, started without a shell. Its process group is killed when this object is
// destroyed or this process terminates.
class Process {
 public:
  // Starts `argv[0]`, which is looked up in PATH. Throws std::system_error on failure.
  explicit Process(const StringList& argv, const ProcessOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t get_pid() const { return pid_; }
  void signal_group(int signal) const;

  // Buffers `text` for the child's standard input. The read methods transmit it.
  void queue_input(std::string_view text) { input_buffer_ += text; }
  // These return nullopt if the output closes or `timeout` expires first. read_line omits the
  // newline, and throws std::runtime_error for a line longer than 256 MB.
  std::optional<std::string> read_line(Seconds timeout);
  std::optional<std::string> read_bytes(std::size_t byte_count, Seconds timeout);
  // Returns whether the child has exited, even if a descendant still has its output open.
  bool has_exited() const;
  bool is_output_closed() const { return !output_; }
  // Returns the last 2000 bytes that the child wrote to standard error since the previous call.
  std::string take_error_output();
  // Closes the child's input, which asks it to exit.
  void close_input();
  // Closes the child's input, waits up to 500 ms for it to exit, and kills its process group.
  // Returns the wait status.
  int close_and_wait();

 private:
  void poll_streams(Seconds timeout);
  bool read_more_output(TimePoint deadline);

  CleanupProcess group_cleanup_{"kill -s KILL 0"};
  pid_t pid_ = -1;
  int wait_status_ = 0;
  FileDescriptor input_, output_, error_output_;
  std::string input_buffer_, output_buffer_, error_buffer_;
  std::size_t read_offset_ = 0;
};

// Formats `wait_status`, for example as "exited with status 3" or "was killed by signal 11
// (Segmentation fault)".
std::string describe_exit(int wait_status);

// Runs `argv` and returns its trimmed standard output. Stops reading if a line takes longer than
// `timeout`. Throws std::runtime_error with the standard error text unless the program then exits
// with status 0, so the output may be partial after a timeout.
std::string capture_output(const StringList& argv, Seconds timeout,
                           const ProcessOptions& options = {});

// Returns the value of the environment variable `name`, or an empty string if it is unset.
std::string get_environment_variable(const char* name);

// Returns the names of this process's environment variables.
StringList list_environment_variables();

// Returns whether `name` is an environment variable that an MPI launcher sets to identify a rank.
bool is_rank_variable(std::string_view name);

// Returns the assignment "NAME=DIRECTORY:OLD_VALUE", which prepends `directory` to the search path
// variable `name`.
std::string prepend_to_path(const char* name, const Path& directory);

}  // namespace lexsweep
