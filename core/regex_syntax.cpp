#include "core/regex_syntax.hpp"

#include <re2/re2.h>

#include <charconv>
#include <map>
#include <utility>

#include "core/byte_set.hpp"
#include "core/limits.hpp"
#include "core/message.hpp"
#include "core/regex_classes.hpp"

namespace gpumr {
namespace {

code_points only(u32 code_point) { return {{code_point, code_point}}; }

std::optional<u32> single_member(const code_points& set) {
  if (set.ranges().size() != 1 || set.ranges()[0].first != set.ranges()[0].last) return std::nullopt;
  return set.ranges()[0].first;
}

std::string spell(const code_points& set) {
  if (set.ranges().empty()) return "[^\\x{0}-\\x{10ffff}]";
  std::string text = "[";
  for (const auto [first, last] : set.ranges()) text += fmt::format("\\x{{{:x}}}-\\x{{{:x}}}", first, last);
  return text + ']';
}

/// Fills in what makes a pattern simple enough to run without RE2.
void find_shape(regex_syntax& syntax) {
  const std::vector<regex_part>& parts = syntax.parts;
  if (parts.empty() || !parts[0].operation.empty()) return;
  syntax.repeated = parts.size() == 2 && parts[1].operation == "+";
  if (parts.size() == 1 || syntax.repeated) syntax.one_class = parts[0].characters;

  std::string literal;
  for (const regex_part& part : parts) {
    const std::optional<u32> single = single_member(part.characters);
    if (!single) return;
    u8 bytes[4];
    literal.append(bytes, encode_utf8(*single, bytes));
  }
  syntax.literal = std::move(literal);
}

class parser {
 public:
  parser(std::string_view pattern, std::string_view option, regex_scope scope)
      : pattern_(pattern), rest_(pattern), option_(option), scope_(scope) {}

  regex_syntax parse() && {
    if (pattern_.size() > limits::pattern_bytes) wrong("it is longer than " + size_text(limits::pattern_bytes));
    if (valid_utf8_prefix(bytes_of(pattern_)) != pattern_.size()) wrong("it is not valid UTF-8");
    while (!rest_.empty()) item();
    if (flags_.size() > 1) wrong("a ( is not closed; write \\( for the character");
    find_shape(result_);
    return std::move(result_);
  }

 private:
  struct flags {
    bool ignore_case = false;
    bool dot_all = false;
  };

  [[noreturn]] void wrong(std::string_view why) const {
    fail<usage_error>("{} {} is not a valid regular expression: {}", option_, excerpt(pattern_), why);
  }
  [[noreturn]] void unsupported(std::string_view what) const {
    fail<usage_error>("{} {} uses {}, which Java has and gpumr's regular expressions (RE2) lack", option_,
                      excerpt(pattern_), what);
  }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  u32 take_character() {
    if (rest_.empty()) wrong("it ends too soon; write \\\\ for a backslash and \\[ for a bracket");
    const utf8_char next = decode_utf8(bytes_of(rest_).data(), rest_.size());
    rest_.remove_prefix(next.size);
    return next.code_point;
  }
  std::string_view take_until(char end) {
    const size_t size = rest_.find(end);
    if (size == std::string_view::npos) wrong(fmt::format("a {} is missing", end));
    return std::exchange(rest_, rest_.substr(size + 1)).substr(0, size);
  }
  std::string_view take_up_to(size_t size) {
    return std::exchange(rest_, rest_.substr(std::min(size, rest_.size()))).substr(0, size);
  }
  [[nodiscard]] u32 number(std::string_view digits, int base, size_t min_digits = 1) const {
    u32 value = 0;
    const auto [end, status] = std::from_chars(digits.begin(), digits.end(), value, base);
    if (status != std::errc() || end != digits.end() || digits.size() < min_digits || value > max_code_point) {
      wrong(fmt::format("{} is not a character's number", excerpt(digits)));
    }
    return value;
  }

