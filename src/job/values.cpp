#include "job/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <set>

#include "lexsweep/text.hpp"
#include "study/study.hpp"

namespace lexsweep {
namespace {

using Type = Parameter::Type;

double read_range_number(const Node& node, std::string_view name) {
  const std::string& text = node.get_scalar(name);
  const double number = node.with_location([&] { return read_number(text, name); });
  if (std::isinf(number))
    node.throw_error("a range cannot be infinite; list .inf as a separate value");
  return number;
}

bool is_digit_string(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Throws InputError if a comma in `list` appears to be a decimal or thousands separator. YAML
// splits [0,25, 1,5] and [10,000] at every comma, so the check uses the items' spacing.
void check_ambiguous_commas(const Node& list) {
  const std::vector<Node::Pointer>& items = list.items;
  const auto is_joined_to_next = [&](std::size_t index) {
    const Node &first = *items[index], &second = *items[index + 1];
    return is_digit_string(first.text.substr(first.text.starts_with('-') ? 1 : 0)) &&
           is_digit_string(second.text) && second.offset == first.offset + first.text.size() + 1;
  };
  bool are_all_paired = items.size() >= 4 && items.size() % 2 == 0;
  std::optional<std::size_t> ambiguous_index;
  for (std::size_t index = 0; index + 1 < items.size(); ++index) {
    are_all_paired &= is_joined_to_next(index) == (index % 2 == 0);
    const auto has_leading_zero = [&](std::size_t item_index) {
      return items[item_index]->text.size() > 1 && items[item_index]->text[0] == '0';
    };
    if (!ambiguous_index && is_joined_to_next(index) && has_leading_zero(index + 1) &&
        !has_leading_zero(index))
      ambiguous_index = index;
  }
  if (!ambiguous_index && !are_all_paired) return;
  const std::size_t index = ambiguous_index.value_or(0);
  items[index]->throw_error(std::format(
      "'{},{}' looks like one number, but a comma separates values; write decimals with a point "
      "and thousands without a comma, or put a space after each comma",
      items[index]->text, items[index + 1]->text));
}

// Replaces cancellation residues in `values`, such as 5.55e-17, with 0. A residue is a small
// multiple of a power of two that is negligible relative to the maximum magnitude.
void restore_zero(std::vector<Value>& values) {
  double max_magnitude = 0;
  for (const Value& value : values)
    max_magnitude = std::max(max_magnitude, std::abs(to_number(value)));
  for (Value& value : values) {
    const double magnitude = std::abs(to_number(value));
    int exponent = 0;
    const double mantissa = 16 * std::frexp(magnitude, &exponent);
    if (magnitude < 1e-15 * max_magnitude && magnitude > 1e-18 * max_magnitude &&
        magnitude < 1e-10 && mantissa == std::floor(mantissa))
      value = 0.0;
  }
}

// Returns the minimum power of ten that scales all `numbers` to integers, or 1 if none exists. The
// quotient of two such integers equals the double parsed from the corresponding decimal literal.
double find_decimal_scale(std::initializer_list<double> numbers) {
  double scale = 1;
  for (int digit_count = 0; digit_count <= 22; ++digit_count, scale *= 10) {
    const auto is_scaled_integer = [&](double number) {
      return std::abs(number * scale) < max_exact_integer &&
             std::round(number * scale) / scale == number;
    };
    if (std::ranges::all_of(numbers, is_scaled_integer)) return scale;
  }
  return 1;
}

double scale_to_integer(double number, double scale) {
  return scale == 1 ? number : std::round(number * scale);
}

Index count_values_by_step(const Node& range, const Interval& interval) {
  const Node* step_node = range.find_value("step");
  const double step = step_node != nullptr ? read_range_number(*step_node, "step") : 1;
  const Node& error_node = step_node != nullptr ? *step_node : range;
  if (step == 0) error_node.throw_error("the step is zero");
  if (step < 0 && interval.from < interval.to) {
    error_node.throw_error("the step is negative, but 'to' is greater than 'from'");
  }
  const double scale = find_decimal_scale({interval.from, interval.to, step});
  const double span =
      std::abs(scale_to_integer(interval.to, scale) - scale_to_integer(interval.from, scale));
  const double stride = std::abs(scale_to_integer(step, scale));
  if (!(span / stride < max_axis_rows)) {
    error_node.throw_error(
        std::format("the range is too large: the limit is {} values", max_axis_rows));
  }
  if (std::fmod(span, stride) != 0) {
    error_node.throw_error(
        std::format("steps of {} from {} do not end at {}; a range includes both ends",
                    to_text(step), to_text(interval.from), to_text(interval.to)));
  }
  return static_cast<Index>(span / stride) + 1;
}

Index count_range_values(const Node& range, const Interval& interval, const Parameter& parameter) {
  const Node* count = range.find_value("count");
  const bool has_step = range.find_value("step") != nullptr;
  if (count == nullptr) {
    if (interval.logarithmic)
      range.throw_error("a range with 'scale: log' needs 'count', not 'step'");
    if (!has_step && parameter.type == Type::real)
      range.throw_error("a range needs 'step' or 'count'");
    return count_values_by_step(range, interval);
  }
  if (has_step) range.throw_error("a range takes 'step' or 'count', not both");
  return read_integer(*count, "count", {interval.from == interval.to ? 1. : 2., max_axis_rows});
}

void append_range(const Node& range, const Parameter& parameter, std::vector<Value>& values) {
  range.check_allowed_keys({"from", "to", "step", "count", "scale"}, "a range");
  const Interval interval = read_interval(range, parameter);
  const Index count = count_range_values(range, interval, parameter);
  const double scale = find_decimal_scale({interval.from, interval.to});
  const auto last_index = static_cast<double>(count - 1);
  for (Index index = 0; index < count; ++index) {
    const auto step_index = static_cast<double>(index);
    double number = index == 0 ? interval.from : interval.to;
    if (index > 0 && index < count - 1) {
      const double sum = scale_to_integer(interval.from, scale) * (last_index - step_index) +
                         scale_to_integer(interval.to, scale) * step_index;
      number = interval.logarithmic ? interval.interpolate(step_index / last_index)
                                    : sum / (last_index * scale);
    }
    const bool should_round = interval.logarithmic && parameter.type == Type::integer;
    Value value = range.with_location(
        [&] { return to_checked_value(should_round ? std::round(number) : number, parameter); });
    if (!should_round || index == 0 || value != values.back()) values.push_back(std::move(value));
  }
}

}  // namespace

Value read_value(const Node& node, const Parameter& parameter) {
  if (node.kind == Node::Kind::null && !parameter.unset_text.empty()) return parameter.unset_text;
  const std::string& text = node.get_scalar(parameter.name);
  return node.with_location([&] { return parse_value(text, parameter); });
}

std::int64_t read_integer(const Node& node, std::string name, Bounds bounds) {
  return std::get<std::int64_t>(read_value(node, make_integer_parameter(std::move(name), bounds)));
}

bool read_skip_missing(const Node& block) {
  const Node* node = block.find_value("skip_missing");
  return node != nullptr &&
         std::get<bool>(read_value(*node, {"skip_missing", Parameter::Type::flag, {}, {}, {}, {}}));
}

double read_finite_number(const Node& node, const std::string& name) {
  const double number =
      node.with_location([&] { return read_number(node.get_scalar(name), name); });
  if (std::isinf(number)) node.throw_error(std::format("{} cannot be infinite", name));
  return number;
}

Interval read_interval(const Node& node, const Parameter& parameter) {
  if (parameter.type != Type::integer && parameter.type != Type::real) {
    node.throw_error(
        std::format("{} is not a number, so it takes a list, not a range", parameter.name));
  }
  const auto read_endpoint = [&](std::string_view key) {
    const double number = read_range_number(node.get_required_value(key), parameter.name);
    read_value(node.get_required_value(key), parameter);
    const std::string& text = node.get_required_value(key).text;
    const bool is_rounded =
        node.find_value("step") == nullptr &&
        (node.find_value("count") == nullptr || node.find_value("scale") != nullptr);
    if (parameter.type == Type::integer && parameter.type_is_implied && is_rounded &&
        text.contains('.')) {
      node.throw_error(
          std::format("{} is an integer, because its default is, but this range is written "
                      "with decimals. Declare it "
                      "with the type real, or write {} to get integers",
                      parameter.name, to_text(number)));
    }
    return number;
  };
  const Node* scale = node.find_value("scale");
  const Interval interval = {
      read_endpoint("from"), read_endpoint("to"),
      scale != nullptr && scale->match_scalar({"linear", "log"}, "scale") == 1};
  if (interval.logarithmic && std::min(interval.from, interval.to) <= 0) {
    node.throw_error("a range with 'scale: log' needs 'from' and 'to' above 0");
  }
  return interval;
}

void check_is_not_implied_unit_range(const Node& node, const Parameter& parameter,
                                     const Interval& interval) {
  if (parameter.type != Type::integer || !parameter.type_is_implied ||
      std::minmax(interval.from, interval.to) != std::minmax(0.0, 1.0))
    return;
  node.throw_error(std::format(
      "{0} is an integer, because its default is {1}, so a range from 0 to 1 would try only those "
      "two values. To try the numbers between, write its default as {1}.0, or declare it as "
      "{0}: float. To try only 0 and 1, declare it as {0}: int, or list them under 'sweep'",
      parameter.name, to_text(parameter.default_value)));
}

std::vector<Value> read_values(const Node& node, const Parameter& parameter) {
  if (node.kind == Node::Kind::null || (node.is_list() && node.items.empty())) {
    node.throw_error(std::format("{} is empty; give it at least one value", parameter.name));
  }
  if (parameter.type == Type::integer || parameter.type == Type::real) check_ambiguous_commas(node);
  std::vector<Value> values;
  std::set<Value> seen_values;
  for (const Node* item : node.to_node_list()) {
    if (item->is_map()) {
      append_range(*item, parameter, values);
    } else {
      values.push_back(read_value(*item, parameter));
    }
    if (values.size() > max_axis_rows) {
      item->throw_error(
          std::format("the list is too large: the limit is {} values", max_axis_rows));
    }
    while (seen_values.size() < values.size()) {
      const Value& value = values[seen_values.size()];
      if (seen_values.insert(value).second) continue;
      item->throw_error(
          std::format("the value {} of {} is repeated", to_text(value), parameter.name));
    }
  }
  if (parameter.type == Type::real && !seen_values.contains(0.0)) restore_zero(values);
  return values;
}

Seeds read_seeds(const Node& node) {
  // Accept the range syntax 1-10, as --at does.
  if (node.text.contains('-') && node.text.find_first_not_of("0123456789-") == std::string::npos) {
    return Seeds({node.with_location([&] { return parse_seed_range(node.text); })});
  }
  const Parameter seed = make_integer_parameter("seed", {0, max_exact_integer});
  if (!node.is_list() && !node.is_map()) {
    return Seeds(
        {{1, 1 + static_cast<Index>(read_integer(node, "seeds", {1, max_exact_integer}))}});
  }
  if (node.is_list() && node.items.empty()) node.throw_error("the list of seeds is empty");
  check_ambiguous_commas(node);

  const auto is_before = [](const Range& a, const Range& b) { return a.end <= b.begin; };
  std::set<Range, decltype(is_before)> ranges(is_before);
  const auto add_seed_range = [&](const Node& item, Range range) {
    const auto [existing, is_new] = ranges.insert(range);
    if (!is_new)
      item.throw_error(std::format("seed {} is repeated", std::max(range.begin, existing->begin)));
    if (ranges.size() > max_axis_rows) item.throw_error("too many separate seeds; use ranges");
  };
  for (const Node* item : node.to_node_list()) {
    if (item->entries.size() == 2 && item->find_value("from") != nullptr &&
        item->find_value("to") != nullptr) {
      const Interval interval = read_interval(*item, seed);
      if (interval.to < interval.from) item->throw_error("the range of seeds must be ascending");
      add_seed_range(*item,
                     {static_cast<Index>(interval.from), static_cast<Index>(interval.to) + 1});
      continue;
    }
    for (const Value& value : read_values(*item, seed)) {
      const auto number = static_cast<Index>(std::get<std::int64_t>(value));
      add_seed_range(*item, {number, number + 1});
    }
  }
  return Seeds({ranges.begin(), ranges.end()});
}

}  // namespace lexsweep
