#include "formats/table/schema_parser.hpp"

#include <utf8proc.h>

#include <algorithm>

#include "core/limits.hpp"
#include "core/message.hpp"
#include "core/utf8.hpp"
#include "formats/parse_integer.hpp"

namespace gpumr {
namespace {

constexpr size_t none = std::string_view::npos;
constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view quotes = "'\"`";

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00a0";
  for (size_t before = none; text.size() != before;) {
    before = text.size();
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    text.remove_suffix(text.size() - (text.find_last_not_of(blanks) + 1));
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
  }
  return text;
}

std::string_view unquoted(std::string_view name) {
  name = trimmed(name);
  const bool quoted = name.size() >= 2 && quotes.find(name.front()) != none && name.back() == name.front();
  return quoted ? trimmed(name.substr(1, name.size() - 2)) : name;
}

bool is_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }

bool is_nested_type(std::string_view word) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{"array", "map", "struct", "uniontype"},
                             [&](std::string_view name) { return same_name(word, name); });
}

/// Where one of `wanted` first stands outside brackets and quotes. A column's name may hold an apostrophe or a `<`,
/// so a quote opens only at the start of a word, and `<` only after a nested type's name.
size_t find_outside(std::string_view text, std::string_view wanted) {
  std::string closers;
  for (size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (closers.empty() && wanted.find(byte) != none) return at;
    if (!closers.empty() && byte == closers.back()) {
      closers.pop_back();
    } else if (byte == '(') {
      closers += ')';
    } else if (byte == '<') {
      const std::string_view before = trimmed(text.substr(0, at));
      const auto word = std::find_if_not(before.rbegin(), before.rend(), is_letter).base();
      if (is_nested_type({word, before.end()})) closers += '>';
    } else if (quotes.find(byte) != none && (at == 0 || std::string_view(" \t,(<").find(text[at - 1]) != none)) {
      at = std::min(text.find(byte, at + 1), text.size());
    }
  }
  return none;
}

std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  for (size_t comma = 0; comma != none; list.remove_prefix(comma + 1)) {
    comma = find_outside(list, ",");
    items.push_back(trimmed(list.substr(0, comma)));
  }
  return items;
}

[[noreturn]] void refuse_type(std::string_view text, std::string_view why) {
  fail<usage_error>("--schema: {} {}; write columns as in --schema 'city:string,qty:int,price:decimal(9,2)'",
                    excerpt(text), why);
}

column_type parse_type(std::string_view text, size_t depth);

schema_column parse_column(std::string_view text, size_t depth) {
  size_t gap = find_outside(text, ":");
  if (gap == none) gap = find_outside(text, blanks);
  const std::string_view name = unquoted(text.substr(0, gap));
  if (name.empty()) refuse_type(text, "has no column name");
  if (gap == none) return {std::string(name), {}};

  std::string_view type = trimmed(text.substr(gap + 1));
  if (const size_t quote = find_outside(type, "'\""); quote != none) {
    constexpr std::string_view keyword = "comment";
    const std::string_view before = trimmed(type.substr(0, quote));
    const size_t start = before.size() - std::min(before.size(), keyword.size());
    if (same_name(before.substr(start), keyword)) type = trimmed(before.substr(0, start));
  }
  return {std::string(name), parse_type(type, depth)};
}

void check_nested(std::string_view text, size_t open, size_t depth) {
  const std::string_view name = text.substr(0, open);
  if (!is_nested_type(name) || !text.ends_with('>')) refuse_type(text, "is not a Hive type");
  if (depth >= limits::nesting) refuse_type(text, fmt::format("is nested more than {} deep", limits::nesting));
  const auto members = items_of(text.substr(open + 1, text.size() - open - 2));
  if ((same_name(name, "array") && members.size() != 1) || (same_name(name, "map") && members.size() != 2)) {
    refuse_type(text, "has the wrong number of members");
  }
  for (const std::string_view member : members) {
    if (same_name(name, "struct")) {
      parse_column(member, depth + 1);
    } else {
      parse_type(member, depth + 1);
    }
  }
}

struct type_name {
  std::string_view name;
  type_kind kind;
  u16 max_precision = 0;  ///< Of a type that takes a size in brackets.
};

