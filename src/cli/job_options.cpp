
#include <cmath>
#include <format>

#include "cli/commands.hpp"
#include "migration/rewriter.hpp"
#include "query/claim_probe.hpp"
#include "run/measure_probe.hpp"
#include "search/sampler.hpp"
#include "slurm/shard_directory.hpp"
#include "study/values.hpp"

namespace lexsweep {

void add_study_options(options::options_description& description) {
  description.add_options()  //
      ("output,o", options::value<std::string>()->value_name("FILE"),
       "the results file (default: the job's name with .h5, in the current directory)")  //
      ("seeds", options::value<std::string>()->value_name("N"),
       "seeds 1 to N, instead of the job's; or a range such as 11-20")  //
      ("set", options::value<StringList>()->value_name("NAME=VALUE"),
       "fix a parameter; may be repeated");
}

void add_threads_option(options::options_description& description) {
  description.add_options()(
      "threads", options::value<std::string>()->value_name("N"),
      "threads in each process (default: one for each CPU, or SLURM_CPUS_PER_TASK under a "
      "launcher)");
}

Index parse_thread_count(const ParsedArguments& arguments) {
  return arguments.has_option("threads")
             ? parse_bounded_integer(arguments.get_option("threads"), "--threads", {1, 4096})
             : 0;
}

void add_job_options(options::options_description& description) {
  add_study_options(description);
  description.add_options()  //
      ("keep",
       "an edit to the model or an input file changed no result, so keep the finished runs")  //
      ("redo", options::value<StringList>()->value_name("AXIS=VALUE"),
       "an edit changed only these runs, so compute them again and keep the rest; may be repeated");
}

void add_internal_job_options(options::options_description& description) {
  description.add_options()("folder", options::value<std::string>(),
                            "the base directory for the job's relative paths");
}

Job load_job(const ParsedArguments& arguments) {
  const auto find_model = [&](const std::string& name, ModelCommand& command) {
    return arguments.models.find_model(name, command);
  };
  return read_job(arguments.operands.front(),
                  {arguments.get_option("seeds"), arguments.get_option<StringList>("set"),
                   arguments.get_option("folder")},
                  find_model);
}

Path get_results_path(const ParsedArguments& arguments, const Job& job, Shard shard) {
  if (!arguments.has_option("output")) {
    return shard.is_unsharded()
               ? job.name + ".h5"
               : std::format("{}.shard-{}-of-{}.h5", job.name, shard.index, shard.count);
  }
  Path path = arguments.get_option("output");
  if (!path.has_filename() || !is_directory(absolute(path).parent_path())) {
    throw InputError(std::format("-o '{}' is not a file in an existing directory", path.string()));
  }
  if (std::error_code ignored_error; equivalent(path, arguments.operands.front(), ignored_error)) {
    throw InputError(std::format("-o '{}' is the job file itself", path.string()));
  }
  return path;
}

Destination make_destination(const ParsedArguments& arguments, const Job& job) {
  const Shard shard =
      arguments.has_option("shard") ? Shard::parse(arguments.get_option("shard")) : Shard{};
  Destination destination = {resolve_symlinks(get_results_path(arguments, job, shard)), shard,
                             arguments.has_option("overwrite"),
                             resolve_symlinks(arguments.get_option("reuse"))};
  if (const auto sampler = make_sampler(job.study);
      destination.is_shard() && sampler->is_adaptive()) {
    sampler->check_can_be_sharded();
    std::swap(destination.shard, destination.point_shard);
  }
  destination.edit = {arguments.has_option("keep"), arguments.get_option<StringList>("redo"),
                      arguments.get_option("submission")};
  if (!is_directory(absolute(destination.path).parent_path())) {
    throw InputError(std::format("the directory of the results file '{}' does not exist",
                                 destination.path.string()));
  }
  for (const Path& unsharded_path :
       {destination.overwrite || !shard.is_unsharded() ? Path() : destination.path,
        destination.reuse_path}) {
    if (unsharded_path.empty()) continue;
    for (const slurm::ShardDirectory& directory :
         slurm::ShardDirectory::find_directories(unsharded_path)) {
      // Skip this shard's job array, whose other shards have other cells.
      if (std::error_code ignored_error;
          equivalent(directory.get_path(), absolute(destination.path).parent_path(), ignored_error))
        continue;
      for (Path& path : directory.list_shards())
        destination.array_shards.push_back(std::move(path));
    }
  }
  return destination;
}

MigrationPlan make_checked_plan(Job& job, const Destination& destination) {
  probe_claims(job);
  auto probed_study =
      probe_added_measures(std::move(job.study), job.model, destination, no_deadline);
  if (!probed_study) throw InputError("interrupted while probing the model for added measures");
  job.study = std::move(*probed_study);
  MigrationPlan plan = plan_resume(job.study, *job.model, destination);
  if (plan.needs_rewrite)
    check_disk_space(destination.path, plan.get_storage_plan().file_bytes, job.sweep_location);
  return plan;
}

std::string serialize_job(const Job& job) {
  return job.sweep_location + '\0' +
         pack_message(SweepSettings{std::make_shared<const Study>(job.study), job.command});
}

Job deserialize_job(const Path& path, ModelRegistry& models) {
  const std::string bytes = read_file(path, 1 << 14);
  Job job;
  job.sweep_location = bytes.substr(0, bytes.find('\0'));
  SweepSettings settings =
      unpack_settings(std::string_view(bytes).substr(job.sweep_location.size() + 1));
  job.model = models.find_unchanged_model(settings);
  job.study = *settings.study;
  job.command = std::move(settings.command);
  return job;
}

}  // namespace lexsweep
