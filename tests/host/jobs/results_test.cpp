#include <gtest/gtest.h>

#include "host/jobs/job_support.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace gpumr::test {
namespace {

using files = std::map<std::string, std::string>;

files files_in(const std::string& directory) {
  files all;
  for (const auto& entry : std::filesystem::directory_iterator(directory))
    all[entry.path().filename()] = read_file(entry);
  return all;
}

class results : public testing::Test {
 protected:
  /// Runs a job into a new directory, and returns that.
  std::string write(job work, std::vector<input> inputs, const settings& how = on_cpu()) {
    work.inputs = std::move(inputs);
    work.output.path = folder_ / std::to_string(++outputs_);
    execute_with(work, {}, how);
    return *work.output.path;
  }

  std::vector<input> shards(job work, std::string_view text, u32 count) {
    std::vector<input> written;
    for (u32 index = 0; index < count; ++index) {
      work.execution.shard = {index, count};
      written.emplace_back(write(work, {memory_input{text}}));
    }
    return written;
  }

  std::string merge(std::vector<input> inputs, std::optional<shard> part = std::nullopt) {
    return write({.command = command::merge, .execution = {.shard = part}}, std::move(inputs));
  }

  void expect_refusal(const std::vector<input>& inputs, std::string_view words) {
    const std::string message = message_of([&] { merge(inputs); });
    EXPECT_NE(message.find(words), std::string::npos) << message;
  }

