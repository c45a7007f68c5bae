// A recursive-descent parser for this case-insensitive grammar:
//
//   conditional = disjunction ["?" conditional ":" conditional]
//   disjunction = conjunction {("or" | "||") conjunction}
//   conjunction = comparison {("and" | "&&") comparison}
//   comparison  = sum [("<" | "<=" | "==" | "!=" | ">=" | ">") sum]
//   sum         = product {("+" | "-") product}
//   product     = unary {("*" | "/") unary}
//   unary       = ("-" | "+") unary | postfix [("^" | "**") unary]
//   postfix     = primary {"[" name "=" selector "]"}
//   primary     = number | name | name "(" conditional {"," conditional} ")" | "(" conditional ")"
//               | "slope" "(" conditional "," name ")"
//
// A name may contain digits, "_" and ".", and any character if it is in backticks. Every recursion
// passes through `conditional` or `unary`, which limit the depth.

#include <algorithm>
#include <charconv>
#include <format>
#include <optional>

#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"
#include "study/formula/syntax_tree.hpp"

namespace lexsweep {
namespace {

constexpr std::size_t max_formula_size = 2000, max_formula_depth = 100;

bool is_decimal_digit(char character) { return character >= '0' && character <= '9'; }

bool is_name_start(char character) {
  const auto code = static_cast<unsigned char>(character);
  return code >= 0x80 || code == '_' || ((code | ' ') >= 'a' && (code | ' ') <= 'z');
}

bool is_name_character(char character) {
  return is_name_start(character) || is_decimal_digit(character) || character == '.';
}

SyntaxNode make_operation(std::string_view name, std::same_as<SyntaxNode> auto... operands) {
  SyntaxNode node = {.kind = SyntaxNode::Kind::operation, .operation = &get_operation(name)};
  (node.operands.push_back(std::move(operands)), ...);
  return node;
}

class FormulaParser {
 public:
  explicit FormulaParser(std::string_view text) : text_(text) {}

  SyntaxTree parse_tree() && {
    SyntaxNode root = parse_conditional();
    if (accept_token(",")) throw_error("a formula has one result; write decimals with a point");
    if (accept_token("=")) throw_error("write == to compare two values");
    if (position_ < text_.size()) throw_syntax_error("an operator");
    return {std::move(root), std::move(variables_)};
  }

 private:
  // Increments the parser's recursion depth for the guard's lifetime.
  class DepthGuard {
   public:
    explicit DepthGuard(FormulaParser& parser) : depth_(parser.depth_) {
      if (++depth_ > 2 * max_formula_depth)
        parser.throw_error(std::format("the limit is {} levels of nesting", max_formula_depth));
    }
    DepthGuard(const DepthGuard&) = delete;
    DepthGuard& operator=(const DepthGuard&) = delete;
    ~DepthGuard() { --depth_; }

   private:
    std::size_t& depth_;
  };

  [[noreturn]] void throw_error(std::string_view cause) const {
    throw InputError(std::format("cannot read the formula '{:.100}': {}", text_, cause));
  }

  [[noreturn]] void throw_syntax_error(std::string_view expected) const {
    if (text_.contains("\u2212") || text_.contains("\u2013"))
      throw_error("it has a typographic dash or minus sign; retype it as -");
    throw_error(position_ < text_.size()
                    ? std::format("expected {} at '{:.20}'", expected, text_.substr(position_))
                    : std::format("expected {} at its end", expected));
  }

  // Skips white space, and returns the unparsed text.
  std::string_view peek_text() {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
    return text_.substr(position_);
  }

  std::string_view peek_name() {
    const std::string_view unparsed_text = peek_text();
    if (unparsed_text.empty() || !is_name_start(unparsed_text.front())) return {};
    return {unparsed_text.begin(), std::ranges::find_if_not(unparsed_text, is_name_character)};
  }

  // Consumes `token`, a symbol or keyword, and returns true if it is the next token.
  bool accept_token(std::string_view token) {
    const bool is_keyword = is_name_start(token.front());
    const std::string_view next_token =
        is_keyword ? peek_name() : peek_text().substr(0, token.size());
    if (is_keyword ? fold_case(next_token) != token : next_token != token) return false;
    position_ += next_token.size();
    return true;
  }

