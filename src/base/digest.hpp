#pragma once

#include <string>
#include <string_view>

namespace lexsweep {

// Returns the XXH3 128-bit hash of `bytes` as "xxh128:HEX". It detects modifications, but is not
// cryptographic.
std::string compute_digest(std::string_view bytes);
// Returns the digest of the file at `path`, which is memory-mapped and must not be empty.
std::string compute_file_digest(const char* path);

}  // namespace lexsweep
