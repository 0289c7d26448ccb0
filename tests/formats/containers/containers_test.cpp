#include <gtest/gtest.h>

#include <random>

#include "formats/containers/container_formats.hpp"
#include "formats/containers/header.hpp"
#include "formats/table/schema_parser.hpp"
#include "support/container_rows.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace gpumr::test {
namespace {

using namespace std::string_literals;
using rows = std::vector<row>;

constexpr compression all_compressions[] = {compression::none,  compression::gzip,   compression::deflate,
                                            compression::bzip2, compression::snappy, compression::lz4,
                                            compression::zstd};
constexpr reading all_readings[] = {{}, {.batch_bytes = 37}, {.piped = true}, {.batch_bytes = 37, .piped = true}};
constexpr const char* line_fixtures[] = {"none.seq",        "record-deflate.seq", "block-deflate.seq", "block-gzip.seq",
                                         "block-bzip2.seq", "block-snappy.seq",   "block-lz4.seq",     "block-zstd.seq",
                                         "none.rc",         "snappy.rc",          "old-header-gzip.rc"};

rows rows_of(const std::string& tab_separated) { return plain_reader(tab_separated, {.sep = "\t"}).read().rows; }
std::string hadoop_file(const std::string& name) { return read_file(fixture("hadoop/" + name)); }

/// Counts the bytes that are read from it.
class counting_source final : public byte_source {
 public:
  counting_source(std::string_view file, size_t& count)
      : bytes_(make_memory_source("rows", bytes_of(file))), count_(&count) {}

  [[nodiscard]] const std::string& name() const override { return bytes_->name(); }
  [[nodiscard]] std::optional<u64> size() const override { return bytes_->size(); }
  [[nodiscard]] std::unique_ptr<byte_stream> open(u64 offset, u64 end) override {
    return std::make_unique<stream>(bytes_->open(offset, end), count_);
  }

 private:
  struct stream final : byte_stream {
    std::unique_ptr<byte_stream> bytes;
    size_t* count;

    stream(std::unique_ptr<byte_stream> from, size_t* total) : bytes(std::move(from)), count(total) {}
    size_t read(std::span<u8> into) override {
      *count += into.size();
      return bytes->read(into);
    }
    u64 skip(u64 size) override { return bytes->skip(size); }
  };

  std::unique_ptr<byte_source> bytes_;
  size_t* count_;
};

class containers : public testing::Test, public environment {
 protected:
  std::string write(const rows& table, row_format_request request, size_t rows_in_block) {
    if (request.columns.empty()) request.columns.resize(table.at(0).size(), {.name = "c"});
    const std::unique_ptr<row_format> format = make_row_format(request);
    buffer<u8> blocks(memory);
    block_summary summary;
    for (size_t first = 0; first < table.size(); first += rows_in_block) {
      result_rows cells(memory, table[first].size());
      for (const row& each : std::span(table).subspan(first, std::min(rows_in_block, table.size() - first))) {
        for (size_t i = 0; i < each.size(); ++i) {
          each[i] ? cells.columns[i].push(bytes_of(*each[i])) : cells.columns[i].push_null();
        }
      }
      formatted_rows block(memory);
      format->format(batch::of_columns(cells.views(), cells.size()), block, space);
      summary = format->join(summary, format->frame(block, blocks, space));
    }
    return format->head(space) + std::string(as_text(blocks)) + format->tail(summary, space);
  }

  static row_format_request as(output_format format, compression compress, command job = command::convert) {
    return {.command = job, .options = {.format = format, .compress = compress}};
  }

  /// With these very bytes in its cells, and no word of its SerDe.
  std::string hive_rcfile(const rows& table, size_t rows_in_group) {
    std::string file = write(table, as(output_format::rc, compression::none), rows_in_group);
    file[file.find(serde_property)] = 'x';
    return file;
  }

  /// The rows, which must be the same however they are read; none if each way is refused.
  std::optional<rows> read_every_way(std::string_view file, const container_request& request = {}) {
    const auto first = unless_refused([&] { return read_container(file, request, {}, space); });
    for (const reading& how : all_readings) {
      EXPECT_EQ(unless_refused([&] { return read_container(file, request, how, space); }), first);
    }
    return first;
  }

