#pragma once

#include <optional>

#include "base/clock.hpp"
#include "base/names.hpp"
#include "lexsweep/inputs.hpp"
#include "lexsweep/model.hpp"

namespace lexsweep {

// The command and files of a model that runs as an external process.
struct ModelCommand {
  StringList argv;        // empty for a model that is linked into this program
  std::string directory;  // the absolute base directory of the model's files
  // The job's limit on each run, which applies to a linked model too.
  std::optional<Seconds> timeout;
  StringList listed_files;  // the paths under the model's `files` key
  // The contents of the model's user files, by path relative to `directory`. They are read once,
  // when the command first starts. Every model process runs from these copies.
  Inputs::Files files;
  // The keys of `files` that Python's import system or the dynamic loader resolves.
  StringList imported_files;
  // True once the command has started and `files` has been populated.
  bool are_files_recorded = false;

  // A Python function, which the worker loop of the lexsweep package calls.
  struct Function {
    std::string file, name;  // an empty `name` selects the file's only decorated function
    // Set if `file` is a pickle. A function's pickle differs between notebook sessions, so these
    // texts are recorded instead: one for each function and variable that it references.
    Inputs::Files source;
  };
  Function function;
  std::string package_directory;  // contains lexsweep's Python package; empty if unknown
};

// A model instance, with the files that identify its code.
struct ResolvedModel {
  std::shared_ptr<const Model> model;
  Inputs::Files files{};  // as in Study::model_files
};

}  // namespace lexsweep
