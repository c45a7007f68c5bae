#pragma once

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "lexsweep/parameters.hpp"

namespace lexsweep {

using Json = nlohmann::json;
// Preserves the insertion order of keys. Key lookup takes linear time.
using OrderedJson = nlohmann::ordered_json;

// Serialises `json` on one line. Replaces invalid UTF-8, which model output and file names may
// contain, with U+FFFD.
inline std::string dump_json(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline std::string dump_json(const std::same_as<OrderedJson> auto& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace lexsweep

// JSON cannot represent infinity, so it is encoded as {"infinity": 1} or {"infinity": -1}.
template <>
struct nlohmann::adl_serializer<lexsweep::Value> {
  template <class AnyJson>
  static void to_json(AnyJson& out, const lexsweep::Value& value) {
    std::visit([&](const auto& alternative) { out = alternative; }, value);
    if (const auto* real = std::get_if<double>(&value); real != nullptr && std::isinf(*real)) {
      out = {{"infinity", *real > 0 ? 1 : -1}};
    }
  }
  template <class AnyJson>
  static void from_json(const AnyJson& in, lexsweep::Value& value) {
    if (in.is_boolean()) {
      value = in.template get<bool>();
    } else if (in.is_number_integer()) {
      value = in.template get<std::int64_t>();
    } else if (in.is_number()) {
      value = in.template get<double>();
    } else if (in.contains("infinity")) {
      value = in.at("infinity").template get<double>() * std::numeric_limits<double>::infinity();
    } else {
      value = in.template get<std::string>();
    }
  }
};

// Encodes Bounds as the array [low, high].
template <>
struct nlohmann::adl_serializer<lexsweep::Bounds> {
  static void to_json(lexsweep::Json& out, const lexsweep::Bounds& bounds) {
    out = lexsweep::Json::array({lexsweep::Value(bounds.low), lexsweep::Value(bounds.high)});
  }
  static void from_json(const lexsweep::Json& in, lexsweep::Bounds& bounds) {
    bounds = {std::get<double>(in.at(0).get<lexsweep::Value>()),
              std::get<double>(in.at(1).get<lexsweep::Value>())};
  }
};
