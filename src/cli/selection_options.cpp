
#include <format>

#include "cli/commands.hpp"
#include "results/provenance.hpp"

namespace lexsweep {

ResultsFile open_unsharded_file(const Path& path) {
  ResultsFile file(path);
  if (const Log log = file.read_log(); !log.mismatches.empty())
    log_warning(describe_mismatches(log.mismatches));
  if (file.get_shard().is_unsharded()) return file;
  throw InputError(std::format("'{}' is shard {}; combine the shards with 'lexsweep merge' first",
                               path.string(), file.get_shard().to_string()));
}

void add_selection_options(options::options_description& description) {
  description.add_options()  //
      ("measure", options::value<StringList>()->value_name("NAME"),
       "only this measure; may be repeated")  //
      ("at", options::value<StringList>()->value_name("AXIS=VALUE"),
       "only these rows, as in omega_a=0.5, seed=1-10 or generation=5,last; may be repeated");
}

}  // namespace lexsweep
