#include "base/log.hpp"

#include <array>
#include <cstdio>
#include <format>
#include <utility>

#include "base/json.hpp"
#include "base/process.hpp"

namespace lexsweep {

bool is_json_logging_enabled() { return get_environment_variable("LEXSWEEP_EVENTS") == "json"; }

void log_event(EventKind kind, std::string_view text, const EventFields& fields) {
  constexpr std::array kind_names = {"progress", "info", "output", "warning", "failure", "error"};
  std::string line = escape_control_characters(text);
  if (is_json_logging_enabled()) {
    Json event = fields;
    event.update({{"event", kind_names.at(std::to_underlying(kind))}, {"text", line}});
    line = dump_json(event);
  } else if (kind == EventKind::error) {
    line.insert(0, "lexsweep: ");
  }
  std::fputs((line + '\n').c_str(), stderr);
}

std::string escape_control_characters(std::string_view text) {
  std::string escaped;
  for (std::size_t index = 0; index < text.size(); ++index) {
    // UTF-8 encodes the C1 controls U+0080 to U+009F as 0xC2 followed by the code point's low byte.
    const bool is_c1 = text[index] == '\xC2' && index + 1 < text.size() &&
                       (static_cast<unsigned char>(text[index + 1]) & 0xE0) == 0x80;
    const auto byte = static_cast<unsigned char>(text[is_c1 ? ++index : index]);
    if (is_c1 || byte == 0x7F || (byte < ' ' && byte != '\n' && byte != '\t')) {
      escaped += std::format("\\x{:02x}", byte);
    } else {
      escaped += text[index];
    }
  }
  return escaped;
}

}  // namespace lexsweep