  std::optional<std::string_view> accept_any_token(std::initializer_list<std::string_view> tokens) {
    for (const std::string_view token : tokens) {
      if (accept_token(token)) return token;
    }
    return std::nullopt;
  }

  void expect_token(std::string_view token) {
    if (!accept_token(token)) throw_syntax_error(std::format("'{}'", token));
  }

  // Consumes the text up to and including `delimiter`, and returns the text before `delimiter`.
  std::string_view read_text_until(char delimiter) {
    const std::size_t begin = position_;
    position_ = std::min(text_.find(delimiter, begin), text_.size());
    const std::string_view content = text_.substr(begin, position_ - begin);
    expect_token({&delimiter, 1});
    return content;
  }

  std::string read_name(std::string_view expected) {
    if (accept_token("`")) return std::string(read_text_until('`'));
    const std::string_view name = peek_name();
    if (name.empty()) throw_syntax_error(expected);
    position_ += name.size();
    return std::string(name);
  }

  SyntaxNode parse_conditional() {
    const DepthGuard guard(*this);
    SyntaxNode condition = parse_disjunction();
    if (!accept_token("?")) return condition;
    SyntaxNode if_true = parse_conditional();
    expect_token(":");
    return make_operation("?", std::move(condition), std::move(if_true), parse_conditional());
  }

  SyntaxNode parse_disjunction() {
    SyntaxNode left = parse_conjunction();
    while (accept_any_token({"or", "||"}))
      left = make_operation("or", std::move(left), parse_conjunction());
    return left;
  }

  SyntaxNode parse_conjunction() {
    SyntaxNode left = parse_comparison();
    while (accept_any_token({"and", "&&"}))
      left = make_operation("and", std::move(left), parse_comparison());
    return left;
  }

  SyntaxNode parse_comparison() {
    SyntaxNode left = parse_sum();
    const auto symbol = accept_any_token({"<=", ">=", "==", "!=", "<", ">"});
    if (!symbol) return left;
    left = make_operation(*symbol, std::move(left), parse_sum());
    if (accept_any_token({"==", "!=", "<", ">"}))
      throw_error("comparisons cannot be chained; write a < b and b < c, or use parentheses");
    return left;
  }

  SyntaxNode parse_sum() {
    SyntaxNode left = parse_product();
    while (const auto symbol = accept_any_token({"+", "-"}))
      left = make_operation(*symbol, std::move(left), parse_product());
    return left;
  }

  SyntaxNode parse_product() {
    SyntaxNode left = parse_unary();
    while (const auto symbol = accept_any_token({"*", "/"}))
      left = make_operation(*symbol, std::move(left), parse_unary());
    return left;
  }

  SyntaxNode parse_unary() {
    const DepthGuard guard(*this);
    if (accept_token("+")) return parse_unary();
    if (accept_token("-")) return make_operation("negate", parse_unary());
    SyntaxNode base = parse_postfix();
    return accept_any_token({"^", "**"}) ? make_operation("^", std::move(base), parse_unary())
                                         : base;
  }

  SyntaxNode parse_postfix() {
    SyntaxNode operand = parse_primary();
    while (accept_token("[")) {
      SyntaxNode selection = {.kind = SyntaxNode::Kind::selection,
                              .name = read_name("NAME=VALUE, as in [generation=5],")};
      expect_token("=");
      if (accept_token("=")) throw_error("write a single = in brackets, as in [generation=5]");
      selection.text = trim(read_text_until(']'));
      selection.operands.push_back(std::move(operand));
      operand = std::move(selection);
    }
    return operand;
  }