  /// Reads the later range first, as another thread or machine might.
  rows read_in_two(std::string_view file, u64 cut, const container_request& request = {}) {
    const rows later = read_container(file, request, {}, space, byte_range{cut, file.size()});
    rows all = read_container(file, request, {}, space, byte_range{0, cut});
    all.insert(all.end(), later.begin(), later.end());
    return all;
  }

  static rows random_rows(size_t count, size_t columns, size_t longest) {
    std::minstd_rand random(count);
    rows table(count, row(columns));
    for (row& each : table) {
      for (auto& value : each) {
        if (random() % 8 != 0)
          value = std::string(random() % 2 != 0 ? 3 : random() % longest, "ab\xff\n"[random() % 4]);
      }
    }
    return table;
  }
};

TEST_F(containers, files_of_hadoop_and_hive_give_each_row_once_wherever_they_are_cut) {
  for (const std::string name : line_fixtures) {
    rows expected = rows_of(hadoop_file("lines.txt"));
    size_t offset = 0;
    for (row& each : expected) {
      if (name.ends_with(".seq")) each.insert(each.begin(), std::to_string(offset));
      offset += each.back()->size() + 1;
    }
    const std::string file = hadoop_file(name);
    EXPECT_EQ(read_every_way(file), expected) << name;
    for (u64 cut = 0; cut <= file.size(); ++cut) ASSERT_EQ(read_in_two(file, cut), expected) << name << cut;
  }
}

TEST_F(containers, both_serdes_print_as_hive_does) {
  const schema types =
      parse_schema({"a:tinyint,b:smallint,c:int,d:bigint,e:float,f:double,g:boolean,h:string,"
                    "i:varchar(40),j:char(4),k:decimal(30,4),l:date,m:timestamp"});
  const rows expected = rows_of(hadoop_file("typed.tsv"));
  EXPECT_EQ(read_every_way(hadoop_file("typed-binary.rc"), {.types = types}), expected);
  EXPECT_EQ(read_every_way(hadoop_file("typed-text.rc"), {.types = types}), expected);
  EXPECT_EQ(read_every_way(hadoop_file("typed-text.rc")), expected);
  EXPECT_EQ(read_every_way(hadoop_file("typed-binary.rc")), std::nullopt);
}

TEST_F(containers, a_cut_file_is_refused_unless_it_ends_between_units) {
  for (const std::string name : line_fixtures) {
    const std::string file = hadoop_file(name);
    const rows whole = *read_every_way(file);
    std::vector<int> ends_after_rows(whole.size() + 1);
    for (size_t size = 0; size < file.size(); ++size) {
      const auto part = read_every_way(file.substr(0, size));
      if (!part) continue;
      ASSERT_TRUE(part->size() < whole.size() && std::equal(part->begin(), part->end(), whole.begin())) << name << size;
      EXPECT_LE(++ends_after_rows[part->size()], 2) << name << size;  // Before a sync, and after it.
    }
  }
}

TEST_F(containers, a_flipped_bit_never_loses_or_repeats_a_row) {
  for (const std::string name : line_fixtures) {
    const std::string file = hadoop_file(name);
    const rows whole = *read_every_way(file);
    const bool has_checksums = name.find("gzip") != std::string::npos || name == "block-deflate.seq";
    for (size_t at = 0; at < file.size(); ++at) {
      std::string damaged = file;
      damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 7);
      const auto read = read_every_way(damaged);
      ASSERT_TRUE(!read || (has_checksums ? read == whole : read->size() == whole.size())) << name << at;
    }
  }
}

TEST_F(containers, an_error_names_the_file_the_offset_and_the_cause) {
  std::string file = hadoop_file("none.seq");
  const size_t sync = file.rfind("\xff\xff\xff\xff");
  file[sync + 9] ^= 1;
  for (const reading& how : all_readings) {
    EXPECT_EQ(message_of([&] { read_container(file, {}, how, space); }),
              "rows: at byte " + std::to_string(sync) + ": a sync marker is not the header's");
  }
}

TEST_F(containers, a_small_file_that_yields_too_much_is_refused_by_name) {
  for (const output_format format : {output_format::seq, output_format::rc}) {
    const std::string file = write({{std::string(8 * mib, 'x')}}, as(format, compression::zstd), 1);
    memory_budget little(4 * mib);
    const job_context tight{.memory = little};
    workspace tight_space(tight);
    const std::string message = message_of([&] { read_container(file, {}, {}, tight_space); });
    EXPECT_TRUE(message.starts_with("rows: at byte ") && message.find("--memory") != std::string::npos) << message;
  }
}

