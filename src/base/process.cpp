#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <format>

#include "base/clock.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

struct Pipe {
  FileDescriptor parent_end, child_end;
};

constexpr std::size_t max_error_bytes = 2000;
constexpr std::size_t max_line_size = std::size_t{256} << 20;

// Uses a socket pair because, unlike a pipe, it can be written to after the child exits without
// raising SIGPIPE.
Pipe create_input_socket() {
  std::array<int, 2> descriptors{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, descriptors.data()) != 0) {
    throw_system_error("create", "a socket");
  }
  return {FileDescriptor(descriptors[0]), FileDescriptor(descriptors[1])};
}

Pipe create_output_pipe() {
  std::array<int, 2> descriptors{};
  if (::pipe2(descriptors.data(), O_CLOEXEC) != 0) throw_system_error("create", "a pipe");
  return {FileDescriptor(descriptors[0]), FileDescriptor(descriptors[1])};
}

// Appends the result of one read(2) of `source` to `destination`. Closes `source` at end of file or
// on error.
void read_block(FileDescriptor& source, std::string& destination) {
  std::array<char, 1 << 16> buffer;
  const auto byte_count = ::read(source.get(), buffer.data(), buffer.size());
  if (byte_count > 0) destination.append(buffer.data(), byte_count);
  if (byte_count == 0 || (byte_count < 0 && errno != EINTR)) source = FileDescriptor();
}

// Starts `argv` and returns its pid. `streams` are the descriptors for its stdin, stdout and
// stderr, where -1 inherits the parent's. A `process_group` of 0 creates a new group. posix_spawn
// does not copy the address space, so it is safe after MPI initialisation.
pid_t spawn_process(const StringList& argv, const ProcessOptions& options,
                    std::array<int, 3> streams, pid_t process_group) {
  std::vector<char*> arguments, environment;
  for (const std::string& argument : argv) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  const auto get_variable_name = [](std::string_view entry) {
    return entry.substr(0, entry.find('='));
  };
  for (const std::string& assignment : options.environment) {
    if (get_variable_name(assignment) != assignment)
      environment.push_back(const_cast<char*>(assignment.c_str()));
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::ranges::count(options.environment, get_variable_name(*entry), get_variable_name) == 0)
      environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream) {
    if (streams[stream] >= 0) posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
  }
  if (!options.working_directory.empty())
    posix_spawn_file_actions_addchdir_np(&actions, options.working_directory.c_str());
  // In a separate process group, the child does not receive SIGINT from the terminal.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawnattr_setpgroup(&attributes, process_group);
  pid_t pid = -1;
  const int error_number =
      posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error_number;
  if (error_number != 0) throw_system_error("start", argv.front());
  return pid;
}

}  // namespace

CleanupProcess::CleanupProcess(const std::string& shell_command, const std::string& argument) {
  Pipe input = create_input_socket();
  // Slurm sends its signals to every process of a job.
  const std::string script = "trap '' HUP INT TERM USR1 USR2; exec >/dev/null 2>&1; read -r _; ";
  pid_ = spawn_process({"/bin/sh", "-c", script + shell_command, argument}, {},
                       {input.child_end.get(), -1, -1}, 0);
  socket_ = std::move(input.parent_end);
}

CleanupProcess::~CleanupProcess() {
  ::shutdown(socket_.get(), SHUT_RDWR);
  ::waitpid(pid_, nullptr, 0);
}

void CleanupProcess::clear_close_on_exec() const { ::fcntl(socket_.get(), F_SETFD, 0); }

Process::Process(const StringList& argv, const ProcessOptions& options) {
  Pipe input = create_input_socket(), output, error_output;
  if (options.captures_output) {
    output = create_output_pipe();
    error_output = create_output_pipe();
  } else {
    output.parent_end = FileDescriptor(::fcntl(input.parent_end.get(), F_DUPFD_CLOEXEC, 0));
  }
  pid_ = spawn_process(
      argv, options, {input.child_end.get(), output.child_end.get(), error_output.child_end.get()},
      group_cleanup_.get_process_group());
  input_ = std::move(input.parent_end);
  output_ = std::move(output.parent_end);
  error_output_ = std::move(error_output.parent_end);
}

void Process::signal_group(int signal) const {
  ::kill(-group_cleanup_.get_process_group(), signal);
}

