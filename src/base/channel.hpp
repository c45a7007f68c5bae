#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace lexsweep {

// Message framing between this process and its parent or child. A frame consists of the byte count
// of each part, as a native-endian 64-bit integer, followed by the parts.

std::string encode_frame(std::initializer_list<std::string_view> parts);

// Returns exactly `byte_count` bytes, or nullopt at end of stream.
using ReadBytes = std::function<std::optional<std::string>(std::size_t byte_count)>;
// Reads a single-part frame with `read_bytes`. Returns nullopt if the stream ends before the frame
// is complete.
std::optional<std::string> read_frame(const ReadBytes& read_bytes);

// The child's end of the socket that its parent passed as standard input. The constructor reopens
// standard input on /dev/null, so that a model cannot read from the channel.
class ParentChannel {
 public:
  ParentChannel();

  // Reads a single-part frame. Returns nullopt if the parent has closed the channel.
  std::optional<std::string> receive_frame() const;
  // Reads one line, or returns nullopt if the parent has closed the channel. The parent must send
  // one line at a time. Polls for 2 ms before blocking, because the wake-up latency exceeds the
  // duration of a short run.
  std::optional<std::string> receive_line() const;

  // Sends `parts` as one frame, which is discarded if the parent has closed the channel.
  void send_frame(std::initializer_list<std::string_view> parts) const;

 private:
  FileDescriptor socket_;
};

}  // namespace lexsweep
