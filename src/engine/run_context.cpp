#include "engine/run_context.hpp"

#include "study/measures.hpp"

namespace lexsweep {

RunContext::RunContext(const std::shared_ptr<const Study>& source_study,
                       std::shared_ptr<const Model> source_model, RunOptions run_options)
    : RunContext(
          source_study,
          std::make_shared<const PreparedModel>(std::move(source_model), source_study->inputs),
          std::move(run_options)) {}

RunContext::RunContext(std::shared_ptr<const Study> source_study,
                       std::shared_ptr<const PreparedModel> source_model, RunOptions run_options)
    : shared_study(std::move(source_study)),
      study(*shared_study),
      prepared_model(std::move(source_model)),
      options(std::move(run_options)),
      order(study.space, description, options.share_work),
      steps(study.series.get_steps()),
      array_widths(study.has_dynamic_schema ? std::vector<Index>() : study.get_array_widths()) {
  if (!options.checkpoint_directory.empty())
    checkpoints = std::make_unique<CheckpointStore>(options.checkpoint_directory, options.last_redo,
                                                    study, description);
  for (const Measure& measure : description.measures)
    array_indices.push_back(find_measure(study, measure.name, array_indices.size()));
}

std::string describe_timeout(Seconds timeout) {
  return "the run timed out: it took over " + format_duration(timeout);
}

}  // namespace lexsweep
