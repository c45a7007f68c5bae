#include "query/extract.hpp"

#include <format>

#include "base/log.hpp"
#include "base/source_location.hpp"
#include "job/extraction.hpp"
#include "results/provenance.hpp"

namespace lexsweep {
namespace {

std::string list_versions(const ResultsFile& file) {
  const Study& study = file.get_study();
  const Log log = file.read_log();
  StringList builds;
  for (const Attempt& attempt : log.attempts) builds = merge_names(builds, {attempt.build});
  std::string text = std::format("model {} (version {})\n", study.model, study.model_version);
  for (const std::string& build : builds) text += std::format("lexsweep {}\n", build);
  for (const auto& [first_used, versions] : log.environments) {
    text += std::format("\nFrom {}:\n", first_used);
    for (const auto& [name, version] : versions) text += std::format("{} {}\n", name, version);
  }
  return text;
}

}  // namespace

std::vector<Path> extract_files(const ResultsFile& file, const Path& directory) {
  namespace fs = std::filesystem;
  // A non-empty directory could contain a symbolic link to a path outside it.
  if (exists(directory) && !(is_directory(directory) && fs::is_empty(directory)))
    throw InputError(std::format("-o '{}' must be a new or empty directory", directory.string()));
  Extraction extraction =
      SourceLocation(std::format("cannot extract '{}'", file.get_path().string()))
          .with_location([&] { return extract_study(file.get_study()); });
  extraction.files["versions.txt"] = list_versions(file);

  if (fs::create_directories(directory) &&
      (status(file.get_path()).permissions() & (fs::perms::group_read | fs::perms::others_read)) ==
          fs::perms::none)
    permissions(directory, fs::perms::owner_all);
  std::vector<Path> paths;
  for (const auto& [name, contents] : extraction.files) {
    const Path path = directory / name;
    create_directories(path.parent_path());
    write_file(path, contents);
    if (contents.starts_with("#!")) permissions(path, fs::perms::owner_exec, fs::perm_options::add);
    paths.push_back(path);
  }
  for (const std::string& warning : extraction.warnings) log_warning(warning);
  if (file.get_study().model_files.contains(command_entry))
    log_info(
        "Running or verifying job.yaml starts the model's code. Read it first, unless you trust "
        "its author.");
  return paths;
}

}  // namespace lexsweep