constexpr type_name type_names[] = {
    {"string", type_kind::string},
    {"varchar", type_kind::varchar, 65535},
    {"char", type_kind::fixed_char, 255},
    {"binary", type_kind::binary},
    {"boolean", type_kind::boolean},
    {"tinyint", type_kind::int8},
    {"smallint", type_kind::int16},
    {"int", type_kind::int32},
    {"integer", type_kind::int32},
    {"bigint", type_kind::int64},
    {"float", type_kind::float32},
    {"double", type_kind::float64},
    {"double precision", type_kind::float64},
    {"decimal", type_kind::decimal, 38},
    {"numeric", type_kind::decimal, 38},
    {"date", type_kind::date},
    {"timestamp", type_kind::timestamp},
};

column_type parse_type(std::string_view text, size_t depth) {
  const size_t open = text.find_first_of("(<");
  if (open != none && text[open] == '<') {
    check_nested(text, open, depth);
    return {.kind = type_kind::nested};
  }
  const type_name* const found = std::ranges::find_if(
      type_names, [&](const type_name& type) { return same_name(type.name, text.substr(0, open)); });
  if (found == std::end(type_names)) refuse_type(text, "is not a Hive type");
  const bool is_decimal = found->kind == type_kind::decimal;
  // A bare `decimal` is Hive's `decimal(10,0)`.
  if (open == none) return {found->kind, is_decimal ? u16{10} : found->max_precision};

  if (found->max_precision == 0 || !text.ends_with(')')) refuse_type(text, "is not a Hive type");
  const auto sizes = items_of(text.substr(open + 1, text.size() - open - 2));
  const u32 precision = parse_integer<u32>(sizes[0]).value_or(0);
  const u32 scale = sizes.size() > 1 ? parse_integer<u32>(sizes[1]).value_or(~u32{0}) : 0;
  if (sizes.size() > (is_decimal ? 2 : 1) || precision == 0 || precision > found->max_precision || scale > precision) {
    refuse_type(text, fmt::format("needs a size from 1 to {}{}", found->max_precision,
                                  is_decimal ? ", and a scale no larger than that" : ""));
  }
  return {found->kind, static_cast<u16>(precision), static_cast<u8>(scale)};
}

}  // namespace

std::vector<std::string> split_list(const std::vector<std::string>& options) {
  std::vector<std::string> items;
  for (const std::string& option : options) {
    for (const std::string_view item : items_of(option)) items.emplace_back(item);
  }
  return items;
}

schema parse_schema(const std::vector<std::string>& options) {
  schema columns;
  for (const std::string& item : split_list(options)) columns.push_back(parse_column(item, 0));
  if (columns.size() > limits::columns) fail<usage_error>("--schema has more than {} columns", limits::columns);

  std::vector<std::string> names;
  for (const schema_column& column : columns) names.push_back(folded_name(column.name));
  std::ranges::sort(names);
  if (const auto twice = std::ranges::adjacent_find(names); twice != names.end()) {
    fail<usage_error>("--schema names {} twice", excerpt(*twice));
  }
  return columns;
}

std::optional<u32> column_number(const column_name& name) { return parse_integer<u32>(trimmed(name)); }

column_type declared_type(const schema& schema, const column_name& name) {
  if (const auto number = column_number(name); number && *number >= 1 && *number <= schema.size()) {
    return schema[*number - 1].type;
  }
  const auto found =
      std::ranges::find_if(schema, [&](const schema_column& each) { return same_name(each.name, name); });
  return found == schema.end() ? column_type{} : found->type;
}

std::string folded_name(std::string_view name) {
  const bytes_view bytes = bytes_of(unquoted(name));
  std::string folded;
  for (size_t at = 0; at < bytes.size();) {
    const utf8_char next = decode_utf8(&bytes[at], bytes.size() - at);
    u8 lower[4] = {bytes[at]};
    const auto size =
        next.valid() ? utf8proc_encode_char(utf8proc_tolower(static_cast<i32>(next.code_point)), lower) : 1;
    folded += as_text({lower, static_cast<size_t>(size)});
    at += next.size;
  }
  return folded;
}

bool same_name(std::string_view a, std::string_view b) { return folded_name(a) == folded_name(b); }

}  // namespace gpumr
