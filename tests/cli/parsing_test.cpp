#include <gtest/gtest.h>

#include "bench.hpp"
#include "help.hpp"
#include "invocation.hpp"
#include "options.hpp"
#include "support/environment.hpp"
#include "terminal.hpp"
#include "text.hpp"

namespace gpumr::cli {
namespace {

using namespace std::string_literals;
using words = std::vector<std::string>;

invocation parse(words line) {
  line.insert(line.begin(), "gpumr");
  std::vector<char*> pointers;
  for (std::string& word : line) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return parse_command_line(static_cast<int>(line.size()), pointers.data());
}

job wordcount_with(const std::string& option, const std::string& value) {
  return parse({"wordcount", option, value, "in", "out"}).job;
}

TEST(Parsing, OptionsAndOperandsMixInAnyOrder) {
  const job work =
      parse({"aggregate", "[a-c]", "--by=1", "-", "--by", "2", "--null=", "--sep", "--", "--", "--out"}).job;
  EXPECT_EQ(work.command, command::aggregate);
  ASSERT_EQ(work.inputs.size(), 2);
  EXPECT_EQ(std::get<std::string>(work.inputs[0]), "[a-c]");
  EXPECT_EQ(std::get<std::string>(work.inputs[1]), "-");
  EXPECT_EQ(work.output.path, "--out");
  EXPECT_EQ(work.aggregate.by, (words{"1", "2"}));
  EXPECT_EQ(work.input.null, "");
  EXPECT_EQ(work.input.sep, "--");
}

TEST(Parsing, StatsTakesAValueOnlyAfterAnEqualsSign) {
  EXPECT_EQ(parse({"wordcount", "--stats", "json", "out"}).stats, stats_style::text);
  EXPECT_EQ(parse({"wordcount", "--stats=json", "in", "out"}).stats, stats_style::json);
}

TEST(Parsing, SeparatorsNameBytes) {
  const std::pair<std::string, std::string> cases[] = {{R"(\t)", "\t"},
                                                       {R"(\001)", "\1"},
                                                       {R"(\1)", "\1"},
                                                       {R"(\x1f)", "\x1f"},
                                                       {R"(\u0001)", "\1"},
                                                       {"^A", "\1"},
                                                       {"^", "^"},
                                                       {"^^", "^^"},
                                                       {"\\", "\\"},
                                                       {R"(\\t)", R"(\t)"},
                                                       {R"(\0)", "\0"s},
                                                       {R"(\0011)",
                                                        "\1"
                                                        "1"},
                                                       {R"(\|)", R"(\|)"},
                                                       {R"(a\tb\xfe)", "a\tb\xfe"},
                                                       {"，", "，"}};
  for (const auto& [written, meant] : cases) EXPECT_EQ(wordcount_with("--sep", written).input.sep, meant) << written;
}

TEST(Parsing, SizesArePowersOf1024) {
  const std::pair<std::string, u64> cases[] = {{"100", 100},       {"100B", 100},          {"4K", 4 * kib},
                                               {"64mb", 64 * mib}, {"1.5GiB", 1536 * mib}, {"2T", 2048 * gib}};
  for (const auto& [written, meant] : cases) EXPECT_EQ(wordcount_with("--memory", written).execution.memory, meant);
}

TEST(Parsing, TheLastChoiceIsTheEnumsLast) {
  EXPECT_EQ(wordcount_with("--format", "rc").input.format, input_format::rc);
  EXPECT_EQ(wordcount_with("--serde", "binary").input.serde, rc_serde::binary);
  EXPECT_EQ(wordcount_with("--bad-values", "null").input.bad_values, bad_value_rule::null);
  EXPECT_EQ(wordcount_with("--empty", "hive").tokens.empty, empty_rule::hive);
  EXPECT_EQ(wordcount_with("--sort", "count").output.sort, row_order::count);
  EXPECT_EQ(wordcount_with("--output-format", "rc").output.format, output_format::rc);
  EXPECT_EQ(wordcount_with("--compress", "zstd").output.compress, compression::zstd);
  EXPECT_EQ(wordcount_with("--backend", "gpu").execution.backend, backend_choice::gpu);
}

TEST(Parsing, WrongUsageShowsTheRightForm) {
  const std::pair<words, std::string> cases[] = {
      {{"wordcuont"}, "did you mean 'wordcount'?"},
      {{"agg"}, "did you mean 'aggregate'?"},
      {{"frobnicate"}, "they are wordcount, aggregate"},
      {{"--lower", "wordcount"}, "a command comes before '--lower'"},
      {{"wordcount", "--lowre"}, "did you mean --lower?"},
      {{"wordcount", "--thread=2"}, "did you mean --threads?"},
      {{"wordcount", "-lower"}, "did you mean --lower?"},
      {{"aggregate", "--group-by", "1"}, "did you mean --by?"},
      {{"aggregate", "--limit", "3"}, "did you mean --top?"},
      {{"cat", "--limit", "3"}, "see 'gpumr cat --help'"},
      {{"wordcount", "--output=out"}, "OUT is the last argument"},
      {{"wordcount", "-x"}, "unknown option -x; see 'gpumr wordcount --help'"},
      {{"wordcount", "--by", "1"}, "--by is not an option of wordcount, only of aggregate, bench"},
      {{"wordcount", "--sort"}, "--sort needs a value: --sort key|count"},
      {{"wordcount", "--lower=yes"}, "--lower takes no value"},
      {{"wordcount", "--empty", "perl"}, "--empty cannot be 'perl': it takes drop|java|hive"},
      {{"wordcount", "--top", "-1"}, "a whole number"},
      {{"wordcount", "--threads", "4294967296"}, "a smaller number"},
      {{"wordcount", "--memory", "1X"}, "a size such as"},
      {{"wordcount", "--memory", "-1G"}, "a size such as"},
      {{"wordcount", "--memory", "nan"}, "a size such as"},
      {{"wordcount", "--memory", "99999999T"}, "a size such as"},
      {{"wordcount", "--escape", "ab"}, "one byte"},
      {{"wordcount", "--sep", R"(\u00e9)"}, "as itself"},
      {{"wordcount", "--route", "x"}, "NAME=REGEX"},
      {{"wordcount", "--shard", "3"}, "I/N"},
      {{"wordcount"}, "IN is missing"},
      {{"wordcount", "in"}, "OUT is missing"},
      {{"map", "in"}, "unexpected 'in'"},
  };
  for (const auto& [line, expected] : cases) {
    const std::string message = test::message_of<usage_error>([&line = line] { (void)parse(line); });
    EXPECT_NE(message.find(expected), std::string::npos) << message;
  }
}

TEST(Help, FitsTwoScreensAndEndsWithExamples) {
  for (const command_spec& command : all_commands()) {
    const std::string text = command_help(command);
    EXPECT_LE(split(text, '\n').size(), 72) << command.name;
    for (const std::string_view line : split(text, '\n')) EXPECT_LE(line.size(), 80) << line;
    EXPECT_TRUE(text.ends_with(std::string(split(command.examples, '\n').back()) + "\n"));
  }
}

TEST(Text, QuantitiesHaveThreeDigits) {
  EXPECT_EQ(bytes_text(999), "999 B");
  EXPECT_EQ(bytes_text(999'600), "1.00 MB");
  EXPECT_EQ(bytes_text(51.94e9), "51.9 GB");
  EXPECT_EQ(seconds_text(0.0012), "1.2 ms");
  EXPECT_EQ(seconds_text(0.9996), "1.00 s");
  EXPECT_EQ(seconds_text(200), "3 min 20 s");
  EXPECT_EQ(count_text(1'002'003, "row"), "1,002,003 rows");
}

TEST(Progress, ShowsBytesRateAndTimeLeft) {
  const progress quarter{.bytes_read = 250'000'000, .bytes_total = 1'000'000'000};
  EXPECT_TRUE(progress_line(quarter, 2, 80).ends_with(" 25%  250 MB of 1.00 GB, 125 MB/s, 6 s left"));
  EXPECT_EQ(progress_line(quarter, 2, 18), "250 MB of 1.00 GB");
  EXPECT_EQ(progress_line({.bytes_read = 3000}, 2, 80), "3.00 kB, 1.50 kB/s");
}

TEST(Bench, TheGpuBreaksEvenWhenItHasSavedItsStartUp) {
  EXPECT_EQ(break_even(1e9, 1.0, 0.75, 0.5), 2e9);
  EXPECT_EQ(break_even(1e9, 1.0, 1.0, 0.5), std::nullopt);
}

}  // namespace
}  // namespace gpumr::cli