TEST_F(containers, an_unknown_class_matters_only_where_it_is_used) {
  std::string file = hadoop_file("none.seq");
  file.replace(file.find("Long"), 4, "Odd!");
  EXPECT_EQ(read_every_way(file, {.columns = {1}}), rows_of(hadoop_file("lines.txt")));
  EXPECT_NE(message_of([&] { read_container(file, {}, {}, space); }).find("Odd!Writable"), std::string::npos);
}

TEST_F(containers, rows_round_trip_in_every_format_and_codec) {
  const rows table = random_rows(300, 3, 400);
  rows hive_rows;
  std::string csv = "c\n";
  rows counts;
  for (const row& each : table) {
    hive_rows.push_back(
        {"", each[0].value_or("\\N") + '\1' + each[1].value_or("\\N") + '\1' + each[2].value_or("\\N")});
    counts.push_back({each[0].value_or("word"), std::to_string(u64{1} << counts.size() % 63)});
    csv += *counts.back()[1] + '\n';
  }
  for (const compression compress : all_compressions) {
    EXPECT_EQ(read_every_way(write(table, as(output_format::seq, compress), 70)), hive_rows);
    EXPECT_EQ(read_every_way(write(counts, as(output_format::seq, compress, command::wordcount), 70)), counts);
    row_format_request shard = as(output_format::seq, compress, command::aggregate);
    shard.metadata = {{std::string(shard_property), "0/2"}};
    EXPECT_EQ(read_every_way(write(counts, shard, 70), {.raw_bytes = true}), counts);

    if (compress == compression::bzip2) {
      EXPECT_THROW(write(table, as(output_format::rc, compress), 70), usage_error);
    } else {
      EXPECT_EQ(read_every_way(write(table, as(output_format::rc, compress), 70)), table);
    }

    row_format_request text = as(output_format::csv, compress);
    text.columns = {{.name = "c"}};
    rows numbers;
    for (const row& each : counts) numbers.push_back({each[1]});
    const std::string name = "a" + make_row_format(text)->extension();
    EXPECT_EQ(read_decoded(open_input(name, write(numbers, text, 70), false, space)), csv);
    text.options.format = output_format::text;
    EXPECT_EQ(read_decoded(open_input(name, write({}, text, 1), false, space)), "");
  }
}