bool Process::has_exited() const {
  siginfo_t child_info{};
  return pid_ < 0 || ::waitid(P_PID, pid_, &child_info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         child_info.si_pid != 0;
}

Process::~Process() { close_and_wait(); }

void Process::poll_streams(Seconds timeout) {
  if (!input_buffer_.empty()) {
    const auto byte_count = ::send(input_.get(), input_buffer_.data(), input_buffer_.size(),
                                   MSG_NOSIGNAL | MSG_DONTWAIT);
    if (byte_count >= 0) input_buffer_.erase(0, byte_count);
    if (byte_count < 0 && errno != EAGAIN) input_buffer_.clear();
  }
  std::array<pollfd, 3> poll_entries = {{{output_.get(), POLLIN, 0},
                                         {error_output_.get(), POLLIN, 0},
                                         {input_buffer_.empty() ? -1 : input_.get(), POLLOUT, 0}}};
  if (::poll(poll_entries.data(), poll_entries.size(),
             static_cast<int>(std::ceil(timeout / 1ms))) <= 0) {
    return;
  }
  if (poll_entries[0].revents != 0) read_block(output_, output_buffer_);
  if (poll_entries[1].revents != 0) read_block(error_output_, error_buffer_);
  if (error_buffer_.size() > max_error_bytes) {
    error_buffer_.erase(0, error_buffer_.size() - max_error_bytes);
  }
}

// Polls the child's streams once. Returns false if the output is closed or `deadline` has passed.
bool Process::read_more_output(TimePoint deadline) {
  output_buffer_.erase(0, std::exchange(read_offset_, 0));
  const Seconds remaining_time = deadline - now();
  if (is_output_closed() || remaining_time <= 0s) return false;
  poll_streams(std::min<Seconds>(remaining_time, 60s));
  return true;
}

std::optional<std::string> Process::read_line(Seconds timeout) {
  const TimePoint deadline = now() + timeout;
  std::size_t end = output_buffer_.find('\n', read_offset_);
  while (end == std::string::npos) {
    const std::size_t scanned_size = output_buffer_.size() - read_offset_;
    if (scanned_size > max_line_size)
      throw std::runtime_error("the process printed a line longer than the maximum of 256 MB");
    if (!read_more_output(deadline)) {
      if (is_output_closed() && !output_buffer_.empty()) return std::exchange(output_buffer_, {});
      return std::nullopt;
    }
    end = output_buffer_.find('\n', scanned_size);
  }
  const std::size_t begin = std::exchange(read_offset_, end + 1);
  return output_buffer_.substr(begin, end - begin);
}

std::optional<std::string> Process::read_bytes(std::size_t byte_count, Seconds timeout) {
  for (const TimePoint deadline = now() + timeout;
       output_buffer_.size() - read_offset_ < byte_count;) {
    if (!read_more_output(deadline)) return std::nullopt;
  }
  return output_buffer_.substr(std::exchange(read_offset_, read_offset_ + byte_count), byte_count);
}

std::string Process::take_error_output() {
  poll_streams(0s);
  return std::string(trim(std::exchange(error_buffer_, {})));
}

void Process::close_input() {
  ::shutdown(input_.get(), SHUT_WR);
  input_buffer_.clear();
}

int Process::close_and_wait() {
  if (pid_ < 0) return wait_status_;
  close_input();
  for (const TimePoint deadline = now() + 500ms; now() < deadline && !has_exited();) {
    poll_streams(1ms);
    output_buffer_.clear();
    read_offset_ = 0;
  }
  ::kill(pid_, SIGKILL);  // the child may have changed its process group
  signal_group(SIGKILL);
  ::waitpid(std::exchange(pid_, -1), &wait_status_, 0);
  return wait_status_;
}

std::string describe_exit(int wait_status) {
  if (!WIFSIGNALED(wait_status)) {
    return std::format("exited with status {}", WEXITSTATUS(wait_status));
  }
  const int signal = WTERMSIG(wait_status);
  return std::format("was killed by signal {} ({})", signal, ::strsignal(signal));
}

std::string capture_output(const StringList& argv, Seconds timeout, const ProcessOptions& options) {
  Process process(argv, options);
  std::string output;
  while (const auto line = process.read_line(timeout)) output += *line + '\n';
  if (const int status = process.close_and_wait(); status != 0) {
    throw std::runtime_error(
        std::format("{} {}: {}", argv.front(), describe_exit(status), process.take_error_output()));
  }
  return std::string(trim(output));
}

std::string get_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

StringList list_environment_variables() {
  StringList names;
  for (char** entry = environ; *entry != nullptr; ++entry)
    names.emplace_back(*entry, std::string_view(*entry).find('='));
  return names;
}

bool is_rank_variable(std::string_view name) {
  constexpr std::array prefixes = {"PMI_",         "PMIX_",         "OMPI_COMM_WORLD_",
                                   "OMPI_MCA_ess", "OMPI_MCA_orte", "SLURM_STEP"};
  return !name.starts_with("PMIX_MCA_") && std::ranges::any_of(prefixes, [&](const char* prefix) {
    return name.starts_with(prefix);
  });
}

std::string prepend_to_path(const char* name, const Path& directory) {
  const std::string old_value = get_environment_variable(name);
  return std::format("{}={}{}{}", name, directory.string(), old_value.empty() ? "" : ":",
                     old_value);
}

}  // namespace lexsweep
