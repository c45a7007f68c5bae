#include "lexsweep/parameters.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <stdexcept>

#include "lexsweep/inputs.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {

void append_number(std::string& text, double number) {
  const double magnitude = std::abs(number);
  const bool is_fixed = magnitude == 0 || (magnitude >= 1e-4 && magnitude < 1e16);
  const auto integer = static_cast<std::int64_t>(is_fixed ? number : 0);
  std::array<char, 32> digits;
  // Formatting an integer is several times as fast. Zero is excluded, since it may have a sign.
  const char* end =
      integer != 0 && static_cast<double>(integer) == number
          ? std::to_chars(digits.begin(), digits.end(), integer).ptr
          : std::to_chars(digits.begin(), digits.end(), number,
                          is_fixed ? std::chars_format::fixed : std::chars_format::scientific)
                .ptr;
  text.append(digits.data(), end - digits.data());
}

std::string to_text(const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) {
    std::string text;
    append_number(text, *real);
    return text;
  }
  return std::visit([](const auto& alternative) { return std::format("{}", alternative); }, value);
}

const Value& Point::find(std::string_view name) const {
  for (std::size_t index = 0; index < parameters_.size(); ++index) {
    if (parameters_[index].name == name) return (*this)[index];
  }
  throw std::logic_error(std::format("the model declares no parameter '{}'", name));
}

void Parameters::declare_parameter(Type type, Text name, Value default_value, Bounds bounds,
                                   std::initializer_list<Text> choices, Text help, Work work) {
  declared_parameters_->push_back({std::string(name), type, std::move(default_value), bounds,
                                   std::vector<std::string>(choices.begin(), choices.end()),
                                   std::string(help), work});
}

const std::string& Inputs::contents(std::string_view name) const {
  const auto entry = files_.find(name);
  if (entry == files_.end()) throw std::logic_error(std::format("no input file '{}'", name));
  return entry->second;
}

}  // namespace lexsweep
