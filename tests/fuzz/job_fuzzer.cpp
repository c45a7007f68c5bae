#include <cstdint>

#include "job/job.hpp"
#include "models/language_game/model.hpp"

// Every input must parse to a job whose space round-trips through serialization, or throw
// InputError.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lexsweep;
  static const auto model = language_game::make_model();
  const std::string text(reinterpret_cast<const char*>(data), size);
  try {
    const Job job = parse_job("job.yaml", text, {},
                              [](const auto&, const auto&) { return ResolvedModel{model}; });
    if (deserialize_study(serialize_study(job.study)).space != job.study.space) __builtin_trap();
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
