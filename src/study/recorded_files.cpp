#include "study/recorded_files.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

// Returns the contents in `files` of the model file `name`, which may have moved to another
// directory. Returns null if there is no unique match.
const std::string* find_model_file(const std::string& name, const Inputs::Files& source_files,
                                   const Inputs::Files& files) {
  if (const auto match = files.find(name); match != files.end()) return &match->second;
  const std::string* contents = nullptr;
  for (const auto& [other_name, other_contents] : files) {
    if (source_files.contains(other_name) || Path(other_name).filename() != Path(name).filename())
      continue;
    if (contents != nullptr) return nullptr;
    contents = &other_contents;
  }
  return contents;
}

// Returns the command's argv, with the path of each model file reduced to its file name.
StringList normalize_command(const Study& study) {
  StringList argv;
  for (const std::string_view argument : split_words(study.model_files.at(command_entry))) {
    const Path name = Path(argument).filename();
    const bool is_file = std::ranges::any_of(
        study.model_files, [&](const auto& file) { return Path(file.first).filename() == name; });
    argv.emplace_back(is_file ? name.string() : std::string(argument));
  }
  return argv;
}

}  // namespace

StringList find_changed_files(const Study& first, const Study& second) {
  StringList changed_names;
  for (const auto& [name, contents] : first.model_files) {
    const std::string* other_contents =
        find_model_file(name, first.model_files, second.model_files);
    if (other_contents != nullptr && *other_contents != contents &&
        (name != command_entry || normalize_command(first) != normalize_command(second)))
      changed_names.push_back(name);
  }
  for (const auto& [name, contents] : first.inputs) {
    const auto match = second.inputs.find(name);
    if (match != second.inputs.end() && match->second != contents) changed_names.push_back(name);
  }
  return changed_names;
}

}  // namespace lexsweep
