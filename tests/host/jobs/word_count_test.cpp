#include <gtest/gtest.h>
#include <utf8proc.h>

#include "core/code_points.hpp"
#include "core/regex.hpp"
#include "formats/table/byte_search.hpp"
#include "host/jobs/job_support.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace gpumr::test {
namespace {

using tokens = std::vector<std::string>;

/// Java's `StringTokenizer`.
tokens split_at(std::string_view text, std::string_view separators = " \t\n\r\f") {
  tokens found;
  for (size_t at = 0; (at = text.find_first_not_of(separators, at)) != text.npos; at += found.back().size()) {
    found.emplace_back(text.substr(at, text.find_first_of(separators, at) - at));
  }
  return found;
}

/// Each vector level, with batches that end anywhere.
std::vector<settings> every_level(u32 seed) {
  std::vector<settings> all;
  for (const simd_level level : supported_simd_levels()) {
    all.push_back(on_cpu(1 + seed % 3, seed % 2 == 0 ? 37 + seed : 64 * kib));
    all.back().simd = level;
  }
  return all;
}

const tokens pieces = {"a", "b", "Z", "7", "_",  " ",  "\t", "\n", "\r", "\r\n", "\v",       "\f",     ",",
                       ":", "'", "’", "é", "中", "，", "。", "😀", "́",   "\xff", "\xe4\xb8", {"\0", 1}};

TEST(word_count, every_level_agrees_with_the_reference) {
  for (u32 seed = 0; seed < 12; ++seed) {
    const std::string text = "x" + random_text(seed, size_t{10} << seed, pieces);
    const word_counts expected = counted(split_at(text));
    for (const settings& how : every_level(seed)) EXPECT_TRUE(count_words(text, {}, how) == expected) << seed;
  }
}

TEST(word_count, equal_hashes_are_not_equal_keys) {
  const std::string text = skewed_text(1, 5000, 2000);
  const word_counts expected = counted(split_at(text));
  for (settings how : every_level(1)) {
    how.hasher.mask = u64{3} << 62;
    how.table_bytes = 1;
    EXPECT_TRUE(count_words(text, {}, how) == expected);
  }
}

TEST(word_count, full_tables_and_spills_change_nothing) {
  for (const u32 universe : {3000, 100'000'000}) {
    const std::string text = skewed_text(universe, 150'000, universe);
    const word_counts expected = counted(split_at(text));
    settings how = on_cpu();
    how.table_bytes = 64 * kib;
    EXPECT_TRUE(count_words(text, {}, how) == expected);
    how.store_bytes = 256 * kib;
    EXPECT_TRUE(count_words(text, {}, how) == expected);
  }
}

TEST(word_count, a_token_may_be_longer_than_many_batches) {
  const std::string token(3 * mib, 'k');
  EXPECT_TRUE(count_words(token + "a " + token + ' ' + token) == (word_counts{{token, 2}, {token + 'a', 1}}));
}

TEST(word_count, keys_of_a_megabyte_spill_within_the_least_memory) {
  std::string text;
  for (int i = 0; i < 80; ++i) text += std::to_string(100 + i * 37 % 50) + std::string(1 * mib, 'k') + '\n';
  const word_counts rows = count_words(text, {}, settings_for({.backend = backend_choice::cpu, .memory = 32 * mib}));
  ASSERT_EQ(rows.size(), 50U);
  EXPECT_TRUE(rows.front() == word_counts::value_type("100" + std::string(1 * mib, 'k'), 2));
}

TEST(word_count, a_spilled_key_is_not_held_twice) {
  std::string text;
  for (char first = 'a'; first < 'h'; ++first) (text += first) += std::string(6 * mib, 'k') + '\n';
  const execution_options least{.backend = backend_choice::cpu, .threads = 1, .memory = 32 * mib};
  EXPECT_EQ(count_words(text, {}, settings_for(least)).size(), 7);
}

TEST(word_count, shared_prefixes_and_uneven_keys_fit_the_least_memory) {
  std::string shared;
  std::string uneven;
  for (int i = 0; i < 100'000; ++i) {
    if (i < 3000) shared += std::string(20'000, 'p') + std::to_string(i) + '\n';
    uneven += std::to_string(i) + (i < 30 ? " z" + std::to_string(i) + std::string(400 * kib, 'k') : "") + '\n';
  }
  const settings least = settings_for({.backend = backend_choice::cpu, .memory = 32 * mib});
  EXPECT_EQ(count_words(shared, {}, least).size(), 3000U);
  EXPECT_EQ(count_words(uneven, {}, least).size(), 100'030U);
}

TEST(split, gives_the_tokens_of_java_and_hive) {
  const std::tuple<const char*, const char*, tokens, tokens> cases[] = {
      {",", "a,,b,,", {"a", "", "b"}, {"a", "", "b", "", ""}},
      {",+", ",a", {"", "a"}, {"", "a"}},
      {",", ",,", {}, {"", "", ""}},
      {",", "\n", {""}, {""}},
      {"::", "a:::b::", {"a", ":b"}, {"a", ":b", ""}},
      {"\\W", "a中😀b", {"a", "", "b"}, {"a", "", "b"}},
      {"[^\\x00-\\x7f]", "caf\xe9s", {"caf", "s"}, {"caf", "s"}},
      {"(\\p{Cntrl}|,)", "\xe9\xe9,\xe9s", {"\xe9\xe9", "\xe9s"}, {"\xe9\xe9", "\xe9s"}},
      {"\\B", "ab中", {"a", "b中"}, {"a", "b中", ""}},
      {"x*", "ab", {"a", "b"}, {"a", "b", ""}},
      {"\\s*,\\s*", "a , b,", {"a", "b"}, {"a", "b", ""}},
  };
  for (const auto& [pattern, text, java, hive] : cases) {
    EXPECT_EQ(count_words(text, {.tokens = {.split = pattern, .empty = empty_rule::java}}), counted(java)) << text;
    EXPECT_EQ(count_words(text, {.tokens = {.split = pattern, .empty = empty_rule::hive}}), counted(hive)) << text;
  }
}

std::string random_pattern(std::mt19937& random) {
  const tokens members = {"a", "Z", ",", ":", " ", "é", "中", "，", "😀", "\\s", "\\W", "\\d", "\\n", "a-中", "\\x00"};
  const auto some = [&](size_t count, size_t choices) {
    std::string joined;
    while (count-- != 0) joined += members[random() % choices];
    return joined;
  };
  if (random() % 4 == 0) return some(2 + random() % 2, 1 + random() % 9);
  return (random() % 3 == 0 ? "[^" : "[") + some(1 + random() % 3, members.size()) + (random() % 2 == 0 ? "]" : "]+");
}

TEST(split, compiled_patterns_agree_with_re2) {
  std::mt19937 random(7);
  for (u32 seed = 0; seed < 200; ++seed) {
    std::string pattern = random_pattern(random);
    if (seed % 5 == 0) pattern += (seed % 2 == 0 ? "|" : " *") + random_pattern(random);
    const std::string text = "x" + random_text(seed, seed % 10 == 1 ? 6000 : 400, pieces);
    const auto empty = static_cast<empty_rule>(seed % 3);
    // This anchor changes no match, but has RE2 search each line.
    const word_counts expected =
        count_words(text, {.tokens = {.split = "(?:" + pattern + ")(?:\\z)?", .empty = empty}});
    for (const settings& how : every_level(seed)) {
      EXPECT_TRUE(count_words(text, {.tokens = {.split = pattern, .empty = empty}}, how) == expected)
          << pattern << seed;
    }
  }
}

TEST(split, a_run_of_separators_is_searched_once) {
  const std::string blanks(2 * mib, ' ');
  EXPECT_EQ(count_words('a' + blanks + 'b' + blanks + ",a", {.tokens = {.split = R"(\s*,|\s)"}}),
            counted({"a", "b", "a"}));
}

TEST(split, stats_say_when_re2_ran) {
  const auto used_re2 = [](const char* pattern) {
    const report done =
        execute({.inputs = {memory_input{"a,b"}}, .tokens = {.split = pattern}}, {.on_row = [](row_view) {}});
    return std::ranges::any_of(done.counters,
                               [](const auto& each) { return each.name.find("RE2") != std::string::npos; });
  };
  EXPECT_TRUE(used_re2(",|;;"));
  for (const char* pattern : {",", "\\W+", "[，。]", "::", "[^\\p{L}]+"}) EXPECT_FALSE(used_re2(pattern)) << pattern;
}

TEST(split, a_cell_is_one_field_whatever_line_ends_it_holds) {
  const auto count_cells = [](const token_options& options) {
    return count_words("v\n\"a\nb c,\"\nd\n", {.input = {.format = input_format::csv}, .tokens = options});
  };
  EXPECT_EQ(count_cells({.split = ",", .empty = empty_rule::hive}), counted({"a\nb c", "", "d"}));
  EXPECT_EQ(count_cells({.ngrams = 2}), counted({"a b", "b c,"}));
  EXPECT_EQ(count_cells({.no_split = true}), counted({"a\nb c,", "d"}));
}

TEST(words, agree_with_a_regular_expression) {
  // To a pattern, a byte that is not UTF-8 is U+FFFD.
  const regex word(R"([\p{L}\p{M}\p{Nd}\ufffd]+(?:['’][\p{L}\p{M}\p{Nd}\ufffd]+)*)", "");
  const regex character(R"([\p{L}\p{M}\p{Nd}])", "");
  for (u32 seed = 0; seed < 8; ++seed) {
    const std::string text = "x" + random_text(seed, 5000, pieces);
    const auto matches_of = [&](const regex& pattern) {
      tokens found;
      pattern.for_each_match(bytes_of(text),
                             [&](size_t start, size_t end) { found.push_back(text.substr(start, end - start)); });
      return counted(found);
    };
    for (const settings& how : every_level(seed)) {
      EXPECT_TRUE(count_words(text, {.tokens = {.words = true}}, how) == matches_of(word)) << seed;
      EXPECT_TRUE(count_words(text, {.input = {.encoding = "UTF-8"}, .tokens = {.chars = true}}, how) ==
                  matches_of(character));
    }
  }
}

TEST(chars, name_the_first_byte_that_is_not_utf8) {
  const std::string text = std::string(10'000, '\n') + "中\xe4\xb8" + std::string(10'000, '\n') + '\xff';
  const std::string message = message_of([&] { count_words(text, {.tokens = {.chars = true}}); });
  EXPECT_TRUE(message.starts_with("(memory): byte 10003: ")) << message;
}

TEST(utf8, the_vector_check_agrees_with_the_decoder) {
  environment env;
  const tokens valid = {"a", "é", "中", "😀", "\u0800", "\ud7ff", "\U0010ffff"};
  const tokens odd = {"",    "\x80", "\xc1\x81", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf0\x9f\x98",
                      "\xf8"};
  for (u32 seed = 0; seed < 400; ++seed) {
    buffer<u8> text(env.memory);
    text.append(
        bytes_of(random_text(seed, seed % 60, valid) + odd[seed % odd.size()] + random_text(seed, seed % 3, valid)));
    for (const simd_level level : supported_simd_levels())
      EXPECT_EQ(is_valid_utf8(level, text.view()), seed % odd.size() == 0);
  }
}

TEST(lower, maps_every_character_in_short_and_long_keys) {
  const auto spelled = [](i32 code_point) {
    u8 bytes[4];
    return std::string(bytes, encode_utf8(code_point, bytes));
  };
  std::string text;
  tokens expected;
  for (i32 code_point = '!'; code_point < 0x20000; ++code_point) {
    if (utf8proc_tolower(code_point) == code_point && code_point > '~') continue;
    const std::string around(code_point % 9, '\xff');
    const auto word = [&](i32 middle) { return std::string(around).append(spelled(middle)).append(around); };
    text += word(code_point) + ' ';
    expected.push_back(word(utf8proc_tolower(code_point)));
  }
  EXPECT_TRUE(count_words(text, {.tokens = {.lower = true}}) == counted(expected));
}

TEST(ngrams, stay_within_a_line_and_pass_over_stop_words) {
  const scratch_folder folder;
  write_file(folder / "stop",
             "\xef\xbb\xbf"
             "B\r\n");
  for (u32 length = 1; length <= 4; ++length) {
    // The last line is longer than a batch of keys.
    const std::string text =
        random_text(length, 3000, {"a", "b", " ", " ", "\n"}) + random_text(length, 90'000, {"a", "b", " "});
    tokens expected;
    for (const std::string& line : split_at(text, "\n")) {
      tokens kept = split_at(line);
      std::erase(kept, "b");
      for (size_t first = 0; first + length <= kept.size(); ++first) {
        expected.push_back(kept[first]);
        for (size_t i = 1; i < length; ++i) expected.back() += ' ' + kept[first + i];
      }
    }
    const job work{.tokens = {.lower = true, .stopwords = folder / "stop", .ngrams = length}};
    EXPECT_TRUE(count_words(text, work) == counted(expected)) << length;
  }
}

TEST(word_count, sorts_by_count_and_then_by_key) {
  const std::string text = skewed_text(5, 60'000, 50'000);
  word_counts expected = counted(split_at(text));
  std::ranges::stable_sort(expected, std::greater(), &word_counts::value_type::second);
  settings spilling = on_cpu();
  spilling.store_bytes = 128 * kib;
  for (const settings& how : {on_cpu(), spilling}) {
    EXPECT_TRUE(count_words(text, {.output = {.sort = row_order::count}}, how) == expected);
    for (const u64 top : {0, 1, 300, 20'000}) {
      EXPECT_TRUE(count_words(text, {.output = {.top = top}}, how) ==
                  word_counts(expected.begin(), expected.begin() + top));
    }
  }
}

}  // namespace
}  // namespace gpumr::test
