#include "host/tokens/tokenizer.hpp"

#include <utf8proc.h>

#include <array>
#include <map>

#include "core/limits.hpp"
#include "core/message.hpp"
#include "host/tokens/match_finder.hpp"

namespace gpumr {
namespace {

/// Letters, marks and decimal digits.
code_points word_characters() {
  const auto belongs = [](u32 code_point) {
    const utf8proc_category_t category = utf8proc_category(static_cast<i32>(code_point));
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
  };
  code_points set;
  // Unicode assigns nothing else but private use.
  for (const auto [first, last] : {code_points::range{0, 0x3ffff}, {0xe0000, 0xe0fff}}) {
    for (u32 next = first; next <= last; ++next) {
      const u32 start = next;
      while (next <= last && belongs(next)) ++next;
      if (next != start) set.add({start, next - 1});
    }
  }
  return set;
}

/// The code points whose UTF-8 starts with a byte from C2 to F4.
code_points::range led_by(u32 lead) {
  if (lead < 0xe0) return {(lead & 0x1f) << 6, (lead & 0x1f) << 6 | 0x3f};
  if (lead < 0xf0) return {std::max(0x800U, (lead & 0x0f) << 12), (lead & 0x0f) << 12 | 0xfff};
  return {std::max(0x10000U, (lead & 7) << 18), std::min(max_code_point, (lead & 7) << 18 | 0x3ffff)};
}

void check(const token_options& options) {
  if (int{options.split.has_value()} + int{options.no_split} + int{options.words} + int{options.chars} > 1) {
    fail<usage_error>("choose one of --split, --no-split, --words and --chars");
  }
  if (options.empty != empty_rule::drop && !options.split) {
    fail<usage_error>("--empty applies to the tokens of --split, as in --split ' ' --empty java");
  }
  if (options.ngrams < 1 || options.ngrams > limits::ngram_tokens) {
    fail<usage_error>("--ngrams takes a number from 1 to {}, as in --ngrams 2", limits::ngram_tokens);
  }
  if (options.ngrams > 1 && options.no_split)
    fail<usage_error>("--ngrams needs several tokens, and --no-split gives one");
}

}  // namespace

tokenizer::tokenizer(const token_options& options) {
  check(options);
  rules_.empties = options.empty;
  if (options.split) {
    compile_split(*options.split);
    needs_pattern_ = needs_pattern_ || (options.ngrams > 1 && options.empty != empty_rule::drop);
  } else if (options.no_split) {
    rules_.separator_bytes = line_ends;
    rules_.empties = empty_rule::hive;
    line_ends_are_spaces_ = false;
  } else if (options.words || options.chars) {
    rules_.mode = options.words ? token_mode::words : token_mode::chars;
    use_separators(word_characters().complement(), options.chars);
  }

  if (needs_pattern_ || rules_.empties != empty_rule::drop || (options.ngrams > 1 && !options.chars)) return;
  for (u8 byte = 0; byte < 0x80; ++byte) {
    if (rules_.separator_bytes.contains(byte) && !(options.words && is_apostrophe(byte))) cut_bytes_.add(byte);
  }
}

void tokenizer::compile_split(const std::string& pattern) {
  regex_syntax syntax = parse_regex(pattern, "--split", regex_scope::field);
  pattern_alphabet_ = alphabet_of(syntax, pattern_.emplace(syntax, pattern, "--split"));
  rules_.separator_bytes = line_ends;
  line_ends_are_spaces_ = false;

  if (syntax.one_class) {
    const code_points& set = *syntax.one_class;
    rules_.mode = token_mode::classes;
    rules_.repeated = syntax.repeated;
    line_ends_are_spaces_ =
        rules_.empties == empty_rule::drop && set.contains('\n') && set.contains('\r') && set.contains(' ');
    use_separators(set, set.contains(replacement_character));
    if (rules_.decoded_leads == byte_set{}) rules_.mode = token_mode::bytes;
  } else if (syntax.literal && syntax.literal->size() <= token_rules::max_literal_size &&
             syntax.literal->find_first_of("\n\r") == std::string::npos &&
             syntax.literal->find("\ufffd") == std::string::npos) {
    rules_.mode = token_mode::literal;
    rules_.literal_size = static_cast<u32>(syntax.literal->size());
    std::ranges::copy(*syntax.literal, rules_.literal);
  } else {
    needs_pattern_ = true;
    if (!pattern_alphabet_ || rules_.empties != empty_rule::drop) return;
    // Only empty tokens lie between matches that touch, so one search may take them all. Otherwise `\s*,|\s` would
    // look to the end of a run of blanks from each of them.
    syntax.re2 = "(?:" + syntax.re2 + ")+";
    pattern_.emplace(syntax, pattern, "--split");
  }
}

void tokenizer::use_separators(code_points separators, bool invalid_separates) {
  separators.add(code_points{{'\n', '\n'}, {'\r', '\r'}});

  // To count matches one must know where each character starts, even if all of them separate.
  const bool counts_characters = rules_.empties != empty_rule::drop && !rules_.repeated;
  rules_.separator_bytes = {};
  for (u32 byte = 0; byte < 0x100; ++byte) {
    if (byte < 0x80 ? separators.contains(byte) : invalid_separates) rules_.separator_bytes.add(static_cast<u8>(byte));
    if (byte < 0xc2 || byte > 0xf4) continue;
    const bool like_invalid =
        invalid_separates ? separators.covers(led_by(byte)) && !counts_characters : !separators.meets(led_by(byte));
    if (!like_invalid) rules_.decoded_leads.add(static_cast<u8>(byte));
  }

  if (invalid_separates) separators.add({invalid_code_point, invalid_code_point});
  std::vector<std::array<u64, 4>> pages(code_point_set_ref::page_count);
  for (const auto [first, last] : separators.ranges()) {
    for (u32 at = first; at <= last; at = (at | 63) + 1) {
      pages[at >> 8][at >> 6 & 3] |= ~u64{0} << (at & 63) & ~u64{0} >> (63 - (std::min(last, at | 63) & 63));
    }
  }
  std::map<std::array<u64, 4>, u16> known;
  for (const auto& page : pages) {
    const auto [found, added] = known.try_emplace(page, static_cast<u16>(known.size()));
    if (added) page_bits_.insert(page_bits_.end(), page.begin(), page.end());
    page_of_.push_back(found->second);
  }
  rules_.separators = {page_of_.data(), page_bits_.data(), static_cast<u32>(page_bits_.size())};
}

}  // namespace gpumr
