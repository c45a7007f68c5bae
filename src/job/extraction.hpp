#pragma once

#include <map>

#include "base/file.hpp"
#include "study/study.hpp"

namespace lexsweep {

// The files that are required to rerun a stored study.
struct Extraction {
  // File contents by path, including job.yaml. Each path is relative and contains no `..`.
  std::map<Path, std::string> files;
  StringList warnings;  // one for each file or value that the study does not record
};

// Returns the job, model and input files of `study`. `study` may be untrusted: no stored name
// yields a path outside the output directory. Throws InputError if a stored job is malformed.
Extraction extract_study(const Study& study);

}  // namespace lexsweep
