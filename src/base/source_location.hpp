#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {

// The origin of a user-supplied value: a line of a file, or a command-line option.
struct SourceLocation {
  SourceLocation() = default;
  explicit SourceLocation(std::string name, std::size_t line_number = 0)
      : source(std::make_shared<const std::string>(std::move(name))), line(line_number) {}

  // Throws InputError with the message "source:line: cause", or "source: cause" if `line` is 0.
  [[noreturn]] void throw_error(std::string_view cause) const {
    if (line > 0) throw_line_error(*source, line, cause);
    throw InputError(*source + ": " + std::string(cause));
  }

  // Returns the result of `action`. Rethrows any InputError with this location prefixed to its
  // message.
  template <class Action>
  auto with_location(Action action) const {
    try {
      return action();
    } catch (const InputError& error) {
      throw_error(error.what());
    }
  }

  std::shared_ptr<const std::string> source;
  std::size_t line = 0;  // 0 if the source has no lines
};

}  // namespace lexsweep
