#include <gtest/gtest.h>

#include "formats/table/schema_parser.hpp"
#include "support/environment.hpp"
#include "support/table_rows.hpp"

namespace gpumr::test {
namespace {

struct example {
  std::string file;
  std::string text;
  table_request request;
  std::string outcome;  ///< The rows, as `a|NULL;`, or a part of the message.
};

std::string outcome_of(const example& given, bool like_gpu) {
  environment around;
  row_collector sink;
  sink.like_gpu = like_gpu;
  try {
    table whole(given.request);
    const std::vector<partition_value> partitions = {{"dt", "2024"}, {"zone", std::nullopt}};
    read_splits(*whole.open(make_memory_source(given.file, bytes_of(given.text)), partitions, around.space), 1 * mib,
                around.space, sink);
    whole.check_columns_were_seen();
  } catch (const row_error& fault) {
    return fmt::format("row {}: {}", fault.row() + 1, fault.what());
  } catch (const error& fault) {
    return fault.what();
  }
  std::string shown;
  for (const row& cells : sink.rows) {
    for (const auto& value : cells) shown += value.value_or("NULL") + (&value == &cells.back() ? ';' : '|');
  }
  return shown;
}

table_request by(std::vector<column_name> named, input_options options = {}) {
  return {command::aggregate, std::move(options), std::move(named)};
}
table_request all(command job, input_options options = {}) { return {job, std::move(options), {}, true}; }

/// A SequenceFile of two equal records, whose short key and value are given as they are stored.
std::string sequence_file(const std::string& key_class, const std::string& key, const std::string& value) {
  const auto text = [](const std::string& bytes) { return static_cast<char>(bytes.size()) + bytes; };
  const auto number = [](size_t small) { return std::string(3, '\0') + static_cast<char>(small); };
  const std::string record = number(key.size() + value.size() + 1) + number(key.size()) + key + text(value);
  return "SEQ\6" + text("org.apache.hadoop.io." + key_class) + text("org.apache.hadoop.io.Text") +
         std::string(2 + 4 + 16, '\0') + record + record;
}

TEST(table, finds_columns) {
  const std::string keyed = sequence_file("Text", "\1k", "a\t\\N\tb\nc");
  const example examples[] = {
      {"a.csv", "k,v\na,1\nb\n", by({"V", "1", "v"}), "1|a|1;NULL|b|NULL;"},
      {"a.CSV", "\xef\xbb\xbf\r\n;;\r\n\" Über \";\"a,b\"\r\n\r\nx;1;;\r\n \r\n", by({"über", "`a,b`"}), "x|1;"},
      {"a.csv", "sep=|\nk|v\na,b|1\n", by({"k"}), "a,b;"},
      {"a.csv", "\"k\nk\"\tv\na\t1\n", by({"v"}), "1;"},
      {"a.csv", "k,2024\na,1\n", by({"2024"}), "1;"},
      {"a.csv", "k,K\na,1\n", by({"K"}), "1;"},
      {"a.csv", "Sales\nk,v\na,1\n", by({"v"}, {.skip_lines = 1}), "1;"},
      {"a.csv", "", by({"v"}), ""},
      {"a.tsv", "k\tv\n\"a\t\\N\n\n", by({"k", "v"}), "\"a|NULL;"},
      {"a", "a\tb\0011\n\n", by({"1", "2"}), "a\tb|1;|NULL;"},
      {"a", "a\t1\n", by({"v", "DT", "zone"}, {.schema = {"k,dt date,v:int"}}), "1|2024|NULL;"},
      {"a", "a|1|extra\n", all(command::cat, {.sep = "|", .schema = {"k,v,dt"}}), "a|1|2024;"},
      {"a", "a|1\n", all(command::wordcount, {.sep = "|", .schema = {"k,v,dt"}}), "a|1;"},
      {"a", "a|1\nb\n", all(command::wordcount, {.sep = "|"}), "a|1;b|NULL;"},
      {"a", "a\tb\tc\n\\N\n", by({"value", "key"}, {.format = input_format::kv}), "b\tc|a;|\\N;"},
      {"a", "\\N\na \\N\r\\N\n\n\\N\r\n\\Nb\n\\N", all(command::map), "a \\N;;\\Nb;"},
      {"a", "\xef\xbb\xbfk,1\n", all(command::reduce, {.sep = ","}), "\xef\xbb\xbfk,1;"},
      {"a", keyed, by({"3", "key", "2", "dt"}), "b\nc|k|NULL|2024;b\nc|k|NULL|2024;"},
      {"a", keyed, by({"key"}, {.schema = {"key,value"}}), "a;a;"},
      {"a", keyed, all(command::wordcount), "a\t\\N\tb\nc;a\t\\N\tb\nc;"},
      {"a", keyed, all(command::cat, {.pattern = "(?s)(.).*(.)"}), "a|c;a|c;"},
      {"a", sequence_file("Text", {'\0'}, " 7"), by({"1", "2"}, {.trim = true}), "|7;|7;"},
      {"a", sequence_file("BytesWritable", std::string(4, '\0'), "\\N"), by({"1"}), "NULL;NULL;"},
      {"a", "k=v\na=1\nodd\n", by({"v"}, {.header = true, .pattern = "(.)=(.)"}), "1;NULL;"},
  };
  for (const example& each : examples) {
    for (const bool like_gpu : {false, true}) EXPECT_EQ(outcome_of(each, like_gpu), each.outcome) << each.text;
  }
}

TEST(table, names_the_cause_and_the_option) {
  const example examples[] = {
      {"a.csv", "k,v\n", by({"w"}), "a.csv: the header has no column 'w'; its columns are 'k', 'v', 'dt', 'zone'"},
      {"a.csv", "k,v\n", by({"3"}), "give --sep"},
      {"a.csv", "Sales,,\r\n\r\nk;v\r\n", by({"v"}), "give --skip-lines 2"},
      {"a.tsv", "k;v\n", by({"v"}), "It seems to need --sep ';'"},
      {"a.csv", "k,v,v\n", by({"v"}), "columns 2 and 3 are both called 'v'"},
      {"a.csv", "Sales,,\nk,v,w\n", by({"1"}), "looks like a title"},
      {"a.csv", "k,v\na,1\n\nb,1,5\n", by({"k"}), "row 2: it has 3 cells, and the header only 2"},
      {"a.tsv", "k\tv\na\nb\t1\t5\n", by({"k"}), "row 2: it has 3 cells"},
      {"a.csv", "k,v\na,1\n\"b,2\n", by({"v"}), "row 2: a quote is not closed"},
      {"a.csv", "k,v\n\"a,1\n\"b\",2\n", by({"v"}), "row 1: text follows a cell's closing quote"},
      {"a.csv", "\"k,v\n", by({"v"}), "a.csv: header row: a quote is not closed"},
      {"a.csv", "k,v\n", by({"1"}, {.schema = {"v:int"}}), "ask for column 1 by its name, 'k'"},
      {"a", "a,1\nb,\"2\"\n", by({"1"}, {.sep = ","}), "row 2: a cell starts with a quote; give --format csv"},
      {"a", "K\tV\na\t1\n", by({"k"}, {.schema = {"k,v"}}), "give --header"},
      {"a", "a,1\n", by({"2"}), "no row has column '2'"},
      {"a", "a\t1\n", by({"k"}), "there is no column 'k'"},
      {"a.csv", "k,v\n", {command::cat, {}, {"k"}}, "give --header, or --format csv"},
      {"a", sequence_file("Text", "\1k", "v"), by({"k"}), "with --schema; and give --sep"},
      {"a", std::string(70000, '|'), all(command::cat, {.sep = "|"}),
       "row 1: it has 70001 cells, and the limit is 65536"},
      {"a.csv", "", by({}, {.escape = '~'}), "--escape is for delimited text"},
      {"a", "", by({"0"}), "'0' is no column"},
      {"a", "", by({}, {.sep = ""}), "--sep cannot be empty"},
      {"a", "", by({}, {.pattern = "a"}), "--pattern needs a group"},
  };
  for (const example& each : examples) {
    for (const bool like_gpu : {false, true})
      EXPECT_PRED_FORMAT2(testing::IsSubstring, each.outcome, outcome_of(each, like_gpu));
  }
}

TEST(table, leaves_plain_lines_to_a_sink_that_cuts_them_and_counts_rows_of_separators) {
  environment around;
  table whole(by({"v"}));
  row_collector sink;
  sink.like_gpu = true;
  read_splits(*whole.open(make_memory_source("a.csv", bytes_of("k,v\na,1\n,\n\"b\",2\n,\r\n")), {}, around.space), 6,
              around.space, sink);
  EXPECT_EQ(sink.rows, (std::vector<row>{{"1"}, {std::nullopt}, {"2"}, {std::nullopt}}));
  EXPECT_EQ(sink.delimited_batches, 2);
  EXPECT_EQ(around.space.counts[tally::separator_only_rows], 2);
  EXPECT_EQ(whole.default_column_names(), (std::vector<std::string>{"k", "v"}));
}

TEST(table, counts_what_may_have_been_meant_otherwise) {
  for (const bool like_gpu : {false, true}) {
    environment around;
    read_table("k\t v\n\"a\"\t5\" disk\nb\t\"c\n", by({"k"}, {.header = true}), {.like_gpu = like_gpu}, around.space);
    EXPECT_EQ(around.space.counts[tally::quoted_text_cells], 2);
    EXPECT_EQ(around.space.counts[tally::padded_headers], 1);
  }
}

TEST(schema, reads_both_spellings_and_nested_types) {
  const schema columns = parse_schema({"a:INT, unit price:decimal(9, 2)", "`x,y` double precision COMMENT 'p, q: r'",
                                       "m map<string,struct<a:int,b:array<char(3)>>>,plain,d:decimal"});
  std::string shown;
  for (const auto& [name, type] : columns)
    shown += fmt::format("{}={}/{}/{} ", name, static_cast<int>(type.kind), type.precision, type.scale);
  EXPECT_EQ(shown, "a=8/0/0 unit price=12/9/2 x,y=11/0/0 m=15/0/0 plain=0/0/0 d=12/10/0 ");
  EXPECT_EQ(declared_type(columns, "Unit Price").scale, 2);
  EXPECT_EQ(declared_type(columns, "3").kind, type_kind::float64);
  EXPECT_EQ(declared_type(columns, "9").kind, type_kind::untyped);
  EXPECT_EQ(split_list({"substr(a,1,2), owner's,a<b", "'x,y'"}),
            (std::vector<std::string>{"substr(a,1,2)", "owner's", "a<b", "'x,y'"}));
}

TEST(schema, refuses_what_is_wrong) {
  std::string deep = "int";
  for (int i = 0; i < 100; ++i) deep.insert(0, "array<") += '>';
  for (const std::string& wrong :
       std::vector<std::string>{"", "a:", ":int", "a:int,", "a:text", "a:int(3)", "a:decimal(39,0)", "a:decimal(2,3)",
                                "a:map<int>", "a:array<int", "a,A", "a:" + deep}) {
    EXPECT_THROW(static_cast<void>(parse_schema({wrong})), usage_error) << wrong;
  }
}

}  // namespace
}  // namespace gpumr::test
