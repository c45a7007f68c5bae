#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lexsweep/parameters.hpp"

// Logging to standard error. Each message is a line of text, or a JSON object if the environment
// variable LEXSWEEP_EVENTS is `json`: {"event": KIND, "text": TEXT, ...fields}.
namespace lexsweep {

enum class EventKind {
  progress,
  info,
  output,   // text printed by a model
  warning,  // displayed even if progress output is disabled
  failure,  // the cause of an incomplete study
  error,    // a fatal error; plain-text output has the prefix "lexsweep: "
};

using EventFields = std::map<std::string, Value>;

// Writes `text` to standard error; `fields` appear only in JSON output. Ignores write errors, so
// that a closed stream does not stop a sweep.
void log_event(EventKind kind, std::string_view text, const EventFields& fields = {});

inline void log_info(std::string_view text) { log_event(EventKind::info, text); }
inline void log_warning(std::string_view text) { log_event(EventKind::warning, text); }
inline void log_failure(std::string_view text) { log_event(EventKind::failure, text); }
inline void log_error(std::string_view text) { log_event(EventKind::error, text); }

// A message stored for deferred logging or printing.
struct LogMessage {
  EventKind kind;
  std::string text;
};

inline void log_messages(const std::vector<LogMessage>& messages) {
  for (const LogMessage& message : messages) log_event(message.kind, message.text);
}

// Returns whether LEXSWEEP_EVENTS is `json`.
bool is_json_logging_enabled();

// Returns `text` with each control character except newline and tab escaped as \xNN, so that model
// output and file contents cannot inject terminal escape sequences.
std::string escape_control_characters(std::string_view text);

}  // namespace lexsweep
