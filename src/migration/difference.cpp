#include "migration/difference.hpp"

#include <format>

namespace lexsweep {
namespace {

std::string describe_formula(const std::vector<DerivedVariable>& formulas,
                             const std::string& name) {
  const DerivedVariable* derived = find_by_name(formulas, name);
  if (derived == nullptr) return "not derived";
  std::string text = derived->formula;
  std::erase(text, ' ');
  return "derived as " + text;
}

}  // namespace

void throw_difference_error(std::string_view subject, std::string_view file_value,
                            std::string_view job_value) {
  const auto describe_value = [](std::string_view text) { return text.empty() ? "empty" : text; };
  throw InputError(std::format("{} is {} in the file, but {} in the job", subject,
                               describe_value(file_value), describe_value(job_value)));
}

void check_same_formula(const std::string& name, const std::vector<DerivedVariable>& file,
                        const std::vector<DerivedVariable>& job) {
  if (describe_formula(file, name) != describe_formula(job, name))
    throw_difference_error(name, describe_formula(file, name), describe_formula(job, name));
}

}  // namespace lexsweep
