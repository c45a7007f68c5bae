#include <cmath>
#include <iostream>

#include "cli/commands.hpp"
#include "query/claims.hpp"
#include "study/selection.hpp"
#include "study/values.hpp"

namespace lexsweep {
namespace {

std::optional<Bounds> parse_target(const ParsedArguments& arguments) {
  const bool has_edge = arguments.has_option("at-least") || arguments.has_option("at-most");
  if (arguments.has_option("between")) {
    const StringList edges = split_condition_items(arguments.get_option("between"));
    if (has_edge || edges.size() != 2)
      throw InputError(
          "--between takes two numbers, as in 0.7,0.75, in place of --at-least and --at-most");
    return Bounds{read_number(edges[0], "--between"), read_number(edges[1], "--between")};
  }
  if (!has_edge) return std::nullopt;
  const auto parse_edge = [&](const char* option, double default_edge) {
    return arguments.has_option(option)
               ? read_number(arguments.get_option(option), std::string("--") + option)
               : default_edge;
  };
  return Bounds{parse_edge("at-least", -HUGE_VAL), parse_edge("at-most", HUGE_VAL)};
}

std::optional<Claim> parse_new_claim(const ParsedArguments& arguments) {
  if (arguments.has_option("effect")) {
    if (arguments.has_option("claim")) throw InputError("give --claim or --effect, not both");
    const std::string effect = arguments.get_option("effect");
    const std::optional<Bounds> target = parse_target(arguments);
    if (target) check_target(*target);
    return Claim{.name = effect,
                 .effects = {effect},
                 .target = target,
                 .for_all = arguments.get_option<StringList>("for-all"),
                 .skip_missing = arguments.has_option("skip-missing"),
                 .is_post_hoc = true};
  }
  for (const char* option : {"at-least", "at-most", "between", "for-all"}) {
    if (arguments.has_option(option))
      throw InputError(std::string("--") + option + " needs --effect");
  }
  return std::nullopt;
}

void add_claims_options(options::options_description& description) {
  description.add_options()  //
      ("claim", options::value<StringList>()->value_name("NAME"),
       "only this claim; may be repeated")  //
      ("at", options::value<StringList>()->value_name("AXIS=VALUE"),
       "only these rows or seeds; may be repeated")  //
      ("effect", options::value<std::string>()->value_name("FORMULA"),
       "evaluate this effect, and not the file's claims")  //
      ("at-least", options::value<std::string>()->value_name("X"),
       "the lower edge of its target")  //
      ("at-most", options::value<std::string>()->value_name("X"),
       "the upper edge of its target")                                             //
      ("between", options::value<std::string>()->value_name("X,Y"), "both edges")  //
      ("for-all", options::value<StringList>()->value_name("AXIS"),
       "join its verdicts along AXIS, or along AXIS=VALUES; may be repeated")         //
      ("skip-missing", "give verdicts from the seeds that have a value")              //
      ("skip-failed", "use the other seeds of an effect for which some runs failed")  //
      ("details", "add each claim's target, formula and worst case, and when it was stated");
}

}  // namespace

Command make_claims_command() {
  return {"claims", "FILE",
          "Print CSV of each claim's effect, interval and verdict.\n"
          "An effect is computed for each seed, so comparisons between points are paired.",
          add_claims_options, [](const ParsedArguments& arguments) {
            write_claims_table(
                open_unsharded_file(arguments.operands.front()),
                {parse_new_claim(arguments), arguments.get_option<StringList>("claim"),
                 arguments.get_option<StringList>("at"), arguments.has_option("skip-failed"),
                 arguments.has_option("skip-missing"), arguments.has_option("details")},
                std::cout);
            return exit_complete;
          }};
}

}  // namespace lexsweep
