#include "core/regex_classes.hpp"

#include <re2/re2.h>

#include <string>

namespace gpumr::java_classes {
namespace {

/// The members of a class in RE2's syntax. RE2 does not list them, so it is run over all characters up to `last`.
std::optional<code_points> members_of(const std::string& re2_class, u32 last) {
  const RE2 members(re2_class + '+', RE2::Quiet);
  if (!members.ok()) return std::nullopt;
  std::string all;
  for (u32 code_point = 0; code_point <= last; code_point = code_point == 0xd7ff ? 0xe000 : code_point + 1) {
    u8 bytes[4];
    all += as_text({bytes, encode_utf8(code_point, bytes)});
  }
  code_points set;
  re2::StringPiece found;
  for (size_t at = 0; members.Match(all, at, all.size(), RE2::UNANCHORED, &found, 1);) {
    const bytes_view bytes = bytes_of({found.data(), found.size()});
    size_t tail = bytes.size() - 1;
    while (is_utf8_continuation(bytes[tail])) --tail;
    set.add({decode_utf8(bytes.data(), 4).code_point, decode_utf8(&bytes[tail], 4).code_point});
    at = static_cast<size_t>(found.data() - all.data()) + found.size();
  }
  return set;
}

}  // namespace

code_points line_terminators() { return {{'\n', '\n'}, {'\r', '\r'}, {0x85, 0x85}, {0x2028, 0x2029}}; }

std::optional<code_points> of_letter(u32 letter) {
  switch (letter) {
    case 'd': return code_points{{'0', '9'}};
    case 's': return code_points{{'\t', '\r'}, {' ', ' '}};
    case 'w': return code_points{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}};
    case 'v': return code_points{{'\n', '\r'}, {0x85, 0x85}, {0x2028, 0x2029}};
    case 'h':
      return code_points{{'\t', '\t'},     {' ', ' '},       {0xa0, 0xa0},     {0x1680, 0x1680}, {0x180e, 0x180e},
                         {0x2000, 0x200a}, {0x202f, 0x202f}, {0x205f, 0x205f}, {0x3000, 0x3000}};
    default: return std::nullopt;
  }
}

std::optional<code_points> of_property(std::string_view name, bool ignore_case) {
  std::string bare(name);
  if (RE2::FullMatch(bare, "Lower|Upper|ASCII|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space")) {
    for (char& letter : bare) letter |= 32;
    return members_of("[[:" + bare + ":]]", 0x7f);
  }
  if (!RE2::FullMatch(std::string(name), "(?:Is|sc=|script=|gc=|general_category=)?(\\w+)", &bare)) return std::nullopt;
  const bool any_case = ignore_case && (bare == "Lu" || bare == "Ll" || bare == "Lt");
  return members_of(any_case ? R"([\p{Lu}\p{Ll}\p{Lt}])" : "\\p{" + bare + '}', max_code_point);
}

}  // namespace gpumr::java_classes
