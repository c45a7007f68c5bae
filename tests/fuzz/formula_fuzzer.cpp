#include <cstdint>

#include "lexsweep/error.hpp"
#include "study/formula/formula.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace lexsweep;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  find_formula_names(text);
  Formula formula(text);
  const std::size_t variable_count = formula.get_variables().size();
  formula.infer_type(std::vector(variable_count, MeasureType::bounded(-1, 2)));
  const std::vector values(variable_count, 0.5);
  formula.evaluate(ScalarInputs(values));
  return 0;
} catch (const lexsweep::InputError&) {
  return 0;
}
