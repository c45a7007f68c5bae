#include "job/precision_reader.hpp"

#include <format>
#include <ranges>

#include "job/derived_reader.hpp"
#include "job/values.hpp"
#include "study/formula/syntax_tree.hpp"
#include "study/measure_types.hpp"
#include "study/values.hpp"

namespace lexsweep {
namespace {

// For an unbounded measure, a confidence interval reflects only the sampled outcomes. With 375
// seeds, an outcome of probability 1/100 is unsampled in 2.3% of studies. A constant sample would
// give a zero-width interval, so it must also exclude an outcome of probability 1/300.
constexpr Index default_min_seeds = 20, default_min_seeds_if_unbounded = 375,
                default_min_seeds_if_constant = 1000;

// Each key is a measure, the name of a claim, or an effect.
void read_half_widths(const Node& widths, const Description& model, Study& study,
                      std::vector<ClaimLocation>& claim_locations) {
  if (widths.entries.empty())
    widths.throw_error(
        "specify a measure and the half-width of its confidence interval, as in precision: "
        "{accuracy: 0.01}");
  std::vector<Claim>& claims = study.claim_set.claims;
  for (const auto& [key, value] : widths.entries) {
    const double width = read_finite_number(*value, "a precision");
    if (width <= 0) value->throw_error("a precision must be above 0");
    const bool is_measure = find_name_index(key->text, get_names(model.measures)) ||
                            find_name_index(key->text, get_names(study.derived_measures));
    std::optional<std::size_t> claim = find_name_index(key->text, get_names(claims));
    if (!is_measure && !claim && key->text.find_first_of("[( ") != std::string::npos) {
      key->with_location([&] { parse_formula(key->text); });
      claim = claims.size();
      claims.push_back({key->text, {key->text}});
      claim_locations.push_back({*key, *key});
    }
    (claim && !is_measure ? study.precision->effect_half_widths[claims[*claim].name]
                          : study.precision->half_widths[read_objective(*key, model, study)]) =
        width;
  }
}

void read_seed_counts(const Node& seeds, Index point_count, Precision& precision) {
  const Node *min = seeds.find_value("min"), *max = seeds.find_value("max");
  const Index explicit_max = max != nullptr ? read_integer(*max, "max", {2, max_runs}) : 0;
  const Index limit = max != nullptr ? explicit_max : max_runs;
  precision.min = min != nullptr ? read_integer(*min, "min", {2, max_runs})
                                 : std::min(default_min_seeds, limit);
  precision.min_if_unbounded =
      min != nullptr ? precision.min : std::min(default_min_seeds_if_unbounded, limit);
  precision.min_if_constant =
      min != nullptr ? precision.min : std::min(default_min_seeds_if_constant, limit);
  precision.max = max != nullptr ? explicit_max : std::max<Index>(10'000, precision.min);
  if (precision.max < precision.min) seeds.throw_error("'max' must be at least 'min'");
  // Seeds are allocated on demand, so a `max` beyond the run limit is clamped instead of rejected.
  precision.max =
      std::max(precision.min_if_constant, std::min(precision.max, max_runs / point_count));
}

}  // namespace

bool is_precision_request(const Node& seeds) {
  const auto has_key = [&](const char* key) { return seeds.find_value(key) != nullptr; };
  return seeds.is_map() &&
         (has_key("precision") || has_key("until") || (!has_key("from") && !has_key("to")));
}

void read_precision(const Node& seeds, const Description& model, Study& study,
                    std::vector<ClaimLocation>& claim_locations) {
  seeds.check_allowed_keys({"precision", "until", "min", "max", "skip_missing", "from", "to"},
                           "seeds");
  if (const Node* to = seeds.find_value("to"))
    to->throw_error("lexsweep chooses the last seed here; limit the number of seeds with 'max'");
  Precision& precision = study.precision.emplace();
  const Node* until = seeds.find_value("until");
  if (until != nullptr) {
    until->match_scalar({"decided"}, "value of 'until'");
    precision.until_decided = true;
    if (std::ranges::none_of(study.claim_set.claims,
                             [](const Claim& claim) { return claim.target.has_value(); }))
      until->throw_error("'until: decided' needs a claim with 'at_least', 'at_most' or 'between'");
  }
  if (until == nullptr || seeds.find_value("precision") != nullptr)
    read_half_widths(seeds.get_required_value("precision"), model, study, claim_locations);
  read_seed_counts(seeds, study.space.point_count(), precision);
  precision.skip_missing = read_skip_missing(seeds);
  for (Claim& claim : study.claim_set.claims) claim.skip_missing |= precision.skip_missing;
  if (const Node* from = seeds.find_value("from"))
    precision.first_seed = read_integer(*from, "from", {0, 1e15});
  study.space.seeds = Seeds({{precision.first_seed, precision.first_seed + precision.max}});
  study.sampling = Sampling::sequential;
}

void resolve_min_seeds(Study& study) {
  Precision& precision = *study.precision;
  if (precision.until_decided) study.claim_set.check_count = precision.count_checks(precision.max);
  // Each case of a claim applies the minimum for its own type.
  if (precision.uses_claims()) return;
  const auto is_bounded = [&](const std::string& name) {
    return get_measure_type(study, name).has_finite_bounds();
  };
  if (std::ranges::all_of(precision.half_widths | std::views::keys, is_bounded)) {
    precision.min_if_unbounded = precision.min;
  } else if (!study.has_dynamic_schema) {
    precision.min = precision.min_if_unbounded;
  }
}

}  // namespace lexsweep
