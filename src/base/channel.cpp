#include "base/channel.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <thread>

#include "base/clock.hpp"

namespace lexsweep {

std::string encode_frame(std::initializer_list<std::string_view> parts) {
  std::string frame;
  for (const std::string_view part : parts) {
    const std::uint64_t size = part.size();
    frame.append(reinterpret_cast<const char*>(&size), sizeof size);
  }
  for (const std::string_view part : parts) frame.append(part);
  return frame;
}

std::optional<std::string> read_frame(const ReadBytes& read_bytes) {
  std::uint64_t size = 0;
  return read_bytes(sizeof size).and_then([&](const std::string& header) {
    std::memcpy(&size, header.data(), sizeof size);
    return read_bytes(size);
  });
}

ParentChannel::ParentChannel() : socket_(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) {
  ::dup2(FileDescriptor(::open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
}

std::optional<std::string> ParentChannel::receive_frame() const {
  return read_frame([&](std::size_t byte_count) -> std::optional<std::string> {
    std::string bytes(byte_count, '\0');
    for (std::size_t offset = 0; offset < byte_count;) {
      const auto read_size = ::read(socket_.get(), &bytes[offset], byte_count - offset);
      if (read_size <= 0) return std::nullopt;
      offset += read_size;
    }
    return bytes;
  });
}

std::optional<std::string> ParentChannel::receive_line() const {
  std::string line;
  std::array<char, 1 << 16> buffer;
  for (const TimePoint poll_deadline = now() + 2ms; !line.ends_with('\n');) {
    const auto received_size = ::recv(socket_.get(), buffer.data(), buffer.size(),
                                      now() < poll_deadline ? MSG_DONTWAIT : 0);
    if (received_size == 0 || (received_size < 0 && errno != EAGAIN && errno != EINTR))
      return std::nullopt;
    received_size > 0 ? void(line.append(buffer.data(), received_size)) : std::this_thread::yield();
  }
  return line;
}

void ParentChannel::send_frame(std::initializer_list<std::string_view> parts) const {
  const std::string frame = encode_frame(parts);
  for (std::string_view unsent = frame; !unsent.empty();) {
    const auto sent_size = ::send(socket_.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
    if (sent_size < 0) return;
    unsent.remove_prefix(sent_size);
  }
}

}  // namespace lexsweep
