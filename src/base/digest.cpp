#include "base/digest.hpp"

#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <format>

namespace lexsweep {

std::string compute_digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return std::format("xxh128:{:016x}{:016x}", hash.high64, hash.low64);
}

std::string compute_file_digest(const char* path) {
  using namespace boost::interprocess;
  const mapped_region region(file_mapping(path, read_only), read_only);
  return compute_digest({static_cast<const char*>(region.get_address()), region.get_size()});
}

}  // namespace lexsweep
