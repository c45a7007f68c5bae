#include "base/clock.hpp"

#include <charconv>
#include <cmath>
#include <condition_variable>
#include <format>
#include <map>
#include <mutex>
#include <vector>

#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

constexpr double minute = 60, hour = 3600, day = 86400;

// Returns the unit of each number in seconds, from the suffix that follows each number. Returns an
// empty vector if `number_suffixes` matches no supported format.
std::vector<double> get_unit_seconds(const std::vector<std::string>& number_suffixes) {
  static const std::map<std::vector<std::string>, std::vector<double>> slurm_formats = {
      {{""}, {minute}},
      {{":", ""}, {minute, 1}},
      {{":", ":", ""}, {hour, minute, 1}},
      {{"-", ""}, {day, hour}},
      {{"-", ":", ""}, {day, hour, minute}},
      {{"-", ":", ":", ""}, {day, hour, minute, 1}}};
  static const std::map<std::string, double> seconds_by_suffix = {
      {"ms", 1e-3}, {"s", 1}, {"m", minute}, {"min", minute}, {"h", hour}, {"d", day}};

  if (const auto slurm_format = slurm_formats.find(number_suffixes);
      slurm_format != slurm_formats.end())
    return slurm_format->second;
  std::vector<double> units;
  for (const std::string& suffix : number_suffixes) {
    if (!seconds_by_suffix.contains(suffix)) return {};
    units.push_back(seconds_by_suffix.at(suffix));
  }
  return units;
}

}  // namespace

bool sleep_unless_stopped(Seconds duration, const std::stop_token& stop_token) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop_token, duration, [] { return false; });
  return !stop_token.stop_requested();
}

std::string get_utc_timestamp() {
  return std::format("{:%FT%TZ}",
                     std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

Seconds parse_duration(std::string_view text) {
  std::vector<double> numbers;
  std::vector<std::string> number_suffixes;
  std::string_view unparsed = trim(text);
  while (!unparsed.empty() && unparsed.front() >= '0' && unparsed.front() <= '9') {
    const char* end = std::from_chars(unparsed.data(), unparsed.data() + unparsed.size(),
                                      numbers.emplace_back(), std::chars_format::fixed)
                          .ptr;
    unparsed.remove_prefix(end - unparsed.data());
    const std::string_view suffix = unparsed.substr(0, unparsed.find_first_of("0123456789"));
    number_suffixes.push_back(fold_case(trim(suffix)));
    unparsed.remove_prefix(suffix.size());
  }
  const std::vector<double> units = get_unit_seconds(number_suffixes);
  double seconds = 0;
  for (std::size_t i = 0; i < units.size(); ++i) seconds += numbers[i] * units[i];
  if (!(seconds > 0 && seconds < 1e9)) {
    throw InputError(std::format("'{}' is not a duration such as 90s, 1h30m or 2-12:00:00", text));
  }
  return Seconds(seconds);
}

std::string format_duration(Seconds duration) {
  const double seconds = duration.count();
  if (seconds < 10) return std::format("{:.2f}s", seconds);
  const auto total_seconds = std::llround(seconds);
  if (total_seconds < 60) return std::format("{}s", total_seconds);
  if (total_seconds < 3600) return std::format("{}m{:02}s", total_seconds / 60, total_seconds % 60);
  return std::format("{}h{:02}m", total_seconds / 3600, total_seconds / 60 % 60);
}

}  // namespace lexsweep
