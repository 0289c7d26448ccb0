#include "host/aggregate/query_syntax.hpp"

#include <algorithm>
#include <limits>

#include "core/aggregate/plan.hpp"
#include "core/message.hpp"
#include "formats/parse_integer.hpp"
#include "formats/table/schema_parser.hpp"
#include "host/aggregate/decimal.hpp"

namespace gpumr {
namespace {

constexpr size_t npos = std::string_view::npos;

std::string_view trimmed(std::string_view text) { return as_text(as_cell(text).trimmed()); }
bool is_blank(char each) { return each == ' ' || each == '\t'; }
bool is_quote(char each) { return each == '\'' || each == '"' || each == '`'; }

/// Reads an option's value from left to right. Each step passes over the blanks that follow it.
class scanner {
 public:
  explicit scanner(std::string_view text) : rest_(trimmed(text)) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  bool take(std::string_view symbol) {
    if (!rest_.starts_with(symbol)) return false;
    skip(symbol.size());
    return true;
  }

  /// Takes all of the keywords, in any letter case, or none.
  bool take_words(std::initializer_list<std::string_view> words) {
    scanner ahead = *this;
    for (const std::string_view word : words) {
      const std::string_view start = ahead.rest_.substr(0, word.size());
      const char next = ahead.rest_.size() > word.size() ? ahead.rest_[word.size()] : ' ';
      if (!same_name(start, word) || !(is_blank(next) || is_quote(next) || next == '(')) return false;
      ahead.skip(word.size());
    }
    *this = ahead;
    return true;
  }

  /// Text in quotes, within which a doubled quote is one; or none, if no quote opens or closes it.
  std::optional<std::string> take_quoted() {
    if (at_end() || !is_quote(rest_[0])) return std::nullopt;
    std::string text;
    for (size_t at = 1; at < rest_.size(); text += rest_[at++]) {
      if (rest_[at] != rest_[0]) continue;
      ++at;
      if (at == rest_.size() || rest_[at] != rest_[0]) {
        skip(at);
        return text;
      }
    }
    return std::nullopt;
  }

  /// Takes text up to one of `symbols`, or up to a word for which `stops(scanner)` holds.
  template <class Stops>
  std::string take_until(std::string_view symbols, const Stops& stops) {
    size_t end = 0;
    for (; end < rest_.size() && symbols.find(rest_[end]) == npos; ++end) {
      if (end > 0 && is_blank(rest_[end - 1]) && !is_blank(rest_[end]) && stops(scanner(rest_.substr(end)))) break;
    }
    std::string text(trimmed(rest_.substr(0, end)));
    skip(end);
    return text;
  }

 private:
  void skip(size_t count) { rest_ = trimmed(rest_.substr(count)); }

  std::string_view rest_;
};

std::string unquoted(std::string_view name) {
  scanner text(name);
  const std::optional<std::string> quoted = text.take_quoted();
  return quoted && text.at_end() ? *quoted : std::string(trimmed(name));
}

/// A name of digits keeps quotes, which tell it from a column's number.
column_name quoted_column(const std::string& name) { return column_number(name) ? '`' + name + '`' : name; }

column_name column_in(std::string_view text) {
  const std::string name = unquoted(text);
  return name == trimmed(text) ? name : quoted_column(name);
}

/// `EXPRESSION [as NAME]`, where the expression may be `FUNCTION(ARGUMENTS)`.
struct list_item {
  std::string_view expression;
  std::string name;
  std::string_view function;
  std::optional<std::string_view> arguments;

  explicit list_item(std::string_view item) : expression(trimmed(item)) {
    scanner text(item);
    text.take_quoted();
    for (i64 depth = 0; !text.at_end();) {
      const std::string_view rest = text.rest();
      const size_t at = expression.size() - rest.size();
      if (depth == 0 && at > 0 && is_blank(expression[at - 1]) && text.take_words({"as"}) && !text.at_end()) {
        name = unquoted(text.rest());
        expression = trimmed(expression.substr(0, at));
        break;
      }
      depth += rest[0] == '(' ? 1 : rest[0] == ')' ? -1 : 0;
      text.take(rest.substr(0, 1));
    }
    if (name.empty()) name = unquoted(expression);

    const size_t open = expression.find('(');
    function = trimmed(expression.substr(0, open));
    if (open != npos && expression.back() == ')') arguments = expression.substr(open + 1, expression.size() - open - 2);
  }
};

class condition_parser {
 public:
  explicit condition_parser(std::string_view option) : option_(option), text_(option) {}

  std::vector<condition_syntax> parse() {
    std::vector<condition_syntax> conditions;
    do {
      conditions.push_back(parse_condition());
    } while (text_.take_words({"and"}));
    if (text_.take_words({"or"}) || text_.take("||")) {
      refuse("'or' is not supported; write C in (A,B), or put quotes around a value that holds the word");
    }
    if (!text_.at_end()) refuse(fmt::format("expected 'and' before {}", excerpt(text_.rest())));
    return conditions;
  }

 private:
  static constexpr std::string_view operator_symbols = "=!<>~";

  [[noreturn]] void refuse(std::string_view cause) const {
    fail<usage_error>("--where {}: {}", excerpt(option_), cause);
  }

  condition_syntax parse_condition() {
    condition_syntax test;
    const std::optional<std::string> quoted = text_.take_quoted();
    test.column = quoted ? quoted_column(*quoted) : text_.take_until(operator_symbols, [](scanner word) {
      return word.take_words({"is", "null"}) || word.take_words({"is", "not", "null"}) ||
             ((word.take_words({"in"}) || word.take_words({"not", "in"})) && word.take("("));
    });
    if (test.column.empty() || !(parse_null_test(test) || parse_list(test) || parse_comparison(test))) {
      refuse(
          "write COLUMN OP VALUE with one of = != < <= > >= or, for a regular expression, ~ !~; COLUMN in (A,B); or "
          "COLUMN is [not] null; and put quotes around a value that holds the word 'and'");
    }
    return test;
  }

