#include "study/presets.hpp"

#include "base/source_location.hpp"
#include "study/values.hpp"

namespace lexsweep {

std::vector<Parameter> get_settable_parameters(const Description& model) {
  std::vector<Parameter> parameters = model.parameters;
  if (!model.presets.empty())
    parameters.push_back(
        {preset_key, Parameter::Type::choice, std::string(), {}, get_names(model.presets), ""});
  return parameters;
}

std::vector<Setting> get_preset_values(const Description& model, const Value& name) {
  std::vector<Setting> settings;
  const std::string text = to_text(name);
  if (text.empty()) return settings;
  for (const auto& [key, value] : get_by_name(model.presets, text, preset_key).values) {
    SourceLocation("the preset " + text).with_location([&] {
      const Parameter& parameter = get_by_name(model.parameters, key, "parameter");
      settings.push_back({parameter.name, parse_value(to_text(value), parameter)});
    });
  }
  return settings;
}

std::vector<Setting> expand_preset(const Description& model, std::vector<Setting> point) {
  const auto preset_index =
      model.presets.empty() ? std::nullopt : find_name_index(preset_key, get_names(point));
  if (!preset_index) return point;
  const std::vector<Setting> values = get_preset_values(model, point[*preset_index].value);
  point.erase(point.begin() + static_cast<std::ptrdiff_t>(*preset_index));
  for (const Setting& value : values) {
    if (!find_name_index(value.name, get_names(point))) point.push_back(value);
  }
  return point;
}

}  // namespace lexsweep
