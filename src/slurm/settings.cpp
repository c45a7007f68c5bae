#include "slurm/settings.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>

#include "base/clock.hpp"
#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"
#include "study/values.hpp"

namespace lexsweep {
namespace {

using NameSet = std::set<std::string_view>;

// The options that sbatch(1) accepts without an argument.
const NameSet switch_options = {"contiguous",    "exclusive", "get-user-env", "hold",
                                "ignore-pbs",    "no-kill",   "no-requeue",   "overcommit",
                                "oversubscribe", "parsable",  "propagate",    "quiet",
                                "reboot",        "requeue",   "spread-job",   "test-only",
                                "use-min-nodes", "verbose",   "wait"};
const NameSet name_valued_options = {"account",    "clusters",    "comment",
                                     "constraint", "job-name",    "partition",
                                     "qos",        "reservation", "wckey"};
const NameSet first_job_options = {"begin", "dependency", "hold", "parsable",
                                   "quiet", "test-only",  "wait"};

std::string normalize_option_value(const std::string& name, const std::string& text) {
  if (name == "time") {
    const long seconds = std::lround(std::ceil(parse_duration(text).count()));
    return std::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  }
  if (name == "ntasks" || name == "cpus-per-task")
    return std::to_string(parse_bounded_integer(text, name, {1, 1e6}));
  if (name != "array") return text;
  // Convert the task count N to the range 0-(N-1), and retain a %M suffix, which limits concurrent
  // tasks.
  const std::string task_count = text.substr(0, text.find('%'));
  return std::format("0-{}{}", parse_bounded_integer(task_count, name, {1, 1e6}) - 1,
                     text.substr(task_count.size()));
}

}  // namespace

void SlurmSettings::set_option(const std::string& name, const std::string& text) {
  if (text.find_first_of("\r\n") != std::string::npos)
    throw InputError(name + " must not contain a line break");
  const std::optional<bool> flag = text.empty() ? true : parse_flag(text);
  // An option that is not in `switch_options` may be newer or site-specific. It is a switch only if
  // `text` is true, false or empty.
  const bool is_switch =
      switch_options.contains(name) ||
      (!name_valued_options.contains(name) && find_name_index(text, {"true", "false", ""}));
  if (name == "requeue" || name == "no-requeue")
    options.erase(name == "requeue" ? "no-requeue" : "requeue");
  if (flag && name == "kill-on-invalid-dep") {
    options[name] = *flag ? "yes" : "no";
  } else if (flag && name == "wait-all-nodes") {
    options[name] = std::to_string(*flag ? 1 : 0);
  } else if (!flag || !is_switch) {
    options[name] = normalize_option_value(name, text);
  } else if (*flag) {
    options[name] = "";
  } else {
    options.erase(name);
    if (name == "requeue") options["no-requeue"] = "";
  }
}

StringList SlurmSettings::get_arguments(OptionScope scope) const {
  StringList arguments;
  for (const auto& [name, value] : options) {
    if (first_job_options.contains(name) != (scope == OptionScope::first_job_only)) continue;
    arguments.push_back(std::format("--{}{}{}", name, value.empty() ? "" : "=", value));
  }
  return arguments;
}

std::string normalize_sbatch_option(std::string_view name) {
  std::string normalized_name = fold_case(name.starts_with("--") ? name.substr(2) : name);
  std::ranges::replace(normalized_name, '_', '-');
  if (normalized_name.empty() ||
      normalized_name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") != std::string::npos) {
    throw InputError(std::format("'{}' is not the long name of an sbatch option", name));
  }
  return normalized_name == "tasks" ? "ntasks" : normalized_name;
}

}  // namespace lexsweep
