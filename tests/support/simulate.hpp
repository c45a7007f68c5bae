#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "job/job.hpp"

namespace lexsweep::testing {

// Maps each measure name to its values, in cell order.
using Values = std::map<std::string, std::vector<double>>;

// Parses `text` as the job file at `path`. Its `model` key must be the name of `model`.
Job parse_job_text(const std::shared_ptr<const Model>& model, const std::string& text,
                   const Path& path = "job.yaml");

// Executes all runs of the job `text` on the calling thread. Throws std::runtime_error with the
// error message of the first failed run.
Values simulate_job(const std::shared_ptr<const Model>& model, const std::string& text,
                    const Path& path = "job.yaml");

// Returns a 64-bit hash of the measure names and the bit patterns of `values`.
std::uint64_t hash_values(const Values& values);

}  // namespace lexsweep::testing
