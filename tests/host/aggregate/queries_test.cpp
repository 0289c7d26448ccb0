#include <fmt/core.h>

#include "core/limits.hpp"
#include "host/aggregate/row_filter.hpp"
#include "run_query.hpp"
#include "support/environment.hpp"

namespace gpumr::test {
namespace {

job aggregate(std::vector<std::string> by, std::vector<std::string> agg, input_options input = {}) {
  return {.command = command::aggregate, .input = std::move(input), .aggregate = {std::move(by), std::move(agg)}};
}

class queries : public on_backend {
 protected:
  /// Cells joined by blanks, and rows by bars.
  std::string result(const job& query, std::string_view lines) {
    std::string text;
    for (const text_row& row : rows_of(query, lines)) {
      for (const auto& cell : row) text.append(cell.value_or("NULL")).append(" ");
      text.back() = '|';
    }
    return text.substr(0, text.size() - 1);
  }

  std::string failure(const job& query, std::string_view lines) {
    return message_of([&] { rows_of(query, lines); });
  }
};
GPUMR_ON_EACH_BACKEND(queries);

#define EXPECT_HOLDS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

TEST_P(queries, sums_are_exact_and_rounded_once) {
  const std::string nines(38, '9');
  const std::pair<std::string, std::string> cases[] = {
      {"0.1\n0.2", "0.3 0.15 0.1 0.2"},
      {"1E30\n1E-7\n-1E30",
       "0.0000001 0.0000000333333 -1000000000000000000000000000000 1000000000000000000000000000000"},
      {"-9223372036854775808\n-9223372036854775807",
       "-18446744073709551615 -9223372036854775807.5 -9223372036854775808 -9223372036854775807"},
      {"1.9999990\n0", "1.999999 1 0 1.999999"},
      {"-0.000000000000000001\n0\n0", "-0.000000000000000001 -0.000000000000000000333333 -0.000000000000000001 0"},
      {nines + "\n0.4", fmt::format("{0} 4{1}.7 0.4 {0}", nines, nines.substr(1))},
      {"-0.0\n\n \n\\N", "0 0 0 0"},
      {"\\N", "NULL NULL NULL NULL"},
      {"", "NULL NULL NULL NULL"},
  };
  const job totals = aggregate({}, {"sum(1),avg(1),min(1),max(1)"});
  for (const auto& [lines, expected] : cases) EXPECT_EQ(result(totals, lines), expected);
  EXPECT_HOLDS(failure(totals, nines + "\n0.5"), "'sum(1)' has more than 38 digits");
}

TEST_P(queries, separators_are_read_only_where_an_option_says_so) {
  const job thousands = aggregate({}, {"sum(1)"}, {.thousands = true});
  const job comma = aggregate({}, {"sum(1)"}, {.decimal_comma = true});
  EXPECT_EQ(result(thousands, "1,234.5\n-1,000,000\n7"), "-998758.5");
  EXPECT_EQ(result(comma, "1.234,5\n19,99\n1.000"), "2254.49");
  for (const char* bad : {"19,99", "0,123", "1234,567", "1,2345", ",123", "1,234,"}) {
    EXPECT_HOLDS(failure(thousands, bad), "is not a number");
  }
  EXPECT_HOLDS(failure(comma, "1.5"), "under --decimal-comma");
}

TEST_P(queries, a_bad_cell_is_explained) {
  const char* const cases[][3] = {
      {"v:string", "19,99", "use --decimal-comma if cells write numbers as 1.234,5; --bad-values"},
      {"v:string", "1,234", "1.234,5, or --thousands"},
      {"v:string", "1,234.5", "use --thousands"},
      {"v:string", "$5", "currency sign"},
      {"v:string", "1E401", "from -400 to 400"},
      {"v:string", "NaN", "float or double"},
      {"v:tinyint", "128", "type tinyint"},
      {"v:bigint", "1.5", "type bigint"},
      {"v:decimal(4,2)", "99.995", "type decimal(4,2)"},
  };
  for (const auto& [schema, cell, cause] : cases) {
    EXPECT_HOLDS(failure(aggregate({}, {"sum(v)"}, {.schema = {schema}}), cell), cause);
  }
  EXPECT_HOLDS(failure(aggregate({}, {"max(1)"}), "2024-02-29"), "--schema 'NAME:string'");
  EXPECT_HOLDS(failure(aggregate({}, {"sum(1)"}), "0." + std::string(9999, '1')), "over the 10000 bytes");
  EXPECT_HOLDS(failure(aggregate({"d"}, {}, {.schema = {"d:date"}}), "1900-02-29"), "is not a date");
}

TEST_P(queries, a_header_is_suggested_only_for_a_first_row_that_was_taken_for_data) {
  const auto suggests_header = [&](const input_options& input, std::string_view lines) {
    const std::string message = failure(aggregate({}, {"max(1)"}, input), lines);
    EXPECT_HOLDS(message, "'price' is not a");
    return message.find("--header") != std::string::npos;
  };
  EXPECT_TRUE(suggests_header({}, "price\n1"));
  EXPECT_TRUE(suggests_header({.schema = {"d:date"}}, "price\n2024-02-29"));
  EXPECT_TRUE(suggests_header({.format = input_format::csv, .header = false}, "price\n1"));
  EXPECT_FALSE(suggests_header({}, "1\nprice"));
  EXPECT_FALSE(suggests_header({.header = true}, "v\nprice"));
  EXPECT_FALSE(suggests_header({.format = input_format::csv}, "v\nprice"));
}

TEST_P(queries, the_first_bad_cell_of_a_kept_row_stops_the_job) {
  std::string lines;
  for (int row = 1; row <= 5000; ++row) {
    lines += fmt::format("{}\t{}\t{}\n", row % 2 == 0 ? "kept" : "dropped", row > 3500 ? "late" : "1",
                         row > 3000 || row % 2 == 1 ? "early" : "1");
  }
  for (const char* where : {"1 = kept", "1 ~ ^k"}) {
    job query = aggregate({"1"}, {"sum(2),max(3)"}, {.where = {where}});
    for (const size_t batch : {4 * kib, 1 * mib}) {
      query.execution = {.threads = 3, .batch_size = batch};
      const std::string message = failure(query, lines);
      EXPECT_HOLDS(message, "row 3002");
      EXPECT_HOLDS(message, "column '3': 'early'");
    }
  }
}

TEST_P(queries, conditions_are_written_as_in_sql) {
  const std::string lines = "name\tunit price\nit's\t7\nsalt and pepper\t07\nin\t10\n\t9\n\\N\t\n";
  const std::pair<const char*, const char*> cases[] = {
      {"unit price = 7", "2"},
      {"`unit price`=='7'", "1"},
      {"\"unit price\" < '8' AND name IS NOT NULL", "3"},
      {"unit price>7 and name<>in", "1"},
      {"name = 'it''s'", "1"},
      {"name = it's", "1"},
      {"name IN('salt and pepper', in, '')", "3"},
      {"name not in (in)", "3"},
      {"unit price in (1E1, 7.0, 1E300)", "3"},
      {"unit price > 6.9999999999999999999999", "4"},
      {"name !~ ^i", "2"},
  };
  for (const auto& [where, count] : cases) {
    EXPECT_EQ(result(aggregate({}, {}, {.header = true, .where = {where}}), lines), count) << where;
  }
}

TEST_P(queries, substrings_count_characters_as_hive_does) {
  EXPECT_EQ(
      result(aggregate({"substr(1,2,2),substr(1,-2,9),substr(1,0,1),substr(1,4),substr(1,-6,2),substr(1,1,-1)"}, {}),
             "Évora"),
      "vo ra É ra   1");
}

TEST_P(queries, rows_rank_by_their_first_value) {
  job query = aggregate({"1"}, {"max(2)"}, {.schema = {"k:string,v:double"}});
  query.output.sort = row_order::count;
  const std::string lines = "a\t-1\nb\t-1.5\nc\tNaN\nd\t10\ne\t9\nf\t\\N\ng\t-Infinity\nh\t10\n";
  EXPECT_EQ(result(query, lines), "c NaN|d 10|h 10|e 9|a -1|b -1.5|g -Infinity|f NULL");
}

TEST_P(queries, extra_records_survive_a_spill) {
  constexpr int groups = 10'000;
  const int rows = GetParam() == backend_choice::cpu ? 10 * groups : 2 * groups;
  std::string lines;
  for (int row = 0; row < rows; ++row) lines += fmt::format("{}\thttps://example.org/{:07}\n", row % groups, row);
  const job query = aggregate({"k"}, {"distinct(url),min(url),max(url)"}, {.schema = {"k:int,url:string"}});
  const std::vector<text_row> found =
      rows_of(query, lines, [](settings& chosen) { chosen.table_bytes = chosen.store_bytes = 256 * kib; });
  ASSERT_EQ(found.size(), groups);
  for (int key = 0; key < groups; ++key) {
    ASSERT_EQ(found[key], (text_row{std::to_string(key), std::to_string(rows / groups),
                                    fmt::format("https://example.org/{:07}", key),
                                    fmt::format("https://example.org/{:07}", rows - groups + key)}));
  }
}

TEST_P(queries, one_group_may_fill_many_ranges_of_the_merge) {
  constexpr int values = 20'000;
  std::string lines;
  for (int row = 0; row < 3 * values; ++row) lines += fmt::format("{}\tcustomer-{:07}\n", row % 2, row / 2 % values);
  const job query = aggregate({"k"}, {"distinct(c),max(c),distinct(k)"}, {.schema = {"k:int,c:string"}});
  EXPECT_EQ(result(query, lines), "0 20000 customer-0019999 1|1 20000 customer-0019999 1");
}

TEST(query_syntax, what_could_be_misread_is_refused) {
  const auto refusal = [](const job& query) {
    return message_of<usage_error>([&] {
      job whole = query;
      whole.inputs = {memory_input{""}};
      execute(whole, {.on_row = [](row_view /*row*/) {}});
    });
  };
  const std::pair<const char*, const char*> conditions[] = {
      {"a = 1 or a = 2", "'or' is not supported"},
      {"a = 1 && b = 2", "expected 'and'"},
      {"a = salt and pepper", "the word 'and'"},
      {"a => 5", "COLUMN OP VALUE"},
      {"a > 1,000", "1000.5"},
      {"a =", "a value is missing"},
      {"a = 'open", "not closed"},
      {"a in (1,2", "in (A,B)"},
      {"n = NaN", "is not a number"},
      {"d > 2024", "is not a date"},
      {"a ~ (", "--where"},
  };
  for (const auto& [where, cause] : conditions) {
    EXPECT_HOLDS(refusal(aggregate({}, {}, {.schema = {"n:int,d:date"}, .where = {where}})), cause);
  }
  for (const char* item : {"median(a)", "sum", "sum()", "sum(*)", "sum(distinct a)", "sum(a) total"}) {
    EXPECT_HOLDS(refusal(aggregate({}, {item})), "write count, count(C)");
  }
  EXPECT_HOLDS(refusal(aggregate({"substr(a,x,1)"}, {})), "write substr(");
  EXPECT_HOLDS(refusal(aggregate({}, {"avg(d)"}, {.schema = {"d:date"}})), "dates do not add up");
  EXPECT_HOLDS(refusal(aggregate({}, std::vector<std::string>(limits::aggregates + 1, "count"))), "more than 256");
}

TEST(row_filter, skips_a_partition_only_when_no_row_of_it_can_match) {
  const row_filter filter({.schema = {"hour:int"}, .where = {"qty > 5 and hour >= 9", "Region ~ ^n"}});
  EXPECT_TRUE(filter.may_match({}));
  EXPECT_TRUE(filter.may_match({{"hour", "10"}, {"region", "north"}}));
  EXPECT_TRUE(filter.may_match({{"hour", "noon"}}));
  EXPECT_FALSE(filter.may_match({{"hour", "08"}}));
  EXPECT_FALSE(filter.may_match({{"hour", std::nullopt}}));
  EXPECT_FALSE(filter.may_match({{"hour", "10"}, {"region", "south"}}));
}

}  // namespace
}  // namespace gpumr::test