 private:
  scratch_folder folder_;
  int outputs_ = 0;
};

TEST_F(results, keys_go_to_the_parts_that_hadoop_chooses) {
  // Their `Text.hashCode()` is 128, -1017 and 127791473.
  const files written =
      files_in(write({.output = {.reducers = 5, .routes = {{"b", "^b"}}}}, {memory_input{"a é hello bee"}}));
  EXPECT_EQ(written.at("part-r-00003"), "a\t1\nhello\t1\n");
  EXPECT_EQ(written.at("part-r-00001"), "é\t1\n");
  EXPECT_EQ(written.at("part-r-00000"), "");
  EXPECT_EQ(written.at("b"), "bee\t1\n");
}

TEST_F(results, a_route_cannot_leave_the_output_or_take_a_name_of_its_own_files) {
  for (const char* name : {"../x", "/tmp/x", "..", "", "_SUCCESS", "part-r-00000"}) {
    EXPECT_THROW(write({.output = {.routes = {{name, ""}}}}, {memory_input{"a"}}), usage_error) << name;
  }
}

TEST_F(results, bytes_do_not_depend_on_threads_batches_or_memory) {
  const std::string text = skewed_text(3, 150'000, 10'000'000);
  settings cramped = on_cpu(5, 1000);
  cramped.store_bytes = 512 * kib;
  const output_options outputs[] = {{.reducers = 40},
                                    {.reducers = 3, .sort = row_order::count},
                                    {.compress = compression::snappy},
                                    {.reducers = 40, .format = output_format::seq, .compress = compression::lz4},
                                    {.format = output_format::rc}};
  for (const output_options& output : outputs) {
    const auto bytes = [&](const settings& how) {
      return files_in(write({.output = output}, {memory_input{text}}, how));
    };
    EXPECT_TRUE(bytes(on_cpu(1, 1 * mib)) == bytes(cramped));
  }
}

TEST_F(results, convert_keeps_rows_in_order) {
  const std::string text = skewed_text(4, 90'000, 1000);
  const std::string packed = write({.command = command::convert, .output = {.compress = compression::zstd}},
                                   {memory_input{""}, memory_input{text}, memory_input{"end\n"}}, on_cpu(4));
  EXPECT_TRUE(files_in(write({.command = command::convert}, {packed}, on_cpu(4))).at("part-r-00000") == text + "end\n");
}

TEST_F(results, merged_shards_have_the_bytes_of_the_whole_job) {
  const std::string text = skewed_text(6, 9000, 300);
  const job jobs[] = {
      {.output = {.reducers = 3, .min_count = 3, .sep = "\xfe"}},
      {.tokens = {.ngrams = 2}, .output = {.top = 10, .format = output_format::csv}},
      {.command = command::aggregate,
       .input = {.sep = " ", .bad_values = bad_value_rule::null},
       .aggregate = {.by = {"substr(1,1,1),substr(2,1,1)"}, .agg = {"avg(3),distinct(4),max(5)"}},
       .output = {.reducers = 3}},
      {.command = command::aggregate, .input = {.where = {"1 = none"}}, .output = {.reducers = 3}},
  };
  for (const job& work : jobs) {
    const files whole = files_in(write(work, {memory_input{text}}));
    const std::vector<input> parts = shards(work, text, 4);
    EXPECT_EQ(files_in(merge(parts)), whole);
    for (u32 part = 0; part < 3 && work.output.reducers == 3; ++part) {
      const std::string name = "part-r-0000" + std::to_string(part);
      EXPECT_EQ(files_in(merge(parts, shard{part, 3})).at(name), whole.at(name));
    }
  }
}

TEST_F(results, shards_of_format_version_1_still_merge) {
  EXPECT_EQ(files_in(merge({fixture("shards-v1/0").string(), fixture("shards-v1/1").string()})).at("part-r-00000"),
            read_file(fixture("shards-v1/merged.txt")));
}

TEST_F(results, merge_refuses_what_does_not_add_up) {
  const std::vector<input> two = shards({}, "a b\nc d\n", 2);
  const memory_input text{"a a b"};
  expect_refusal({two[0]}, "shard 1/2 is missing");
  expect_refusal({two[0], two[1], two[1]}, "shard 1/2 is there twice");
  expect_refusal({two[0], shards({.tokens = {.lower = true}}, "a b\nc d\n", 2)[1]}, "different jobs");
  expect_refusal({two[0], shards({}, "a b\nc d e\n", 2)[1]}, "different inputs");
  expect_refusal({two[0], two[1], write({}, {text})}, "is not a shard");
  expect_refusal({write({.output = {.top = 1}}, {text})}, "--top");
  expect_refusal({write({.output = {.min_count = 2}}, {text}) + "/part-r-00000"}, "--min-count");
  expect_refusal({write({.command = command::aggregate, .aggregate = {.by = {"1"}}}, {text})}, "aggregate");
  expect_refusal(shards({.input = {.sep = ",", .columns = {"2"}}}, "a\nb\n", 2), "--sep");

  const job largest{.command = command::aggregate, .aggregate = {.agg = {"max(1)"}}};
  const std::string edited = std::get<std::string>(shards(largest, "1\n", 1)[0]);
  std::string note = read_file(edited + "/_JOB");
  write_file(edited + "/_JOB", note.replace(note.find("max"), 3, "min"));
  expect_refusal({edited}, "checksum");

  std::filesystem::remove(std::get<std::string>(two[0]) + "/_JOB");
  expect_refusal({two[0]}, "shard 1/2 is missing");
}

TEST_F(results, merge_reads_back_keys_that_look_like_something_else) {
  const output_options outputs[] = {
      {}, {.compress = compression::gzip}, {.format = output_format::seq}, {.format = output_format::rc}};
  for (const std::string key :
       {"\\N", "\xef\xbb\xbfword", "\xff\xfeword", "BZh91AY&SY1234\1", "\x1f\x8b\x08", "PAR1\x15", "SEQ\6"}) {
    for (const output_options& output : outputs) {
      const std::string counts = write({.output = output}, {memory_input{' ' + key}});
      EXPECT_EQ(files_in(merge({counts, counts})).at("part-r-00000"), key + "\t2\n");
    }
    const std::string routed = write({.output = {.routes = {{"all.txt", ""}}}}, {memory_input{' ' + key}});
    EXPECT_EQ(files_in(merge({routed})).at("part-r-00000"), key + "\t1\n");
  }
}

TEST(merge, counts_have_64_bits_and_never_wrap) {
  const job sum{.command = command::merge};
  EXPECT_EQ(count_words("a\t4294967295\r\nb\tc\t0\na\t4294967297", sum), (word_counts{{"a", 8589934592}, {"b\tc", 0}}));
  EXPECT_EQ(message_of([&] { count_words("a\t18446744073709551615\na\t1\n", sum); }),
            "the counts of 'a' add up to more than 64 bits");
}

TEST(errors, the_earliest_is_reported_with_its_row) {
  std::string text;
  for (int row = 1; row <= 5000; ++row) text += row < 3210 ? "word\t1\n" : "word\tbad" + std::to_string(row) + '\n';
  for (const u32 threads : {1, 3, 8}) {
    const std::string message =
        message_of([&] { count_words(text, {.command = command::merge}, on_cpu(threads, 100)); });
    EXPECT_TRUE(message.starts_with("(memory): row 3210: 'bad3210'")) << message;
  }
}

TEST(errors, a_failed_spill_is_reported_whichever_thread_meets_it) {
  const std::string text = skewed_text(9, 100'000, 100'000'000);
  settings how = on_cpu(4);
  how.table_bytes = how.store_bytes = 1;
  how.temp_dir = "/no/such/folder";
  const job work{.inputs = std::vector<input>(6, memory_input{text})};
  const std::string message = message_of([&] { execute_with(work, {.on_row = [](row_view) {}}, how); });
  EXPECT_NE(message.find("/no/such/folder"), std::string::npos) << message;
}

TEST(hooks, a_stop_or_an_exception_ends_the_job) {
  const std::string text = skewed_text(8, 100'000, 1'000'000);
  const job work{.inputs = {memory_input{text}}};
  const auto ignore = [](row_view) {};
  std::stop_source stop;
  EXPECT_THROW(execute_with(work, {ignore, [&](const progress&) { stop.request_stop(); }, stop.get_token()}, on_cpu()),
               cancelled);
  EXPECT_THROW(execute_with(work, {.on_row = [](row_view) { throw std::domain_error("enough"); }}, on_cpu(4)),
               std::domain_error);
}

}  // namespace
}  // namespace gpumr::test