  bool parse_null_test(condition_syntax& test) {
    if (text_.take_words({"is", "null"})) test.accepted = outcome::null;
    if (test.accepted == 0 && text_.take_words({"is", "not", "null"})) test.accepted = outcome::not_null;
    return test.accepted != 0;
  }

  bool parse_list(condition_syntax& test) {
    const bool negated = text_.take_words({"not", "in"});
    if (!negated && !text_.take_words({"in"})) return false;
    test.accepted = negated ? outcome::less | outcome::greater : outcome::equal;
    if (!text_.take("(")) return false;
    do {
      test.values.push_back(parse_literal(",)", [](const scanner& /*word*/) { return false; }));
    } while (text_.take(","));
    if (!text_.take(")")) refuse("a list is written as in (A,B)");
    return true;
  }

  bool parse_comparison(condition_syntax& test) {
    constexpr u8 differs = outcome::less | outcome::greater;
    static constexpr std::pair<std::string_view, u8> operators[] = {
        {"==", outcome::equal},
        {"!=", differs},
        {"<>", differs},
        {"!~", differs},
        {"<=", outcome::less | outcome::equal},
        {">=", outcome::greater | outcome::equal},
        {"=", outcome::equal},
        {"~", outcome::equal},
        {"<", outcome::less},
        {">", outcome::greater},
    };
    const auto* found = std::ranges::find_if(operators, [&](const auto& each) { return text_.take(each.first); });
    if (found == std::end(operators)) return false;
    test.accepted = found->second;
    test.is_search = found->first.back() == '~';

    const literal& value = test.values.emplace_back(parse_literal("", [](scanner word) {
      return word.take_words({"and"}) || word.take_words({"or"}) || word.take_words({"&&"}) || word.take_words({"||"});
    }));
    if (value.quoted || test.is_search) return true;
    if (value.text.find_first_of("<>=", 1) != npos) {
      refuse("join conditions with 'and', and put quotes around a value that holds <, > or =");
    }
    const bool spaced_thousands = value.text.size() > 4 && value.text[value.text.size() - 4] == ' ';
    if ((value.text.find(',') != npos || spaced_thousands) && value.text.find_first_not_of("+-0123456789., ") == npos &&
        std::ranges::any_of(value.text, is_digit)) {
      refuse("write a number with a point and no other marks, as in 1000.5, and put quotes around text");
    }
    return operator_symbols.find(value.text[0]) == npos;
  }

  template <class Stops>
  literal parse_literal(std::string_view symbols, const Stops& stops) {
    if (auto quoted = text_.take_quoted()) return {std::move(*quoted), true};
    std::string text = text_.take_until(symbols, stops);
    if (text.empty()) refuse("a value is missing; the empty string is written ''");
    if (is_quote(text[0])) refuse("a quote is not closed");
    return {std::move(text), false};
  }

  std::string_view option_;
  scanner text_;
};

}  // namespace

key_syntax parse_key(std::string_view item) {
  const list_item parts(item);
  if (!parts.arguments || !(same_name(parts.function, "substr") || same_name(parts.function, "substring"))) {
    const std::string column = column_in(parts.expression);
    if (column.empty()) fail<usage_error>("--by has an empty item; write --by city,2,substr(day,1,7)");
    return {parts.name, column, std::nullopt};
  }
  const std::vector<std::string> arguments = split_list({std::string(*parts.arguments)});
  if (arguments.size() == 2 || arguments.size() == 3) {
    const std::string column = column_in(arguments[0]);
    const std::optional<i32> start = parse_integer<i32>(arguments[1]);
    const std::optional<i32> length =
        arguments.size() == 2 ? std::numeric_limits<i32>::max() : parse_integer<i32>(arguments[2]);
    if (!column.empty() && start && length) return {parts.name, column, substring{*start, *length}};
  }
  fail<usage_error>("--by {}: write substr(COLUMN,START,LENGTH), as in substr(day,1,7)", excerpt(item));
}

aggregate_syntax parse_aggregate(std::string_view item) {
  using enum aggregate_function;
  static constexpr std::pair<std::string_view, aggregate_function> functions[] = {
      {"count", count}, {"sum", sum}, {"avg", avg}, {"min", min}, {"max", max}, {"distinct", distinct}};

  const list_item parts(item);
  if (same_name(parts.expression, "count")) return {parts.name, count_rows, {}};
  const auto* found =
      std::ranges::find_if(functions, [&](const auto& each) { return same_name(each.first, parts.function); });
  if (found != std::end(functions) && parts.arguments) {
    scanner argument(*parts.arguments);
    if (found->second == count && argument.rest() == "*") return {parts.name, count_rows, {}};
    scanner after_keyword = argument;
    const bool has_keyword = after_keyword.take_words({"distinct"}) && !after_keyword.at_end();
    const std::string column = column_in((has_keyword ? after_keyword : argument).rest());
    if (!column.empty() && column != "*" && (!has_keyword || found->second == count)) {
      return {parts.name, has_keyword ? distinct : found->second, column};
    }
  }
  fail<usage_error>("--agg {}: write count, count(C), sum(C), avg(C), min(C), max(C) or distinct(C) for a column C",
                    excerpt(item));
}

std::vector<condition_syntax> parse_conditions(std::string_view option) { return condition_parser(option).parse(); }

}  // namespace gpumr
