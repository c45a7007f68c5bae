#include "base/version.hpp"

#include <link.h>
#include <sys/utsname.h>

#include <format>
#include <ranges>
#include <span>

#include "lexsweep/text.hpp"
#include "lexsweep_build.hpp"

namespace lexsweep {
namespace {

// Returns the executable's GNU build ID in hexadecimal, or an empty string if it has none.
std::string read_build_id() {
  const auto read_notes = [](dl_phdr_info* program, std::size_t /*size*/, void* result) {
    const auto align_size = [](std::size_t size) { return (size + 3) / 4 * 4; };
    for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
      const auto address = program->dlpi_addr + segment.p_vaddr;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): dl_phdr_info stores addresses as integers
      const auto* cursor = reinterpret_cast<const unsigned char*>(address);
      for (const auto* end = cursor + segment.p_filesz;
           segment.p_type == PT_NOTE && cursor < end;) {
        const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(cursor);
        const unsigned char* id = cursor + sizeof note + align_size(note.n_namesz);
        if (note.n_type == NT_GNU_BUILD_ID) {
          *static_cast<std::string*>(result) =
              join(std::span(id, note.n_descsz) | std::views::transform([](unsigned char byte) {
                     return std::format("{:02x}", byte);
                   }),
                   "");
        }
        cursor = id + align_size(note.n_descsz);
      }
    }
    return 1;  // stop iterating: the first object is the executable
  };
  std::string id;
  ::dl_iterate_phdr(read_notes, &id);
  return id;
}

}  // namespace

const char* const program_version = LEXSWEEP_VERSION;
const char* const program_commit = LEXSWEEP_COMMIT;

const std::string& get_program_build() {
  static const std::string build =
      std::format("{} {} (build {:.16})", program_version, program_commit, read_build_id());
  return build;
}

std::string get_host_name() {
  utsname system_info{};
  ::uname(&system_info);
  return system_info.nodename;
}

}  // namespace lexsweep