  void operation(std::string_view re2) {
    result_.re2 += re2;
    result_.parts.push_back({.operation = std::string(re2)});
  }
  /// Java's `$` also matches before a final line terminator. With no look-ahead, only a search can allow for that.
  void end_anchor() {
    operation(scope_ == regex_scope::search ? "(?:(?:\\r\\n|" + spell(java_classes::line_terminators()) + ")?\\z)"
                                            : "\\z");
  }

  void atom(const code_points& set) {
    result_.re2 += spell(set);
    result_.parts.push_back({set});
    if (result_.re2.size() > 64 * limits::pattern_bytes) wrong("it is too large");
  }

  /// Java's `(?i)` pairs ASCII letters alone, where RE2's would pair all.
  [[nodiscard]] code_points cased(code_points set) const {
    if (!flags_.back().ignore_case) return set;
    for (u32 lower = 'a'; lower <= 'z'; ++lower) {
      if (set.contains(lower) || set.contains(lower - 32))
        set.add(code_points{{lower, lower}, {lower - 32, lower - 32}});
    }
    return set;
  }

  void item() {
    if (take("\\Q")) {
      while (!rest_.empty() && !take("\\E")) atom(cased(only(take_character())));
      return;
    }
    if (take("\\b{g}")) unsupported("\\b{g}");
    if (take("^") || take("\\A")) return operation("\\A");
    if (take("$") || take("\\Z")) return end_anchor();
    for (const std::string_view same : {"\\z", "\\b", "\\B"}) {
      if (take(same)) return operation(same);
    }
    switch (const u32 next = take_character()) {
      case '|': return operation("|");
      case '(': return open_group();
      case ')':
        if (flags_.size() == 1) wrong("a ) closes nothing; write \\) for the character");
        flags_.pop_back();
        return operation(")");
      case '*':
      case '+':
      case '?':
      case '{': return quantifier(static_cast<char>(next));
      case '.': return atom((flags_.back().dot_all ? code_points() : java_classes::line_terminators()).complement());
      case '[': return atom(bracket_class(1));
      case '\\': return atom(cased(escape()));
      default: return atom(cased(only(next)));
    }
  }

  void quantifier(char first) {
    std::string text(1, first);
    if (first == '{') {
      const std::string_view counts = take_until('}');
      if (!RE2::FullMatch(std::string(counts), "(0|[1-9]\\d*)(,(0|[1-9]\\d*)?)?")) {
        wrong("a { starts no count such as {2,5}; write \\{ for the character");
      }
      if (RE2::PartialMatch(std::string(counts), "\\d{4}") &&
          !RE2::FullMatch(std::string(counts), "(\\d{1,3}|1000)(,(\\d{0,3}|1000))?")) {
        unsupported("a count above 1000");
      }
      text.append(counts).push_back('}');
    }
    if (take("+")) unsupported(fmt::format("the possessive quantifier {}+", text));
    if (take("?")) text += '?';
    if (rest_.starts_with('{')) unsupported("a count right after a quantifier");
    operation(text);
  }

  void open_group() {
    if (flags_.size() > limits::nesting) wrong(fmt::format("its groups nest more than {} deep", limits::nesting));
    if (take("?=") || take("?!")) unsupported("look-ahead");
    if (take("?<=") || take("?<!")) unsupported("look-behind");
    if (take("?>")) unsupported("an atomic group");
    flags_.push_back(flags_.back());
    if (take("?<")) {
      take_until('>');
    } else if (take("?")) {
      bool on = true;
      for (u32 flag = take_character(); flag != ':'; flag = take_character()) {
        if (flag == ')') {
          flags_.erase(flags_.end() - 2);
          return;
        }
        if (flag == '-') {
          on = false;
        } else if (flag == 'i' || flag == 's') {
          (flag == 'i' ? flags_.back().ignore_case : flags_.back().dot_all) = on;
        } else if (flag < 0x80 && byte_set::of("dmuxU").contains(static_cast<u8>(flag))) {
          unsupported(fmt::format("the flag (?{})", static_cast<char>(flag)));
        } else {
          wrong("(? starts no known kind of group");
        }
      }
      return operation("(?:");
    }
    operation("(");
  }

