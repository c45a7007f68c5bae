#include "job/claims_reader.hpp"

#include <cmath>
#include <format>
#include <ranges>

#include "claims/claim_cases.hpp"
#include "claims/effect_evaluator.hpp"
#include "job/values.hpp"
#include "lexsweep/text.hpp"
#include "study/values.hpp"

namespace lexsweep {
namespace {

constexpr std::size_t max_claim_count = 1000;

double read_target_edge(const Node& node, const char* key) {
  const std::string& text = node.get_scalar(key);
  return node.with_location([&] { return read_number(text, key); });
}

std::optional<Bounds> read_target(const Node& body) {
  const Node *at_least = body.find_value("at_least"), *at_most = body.find_value("at_most"),
             *between = body.find_value("between");
  if (at_least == nullptr && at_most == nullptr && between == nullptr) return std::nullopt;
  if (between != nullptr) {
    if (at_least != nullptr || at_most != nullptr)
      between->throw_error("a claim takes 'between', or else 'at_least' and 'at_most'");
    if (between->items.size() != 2)
      between->throw_error(
          "give 'between' a list of two numbers, as in between: [0.7, 0.75], with decimal points");
    at_least = between->items[0].get();
    at_most = between->items[1].get();
  }
  const Bounds target = {
      at_least != nullptr ? read_target_edge(*at_least, between != nullptr ? "between" : "at_least")
                          : -HUGE_VAL,
      at_most != nullptr ? read_target_edge(*at_most, between != nullptr ? "between" : "at_most")
                         : HUGE_VAL};
  (at_least != nullptr ? at_least : at_most)->with_location([&] { check_target(target); });
  return target;
}

// Accepts AXIS, AXIS=VALUES, a map from AXIS to VALUES, or a list of those.
StringList read_for_all(const Node& node) {
  StringList entries;
  for (const Node* item : node.to_node_list()) {
    if (!item->is_map()) entries.push_back(item->get_scalar("for_all"));
    for (const auto& [axis, values] : item->entries)
      entries.push_back(axis->text + '=' + join(values->get_strings(axis->text), ","));
  }
  return entries;
}

Claim read_claim(const std::string& name, const Node& body, const Node& effects) {
  Claim claim = {name, effects.get_strings("effect")};
  if (claim.effects.empty()) effects.throw_error("the list of effects is empty");
  for (const Node* effect : effects.to_node_list()) {
    effect->with_location([&] {
      // YAML ends a value at a comma inside braces, as in {effect: slope(x, a)}.
      if (std::ranges::any_of(
              body.entries, [](const Node::Entry& entry) { return entry.key->text.contains(')'); }))
        throw InputError("inside braces, put an effect that has a comma in quotes");
      parse_formula(effect->text);
    });
  }
  if (!body.is_map()) return claim;
  claim.target = read_target(body);
  if (const Node* for_all = body.find_value("for_all")) claim.for_all = read_for_all(*for_all);
  if (const Node* statement = body.find_value("statement"))
    claim.statement = trim(statement->get_scalar("statement"));
  claim.skip_missing = read_skip_missing(body);
  return claim;
}

// A target that the effect cannot reach is a mistake, such as a percentage for a proportion.
void check_effect(const EffectScope& scope, const std::string& text,
                  const std::optional<Bounds>& target) {
  Effect effect = compile_effect(scope, text);
  const ValueRange range = EffectEvaluator(scope, effect, scope.study).get_range(false);
  if (!target || (target->low <= range.high && target->high >= range.low)) return;
  throw InputError(std::format("the effect lies between {} and {}, so it cannot reach its target",
                               to_text(range.low), to_text(range.high)));
}

}  // namespace

std::vector<ClaimLocation> read_claims_block(const Node& block, Study& study) {
  if (block.get_entries("claims").size() > max_claim_count)
    block.throw_error(std::format("the limit is {} claims", max_claim_count));
  const StringList keys = {"effect",  "at_least",     "at_most",  "between",
                           "for_all", "skip_missing", "statement"};
  for (const auto& [key, body] : block.entries) {
    if (find_name_index(key->text, keys))
      key->throw_error(
          std::format("give each claim a name, and indent '{}' under that name", key->text));
  }
  std::vector<ClaimLocation> locations;
  for (const auto& [key, body] : block.entries) {
    const Node* effects = body->is_map() ? body->find_value("effect") : body.get();
    if (effects != nullptr)
      study.claim_set.claims.push_back(read_claim(key->text, *body, *effects));
    if (body->is_map()) body->check_allowed_keys(keys, "a claim");
    if (effects == nullptr)
      key->throw_error(std::format("the claim {} has no 'effect'", key->text));
    const Node* for_all = body->find_value("for_all");
    locations.push_back({*effects, for_all != nullptr ? *for_all : *effects});
  }
  return locations;
}

void check_claims(const Study& study, std::span<const ClaimLocation> locations,
                  bool is_schema_open) {
  if (locations.empty()) return;
  EffectScope scope(study);
  scope.is_schema_open = is_schema_open;
  for (const auto& [claim, location] : std::views::zip(study.claim_set.claims, locations)) {
    for (const std::string& effect : claim.effects)
      location.effect.with_location([&] { check_effect(scope, effect, claim.target); });
    location.for_all.with_location([&] { ClaimCases(scope, claim); });
  }
}

}  // namespace lexsweep