TEST_F(containers, deflate_blocks_join_at_whatever_bit_they_end) {
  std::mt19937 random(1);
  rows lines;
  std::string text;
  for (size_t row = 0; row < 200; ++row) {
    // The long ones take several blocks, and those of many letters are stored as they are.
    std::string line(row % 50 < 2 ? 700'000 : row, ' ');
    for (char& each : line) each = static_cast<char>(14 + random() % (row % 2 == 0 ? 5 : 242));
    (text += line) += '\n';
    lines.push_back({line});
  }
  const std::string file = write(lines, as(output_format::text, compression::deflate), 1);
  EXPECT_TRUE(read_decoded(open_input("a.deflate", file, false, space)) == text);
}

TEST_F(containers, what_could_not_be_read_back_is_not_written) {
  EXPECT_THROW(write({{"a"}, {"a", "b"}}, as(output_format::rc, compression::none), 1), row_error);
  const row_format_request request = as(output_format::seq, compression::none);
  EXPECT_THROW(write({{write({{"a"}}, request, 1)}}, request, 1), error);
}

TEST_F(containers, columns_may_repeat_or_be_missing_or_be_transcoded) {
  const std::string file = write({{"a", "caf\xe9"}}, as(output_format::rc, compression::lz4), 1);
  EXPECT_EQ(read_every_way(file, {.columns = {7, 0, 0}}), (rows{{std::nullopt, "a", "a"}}));
  const auto opened = open_container(open_input("a", file, false, space, {.encoding = "latin1"}), space);
  row_collector sink;
  read_splits(*opened->read({.columns = {1}}, space), kib, space, sink);
  EXPECT_EQ(sink.rows, rows{{"café"}});
}

TEST_F(containers, small_splits_read_neither_a_group_twice_nor_an_unused_column) {
  const std::string file =
      write(rows(400, {"used", std::string(10'000, 'x')}), as(output_format::rc, compression::none), 100);
  for (const u32 column : {0, 1}) {
    size_t bytes_read = 0;
    const auto opened =
        open_container(decode_input(std::make_unique<counting_source>(file, bytes_read), {}, space), space);
    row_collector sink;
    read_splits(*opened->read({.columns = {column}}, space), 4 * kib, space, sink);
    EXPECT_EQ(sink.rows.size(), 400);
    EXPECT_LT(bytes_read, (column == 0 ? 0 : file.size()) + file.size() / 20);
  }
}

TEST_F(containers, the_serde_is_settled_by_the_first_group_that_can) {
  const std::optional<std::string> null;
  struct example {
    const char* schema;
    rows stored;  ///< Two rows to a group.
    std::optional<rows> read;
  };
  const example examples[] = {
      {"a:int", {{"A"}, {"7"}, {"8"}}, rows{{"65"}, {"55"}, {"56"}}},
      {"a:int", {{"7"}, {"25"}, {"A"}}, rows{{"7"}, {"25"}, {"A"}}},
      {"a:int", {{"7"}, {"8"}, {"25"}}, std::nullopt},
      {"a:int", {{""}, {""}, {"A"}}, rows{{null}, {null}, {"65"}}},
      {"a:string", {{"x"}, {"y"}, {"\xbf"}, {""}, {"\\N"}}, rows{{"x"}, {"y"}, {""}, {null}, {"\\N"}}},
      {"a:string", {{"x"}, {"y"}, {"\\N"}, {""}, {"\xbf"}}, rows{{"x"}, {"y"}, {null}, {""}, {"\xbf"}}},
      {"a:string", {{"x"}, {""}, {"\\N"}}, std::nullopt},
      {"a:string,b:int", {{"x", "\1"}, {"y", ""}, {"", "2"}}, rows{{"x", "1"}, {"y", null}, {null, "50"}}},
      {nullptr, {{"1", "10"}, {"2", "x"}}, rows{{"1", "10"}, {"2", "x"}}},
      {nullptr, {{"1", "ab"}, {"2", "x"}, {"3", "10"}}, std::nullopt},
      {nullptr, {{"ab"}, {"\t"}, {"1"}}, rows{{"ab"}, {"\t"}, {"1"}}},
      {nullptr, {{"ab"}, {"cd"}, {"\5"}}, std::nullopt},
      {nullptr, {{"ab"}, {"cd"}, {"a\0"s}}, std::nullopt},
      {nullptr, {{"a\xc3"}, {"\xa9z"}}, std::nullopt},
  };
  for (const example& each : examples) {
    SCOPED_TRACE(&each - examples);
    const std::string file = hive_rcfile(each.stored, 2);
    const container_request request{.types = each.schema != nullptr ? parse_schema({each.schema}) : schema{}};
    EXPECT_EQ(read_every_way(file, request), each.read);
    for (u64 cut = 0; cut < file.size(); cut += 10) {
      EXPECT_EQ(unless_refused([&] { return read_in_two(file, cut, request); }), each.read);
    }
  }
  const container_request word_count{.types = parse_schema({"a:string"}), .empty_differs_from_null = false};
  EXPECT_EQ(read_every_way(hive_rcfile({{"x"}, {""}}, 2), word_count), (rows{{"x"}, {""}}));
}

TEST_F(containers, looking_at_a_pipe_loses_nothing) {
  for (const std::string name : {"none.seq", "block-lz4.seq", "typed-binary.rc"}) {
    const std::string file = hadoop_file(name);
    const auto opened = open_container(open_input("a", file, true, space), space);
    file_description description;
    opened->describe(description, space);
    EXPECT_EQ(description.advice.size(), name.ends_with(".rc") ? 1 : 0);
    if (name.ends_with(".seq")) {
      EXPECT_EQ(opened->first_record(space)->value, "12 green bottles on the wall");
    }
    const container_request request{.columns = {1}, .serde = rc_serde::text};
    row_collector sink;
    read_splits(*opened->read(request, space), kib, space, sink);
    EXPECT_EQ(sink.rows, read_every_way(file, request));
  }
}

}  // namespace
}  // namespace gpumr::test
