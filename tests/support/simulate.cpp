#include "support/simulate.hpp"

#include <algorithm>
#include <bit>

#include "engine/evaluate.hpp"

namespace lexsweep::testing {

Job parse_job_text(const std::shared_ptr<const Model>& model, const std::string& text,
                   const Path& path) {
  return parse_job(path, text, {}, [&](const std::string& name, ModelCommand& /*command*/) {
    get_name_index(name, {model->describe().name}, "model");
    return ResolvedModel{model};
  });
}

Values simulate_job(const std::shared_ptr<const Model>& model, const std::string& text,
                    const Path& path) {
  const auto study = std::make_shared<const Study>(parse_job_text(model, text, path).study);
  Evaluation result = evaluate(std::make_shared<RunContext>(study, model));
  if (!result.errors.empty()) throw std::runtime_error(result.errors.begin()->second);
  Values values;
  for (std::size_t measure = 0; measure < study->arrays.size(); ++measure) {
    values[study->arrays[measure].name] = std::move(result.values[measure]);
  }
  return values;
}

std::uint64_t hash_values(const Values& values) {
  std::uint64_t hash = 0;
  for (const auto& measure : values) {
    for (const double value : measure.second) {
      hash = Random(hash, measure.first, std::bit_cast<std::uint64_t>(value)).bits();
    }
  }
  return hash;
}

}  // namespace lexsweep::testing