  SyntaxNode parse_primary() {
    if (accept_token("(")) {
      SyntaxNode inner = parse_conditional();
      if (accept_token(",")) throw_error("parentheses hold one value; write decimals with a point");
      expect_token(")");
      return inner;
    }
    if (!peek_text().empty() &&
        (is_decimal_digit(peek_text().front()) || peek_text().front() == '.'))
      return parse_literal();
    const std::size_t begin = position_;
    const std::string name = read_name("a number, a name or '('");
    if (accept_token("(")) {
      SyntaxNode call = fold_case(name) == "slope" ? parse_slope() : parse_call(name);
      if (call.kind == SyntaxNode::Kind::reduction)
        call.text = text_.substr(begin, position_ - begin);
      return call;
    }
    const auto index =
        static_cast<std::size_t>(std::ranges::find(variables_, name) - variables_.begin());
    if (index == variables_.size()) variables_.push_back(name);
    return {.kind = SyntaxNode::Kind::variable, .variable_index = index};
  }

  SyntaxNode parse_literal() {
    SyntaxNode node;
    const auto [end, error] =
        std::from_chars(text_.data() + position_, text_.data() + text_.size(), node.number);
    if (error != std::errc()) throw_syntax_error("a finite number");
    position_ = end - text_.data();
    literal_end_ = position_;
    return node;
  }

  SyntaxNode parse_slope() {
    SyntaxNode call = make_operation("slope", parse_conditional());
    if (!accept_token(",")) throw_error("write slope(VALUE, AXIS), as in slope(accuracy, omega_a)");
    call.kind = SyntaxNode::Kind::reduction;
    call.name = read_name("the name of an axis");
    expect_token(")");
    return call;
  }

  SyntaxNode parse_call(const std::string& name) {
    const StringList names = get_function_names();
    SyntaxNode call = make_operation(names[get_name_index(name, names, "function")]);
    const Operation& function = *call.operation;
    std::optional<std::size_t> comma_in_number;
    call.operands.push_back(parse_conditional());
    while (accept_token(",")) {
      if (literal_end_ + 1 == position_ && position_ < text_.size() &&
          is_decimal_digit(text_[position_]))
        comma_in_number = literal_end_;
      call.operands.push_back(parse_conditional());
    }
    expect_token(")");
    // max(0,1-x) is unambiguous, since a decimal comma would leave only one operand.
    const std::size_t operand_count = call.operands.size();
    if (comma_in_number && operand_count > std::min<std::size_t>(2, function.max_operands))
      throw_ambiguous_comma(*comma_in_number);
    if (operand_count < function.min_operands || operand_count > function.max_operands) {
      throw_error(std::format("{} takes {}, not {}", function.name,
                              function.max_operands == 1 ? "one value" : "two or more values",
                              operand_count));
    }
    if (operand_count == 1 && function.reduces_series) call.kind = SyntaxNode::Kind::reduction;
    return call;
  }

  [[noreturn]] void throw_ambiguous_comma(std::size_t comma) const {
    constexpr std::string_view characters = "0123456789.,";
    const std::size_t begin = text_.find_last_not_of("0123456789.", comma - 1) + 1;
    throw_error(std::format(
        "'{}' looks like one number, but a comma separates values; write decimals with a point "
        "and thousands without a comma, or put a space after each comma",
        text_.substr(begin, text_.find_first_not_of(characters, comma) - begin)));
  }

  std::string_view text_;
  std::size_t position_ = 0, depth_ = 0;
  std::size_t literal_end_ = 0;  // the position after the last number
  StringList variables_;
};

}  // namespace

SyntaxTree parse_formula(std::string_view text) {
  if (text.size() > max_formula_size)
    throw InputError(std::format("a formula can have up to {} characters", max_formula_size));
  return FormulaParser(text).parse_tree();
}

StringList find_formula_names(std::string_view text) {
  StringList names;
  for (auto begin = text.begin(); begin != text.end();) {
    const bool is_quoted = *begin == '`';
    const auto end = is_quoted ? std::find(++begin, text.end(), '`')
                               : std::find_if_not(begin, text.end(), is_name_character);
    if (begin != end && is_name_start(*begin)) names.emplace_back(begin, end);
    begin = end != text.end() && (is_quoted || begin == end) ? end + 1 : end;
  }
  return names;
}

}  // namespace lexsweep