  code_points bracket_class(size_t depth) {
    if (depth > limits::nesting) wrong(fmt::format("its classes nest more than {} deep", limits::nesting));
    if (depth > 1 && rest_.starts_with(':')) wrong("Java has no [:name:] classes; write \\p{Alpha} and the like");
    const bool negated = take("^");
    code_points set;
    std::optional<code_points> bound;  // What stood before `&&`.
    const auto bounded = [&] { return bound ? set.without(bound->complement()) : set; };
    for (bool first = true; first || !take("]"); first = false) {
      if (rest_.empty()) wrong("a [ is not closed; write \\[ for the character");
      if (take("[")) {
        set.add(bracket_class(depth + 1));
      } else if (!first && take("&&")) {
        if (rest_.starts_with(']')) wrong("nothing follows &&; write \\& for the character");
        bound = bounded();
        set = {};
      } else if (take("\\Q")) {
        while (!rest_.empty() && !take("\\E")) set.add(cased(only(take_character())));
      } else {
        set.add(cased(class_item()));
      }
    }
    return negated ? bounded().complement() : bounded();
  }

  code_points class_item() {
    const auto member = [&] { return take("\\") ? escape() : only(take_character()); };
    code_points first = member();
    const std::optional<u32> low = single_member(first);
    if (!low || rest_.starts_with("-]") || rest_.starts_with("-[") || !take("-")) return first;
    const std::optional<u32> high = single_member(member());
    if (!high || *high < *low) wrong("a range in [ ] does not ascend; put a plain - first or last");
    return {{*low, *high}};
  }

  code_points escape() {
    const u32 letter = take_character();
    if (letter >= 'A' && letter <= 'Z') {
      if (const std::optional<code_points> set = class_escape(letter + 32)) return cased(*set).complement();
    }
    if (std::optional<code_points> set = class_escape(letter)) return std::move(*set);
    switch (letter) {
      case 't': return only('\t');
      case 'n': return only('\n');
      case 'r': return only('\r');
      case 'f': return only('\f');
      case 'a': return only('\a');
      case 'e': return only(0x1b);
      case 'c': return only(take_character() ^ 64);
      case 'x': return only(take("{") ? number(take_until('}'), 16) : number(take_up_to(2), 16, 2));
      case 'u': {
        const u32 unit = number(take_up_to(4), 16, 4);
        if ((unit & 0xfc00) != 0xd800 || !take("\\u")) return only(unit);
        return only(0x10000 + ((unit & 0x3ff) << 10 | (number(take_up_to(4), 16, 4) & 0x3ff)));
      }
      case '0': {
        const size_t most = !rest_.empty() && rest_[0] <= '3' ? 3 : 2;
        return only(number(take_up_to(std::min(most, rest_.find_first_not_of("01234567"))), 8));
      }
      case 'G':
      case 'N':
      case 'R':
      case 'X': unsupported(fmt::format("\\{}", static_cast<char>(letter)));
      default:
        if (letter == 'k' || (letter >= '1' && letter <= '9')) unsupported("a back-reference");
        if ((letter | 32) >= 'a' && (letter | 32) <= 'z')
          wrong(fmt::format("\\{} means nothing", static_cast<char>(letter)));
        return only(letter);
    }
  }

  std::optional<code_points> class_escape(u32 letter) {
    if (letter != 'p') return java_classes::of_letter(letter);
    const std::string_view name = take("{") ? take_until('}') : take_up_to(1);
    const bool ignore_case = flags_.back().ignore_case;
    std::optional<code_points>& set = properties_[{name, ignore_case}];
    if (!set) set = java_classes::of_property(name, ignore_case);
    if (!set) unsupported("the property " + excerpt(name));
    return set;
  }

  std::string_view pattern_;
  std::string_view rest_;
  std::string_view option_;
  regex_scope scope_;
  std::vector<flags> flags_{1};  ///< For each open group.
  std::map<std::pair<std::string_view, bool>, std::optional<code_points>> properties_;
  regex_syntax result_;
};

}  // namespace

regex_syntax parse_regex(std::string_view pattern, std::string_view option, regex_scope scope) {
  return parser(pattern, option, scope).parse();
}

}  // namespace gpumr
