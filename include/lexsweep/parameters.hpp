#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace lexsweep {

using Value = std::variant<bool, std::int64_t, double, std::string>;

// Returns the shortest string that parses back to `value`. Use it for a double instead of
// std::format("{}"), which formats 100000 as 1e+05.
std::string to_text(const Value& value);

// The closed interval [low, high].
struct Bounds {
  double low = 0, high = 0;
  bool operator==(const Bounds&) const = default;
};

// The range between `from` and `to`, on a linear or logarithmic scale.
struct Interval {
  double from = 0, to = 0;
  bool logarithmic = false;

  // Returns the value at `proportion` (0 gives `from`, 1 gives `to`), rounded to 12 significant
  // digits so that a user can enter it in a job.
  double interpolate(double proportion) const;
  bool operator==(const Interval&) const = default;
};

// Points that differ only in `shared` parameters can be passed to one call of Model::run_together.
enum class Work { separate, shared };

struct Parameter {
  enum class Type { flag, integer, real, choice, text, file };

  std::string name;
  Type type = Type::real;
  Value default_value;
  Bounds bounds;
  // The allowed values, if they are enumerated. Numbers are formatted by to_text.
  std::vector<std::string> choices;
  std::string help;
  Work work = Work::separate;
  // True if `type` was inferred from `default_value`. Error messages then say so.
  bool type_is_implied = false;

  // The condition under which a parameter is active: the parameter `choice` has one of `values`, as
  // for a learner-specific parameter. `lexsweep models` groups parameters by scope, and sweeping an
  // inactive parameter produces a note.
  struct Scope {
    std::string choice;  // empty if the parameter is always active
    std::vector<std::string> values;
    // The name of a measure that the parameter affects even outside its scope.
    std::string affects_elsewhere{};
    bool operator==(const Scope&) const = default;
  };
  Scope scope{};
  // The default search range. A search that lists no parameters varies all parameters that have
  // one. A fit extends the range, up to `bounds`, while the optimum lies on its boundary.
  std::optional<Interval> usual{};
  // If set, such a search varies this parameter only within this scope, even if it is active
  // elsewhere.
  std::optional<Scope> usual_scope{};
  // The placeholder value, such as "None", of an optional parameter that the job leaves unset. With
  // `type_is_implied`, such a parameter also accepts any other string.
  std::string unset_text{};
};

// A non-owning view of one value per model parameter, in declaration order.
class Point {
 public:
  // If `read_flags` is not null, reading the parameter at `index` sets `read_flags[index]` to 1.
  Point(std::span<const Parameter> parameters, std::span<const Value* const> values,
        char* read_flags = nullptr)
      : parameters_(parameters), values_(values), read_flags_(read_flags) {}

  std::size_t size() const { return values_.size(); }
  const Value& operator[](std::size_t index) const {
    if (read_flags_ != nullptr) read_flags_[index] = 1;
    return *values_[index];
  }

  // These return the value of the parameter `name`, and throw std::logic_error if it is not
  // declared. `integer` and `text` throw std::bad_variant_access for a value of another type.
  std::int64_t integer(std::string_view name) const { return std::get<std::int64_t>(find(name)); }
  const std::string& text(std::string_view name) const { return std::get<std::string>(find(name)); }
  const Value& find(std::string_view name) const;

 private:
  std::span<const Parameter> parameters_;
  std::span<const Value* const> values_;
  char* read_flags_;
};

// The base class of a model's settings. Each member declares a parameter and stores its value:
//
//   struct Settings : Parameters {
//     using Parameters::Parameters;
//     double eta = real("eta", 0.9, {0, 1}, "Learning parameter");
//   };
//
// `Settings(point)` reads a point, and `declarations<Settings>()` lists the parameters.
class Parameters {
 public:
  // Reads values from `point`, starting at `first_index`, which is nonzero if a model concatenates
  // the parameters of several such structs.
  explicit Parameters(const Point& point, std::size_t first_index = 0)
      : point_(&point), cursor_(first_index) {}
  // Appends each declaration to `declared_parameters`. The members get their default values.
  explicit Parameters(std::vector<Parameter>& declared_parameters)
      : declared_parameters_(&declared_parameters) {}

 protected:
  using Text = std::string_view;
  using Type = Parameter::Type;

  bool flag(Text name, bool default_value, Text help, Work work = Work::separate) {
    return read_or_declare<bool>(Type::flag, name, default_value, {}, {}, help, work);
  }
  std::int64_t integer(Text name, std::int64_t default_value, Bounds bounds, Text help,
                       Work work = Work::separate) {
    return read_or_declare<std::int64_t>(Type::integer, name, default_value, bounds, {}, help,
                                         work);
  }
  double real(Text name, double default_value, Bounds bounds, Text help,
              Work work = Work::separate) {
    return read_or_declare<double>(Type::real, name, default_value, bounds, {}, help, work);
  }
  // Wraps a call of real() or integer(), and sets that parameter's default search range to
  // `interval`. Returns `value`.
  template <class Number>
  Number usually(Interval interval, Number value) {
    if (declared_parameters_ != nullptr) declared_parameters_->back().usual = interval;
    return value;
  }
  Text text(Text name, Text default_value, Text help) {
    return read_or_declare<std::string>(Type::text, name, default_value, {}, {}, help,
                                        Work::separate);
  }
  // Declares a file parameter. Returns the name to pass to Inputs::contents, or an empty string if
  // the job sets no file.
  Text file(Text name, Text help) {
    return read_or_declare<std::string>(Type::file, name, Text(), {}, {}, help, Work::separate);
  }
  // Declares a choice parameter. `choices` must be in the order of the enumerators of `Enum`, and
  // the first is the default.
  template <class Enum>
  Enum choice(Text name, std::initializer_list<Text> choices, Text help,
              Work work = Work::separate) {
    const Text selected_choice =
        read_or_declare<std::string>(Type::choice, name, *choices.begin(), {}, choices, help, work);
    int index = 0;
    while (choices.begin()[index] != selected_choice) ++index;
    return static_cast<Enum>(index);
  }

 private:
  template <class Stored, class T>
  T read_or_declare(Type type, Text name, T default_value, Bounds bounds,
                    std::initializer_list<Text> choices, Text help, Work work) {
    if (point_ != nullptr) return std::get<Stored>((*point_)[cursor_++]);
    declare_parameter(type, name, Stored(default_value), bounds, choices, help, work);
    return default_value;
  }
  void declare_parameter(Type type, Text name, Value default_value, Bounds bounds,
                         std::initializer_list<Text> choices, Text help, Work work);

  const Point* point_ = nullptr;
  std::vector<Parameter>* declared_parameters_ = nullptr;
  std::size_t cursor_ = 0;
};

// Returns the parameters that `Settings` declares, in declaration order.
template <class Settings>
std::vector<Parameter> declarations() {
  std::vector<Parameter> declared_parameters;
  [[maybe_unused]] const Settings defaults(declared_parameters);
  return declared_parameters;
}

template <class Settings>
Settings make_default_settings() {
  std::vector<Parameter> declared_parameters;
  return Settings(declared_parameters);
}

}  // namespace lexsweep
