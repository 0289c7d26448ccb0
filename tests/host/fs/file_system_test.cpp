// What every file system must do. scripts/test-hdfs sets GPUMR_TEST_HDFS to run these on a real one.

#include <future>

#include "fake_hdfs.hpp"
#include "fs_support.hpp"
#include "host/fs/hdfs/client.hpp"

namespace gpumr::test {
namespace {

class any_file_system : public fs_test, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "fake_hdfs") root = server.emplace().url("/test");
    if (GetParam() != "real_hdfs") return;
    const char* url = std::getenv("GPUMR_TEST_HDFS");
    if (url == nullptr) GTEST_SKIP() << "needs the HDFS that scripts/test-hdfs starts";
    root = url + root;
  }

  /// Writes files that hold their own names.
  void put(const strings& names) {
    for (const std::string& name : names) put(name, name);
  }

  void put(const std::string& name, const std::string& bytes) {
    const location where(at(name));
    if (where.scheme.empty()) return write_file(where.path, bytes);
    hdfs::client writer(where, {});
    const auto upload = writer.start_upload(where.path);
    ASSERT_TRUE(upload->write(bytes_of(bytes)));
    writer.finish_upload(*upload);
  }

  [[nodiscard]] std::string at(const std::string& name) const { return root + "/" + name; }

  strings found(const std::string& pattern, listing_options options = {}) {
    strings names;
    for (const input_file& file : list({at(pattern)}, options).files) names.push_back(read_whole(file));
    return names;
  }

  std::optional<fake_hdfs> server;
  std::string root = scratch.path();
};

INSTANTIATE_TEST_SUITE_P(, any_file_system, testing::Values("local", "fake_hdfs", "real_hdfs"),
                         [](const auto& test) { return test.param; });

TEST_P(any_file_system, reads_directories_in_byte_order_without_hidden_names) {
  put(strings{"d/词", "d/b/z", "d/a", "d/B", "d/_notes", "d/.x/y", "d/_SUCCESS", "d/.a.crc", "d/c._COPYING_"});
  EXPECT_EQ(found("d"), (strings{"d/B", "d/a", "d/b/z", "d/词"}));
  EXPECT_EQ(space.counts[tally::hidden_files], 2U);
  EXPECT_EQ(found("d/", {.hidden = true}).size(), 8U);
  EXPECT_EQ(found("d/b/../_notes"), strings{"d/_notes"});
  EXPECT_TRUE(holds(message_of([&] { found("d/none"); }), "cannot read " + at("d/none") + ": No such file"));
}

TEST_P(any_file_system, expands_globs) {
  put(strings{"x/a.log", "x/b.log", "x/_c.log", "x/a[1]", "x/a1", "y/a.log", "y/词.log", "y/z/d.log", "top"});
  const std::map<std::string, strings> cases{
      {"*/*.log", {"x/a.log", "x/b.log", "y/a.log", "y/词.log"}},
      {"*/a.log", {"x/a.log", "y/a.log"}},
      {"y/?.log", {"y/a.log", "y/词.log"}},
      {"x/[^b-z].log", {"x/a.log"}},
      {"{y/z,x/{b,b}.log,none}", {"x/b.log", "y/z/d.log"}},
      {"x/_*", {"x/_c.log"}},
      {"x/a[1]", {"x/a[1]"}},
      {"x/a[12]", {"x/a1"}},
      {"x/a\\[*", {"x/a[1]"}},
  };
  for (const auto& [pattern, names] : cases) EXPECT_EQ(found(pattern), names) << pattern;
  EXPECT_EQ(message_of([&] { found("x/*.gz"); }), "no file matches " + at("x/*.gz"));
}

TEST_P(any_file_system, odd_names_reach_the_right_file) {
  const strings names{"n/100%", "n/a b", "n/a%20b", "n/a%2Bb", "n/a&b=c#d?", "n/a+b", "n/北京"};
  put(names);
  EXPECT_EQ(found("n"), names);
  run_job(at("o%20 +词"), "row");
  EXPECT_EQ(contents(at("o%20 +词")), result_with("row"));
  EXPECT_EQ(entries(root), (strings{"n", "o%20 +词"}));
}

TEST_P(any_file_system, gives_and_prunes_partitions) {
  put(strings{"t/dt=1/p=10%3A30/k=v", "t/dt=1/p=__HIVE_DEFAULT_PARTITION__/f", "t/dt=1/p=a+%z/f", "t/dt=2/p=x/f"});
  for (const char* path : {"t", "t/dt=1", "t/*/*/*"}) {
    const auto first_day = [](const std::vector<partition_value>& columns) { return columns.at(0).value == "1"; };
    strings values;
    for (const input_file& file : list_inputs({at(path)}, {}, first_day, space).files) {
      ASSERT_EQ(file.partitions.size(), 2U);
      values.push_back(file.partitions[1].name + " " + file.partitions[1].value.value_or("NULL"));
    }
    EXPECT_EQ(values, (strings{"p 10:30", "p NULL", "p a+%z"})) << path;
  }
  EXPECT_EQ(space.counts[tally::pruned_partitions], 2U);
}

TEST_P(any_file_system, refuses_a_repeated_partition_column_whatever_is_pruned) {
  put(strings{"t/a=0/f", "t/a=1/x/b=1/a=2/f", "t/a=2/f"});
  for (const char* path : {"t", "t/a=1", "t/*", "t/a=1/x"}) {
    for (const char* value : {"1", "2"}) {
      const auto wanted = [&](const std::vector<partition_value>& columns) { return columns.at(0).value == value; };
      EXPECT_TRUE(holds(message_of([&] { (void)list_inputs({at(path)}, {.uses_partitions = true}, wanted, space); }),
                        at("t/a=1/x/b=1/a=2") + " repeats a partition column"));
    }
  }
}

TEST_P(any_file_system, finds_a_job_note_each_time_that_its_directory_is_reached) {
  put(strings{"r/_JOB", "r/a", "r/b"});
  const auto notes = [&](const strings& paths) { return list(paths, {.read_job_notes = true}).job_notes; };
  EXPECT_EQ(notes({root}).at(0).text, "r/_JOB");
  EXPECT_EQ(notes({at("r/a")}).at(0).directory, at("r"));
  EXPECT_EQ(notes({at("r/a"), at("r/b")}).size(), 1U);
  EXPECT_EQ(notes({at("r/a"), at("r/a")}).size(), 2U);
  EXPECT_EQ(notes({at("r"), at("r/")}).size(), 2U);
}

TEST_P(any_file_system, threads_read_ranges_and_past_them) {
  const std::string bytes = random_bytes(5 * mib + 3);
  put("big", bytes);
  const input_listing listing = list({at("big")});
  const auto source = listing.files.at(0).open();
  const auto check = [&](u64 offset, u64 skipped) {
    const auto stream = source->open(offset, offset + 1000);
    u8 first = 0;
    const size_t got = stream->read({&first, 1});
    const u64 passed = stream->skip(skipped);
    return (got == 0 || first == u8(bytes[offset])) && read_rest(*stream) == bytes.substr(offset + got + passed) &&
           passed == std::min(skipped, bytes.size() - offset - got);
  };
  std::vector<std::future<bool>> checks;
  for (const u64 offset : {size_t{0}, mib - 1, bytes.size() - 1, bytes.size()}) {
    for (const u64 skipped : {size_t{100}, 3 * mib}) checks.push_back(std::async(check, offset, skipped));
  }
  for (auto& outcome : checks) EXPECT_TRUE(outcome.get());
}

TEST_P(any_file_system, notices_an_input_that_changed) {
  put("f", "twelve bytes");
  const input_listing listing = list({at("f")});
  put("f", "short");
  const std::string message = message_of([&] { read_whole(listing.files.at(0)); });
  EXPECT_TRUE(holds(message, at("f")));
  EXPECT_TRUE(holds(message, GetParam() == "local" ? "shrank" : "replaced"));
}

TEST_P(any_file_system, a_result_appears_whole_or_not_at_all) {
  put(strings{"in"});
  start_job(at("a/b/out"), "lost").reset();
  EXPECT_EQ(entries(root), strings{"in"});

  const auto job = start_job(at("a/b/out/"), "first");
  EXPECT_EQ(contents(at("a")), file_map{});
  job->commit("{}");
  EXPECT_EQ(contents(at("a/b/out")), result_with("first"));
  EXPECT_TRUE(holds(message_of([&] { run_job(at("a/b/out"), "second"); }), "already exists"));
  start_job(at("a/b/out"), "lost", true).reset();
  EXPECT_EQ(contents(at("a/b/out")), result_with("first"));
  run_job(at("a/b/out"), "second", true);
  EXPECT_EQ(contents(at("a/b/out")), result_with("second"));
  EXPECT_EQ(entries(at("a/b")), strings{"out"});
}

TEST_P(any_file_system, overwrite_replaces_only_a_result) {
  put(strings{"plain", "notes/part-00001", "mixed/_SUCCESS", "mixed/thesis.txt", "deep/_SUCCESS", "deep/part-00000/x"});
  for (const char* out : {"plain", "notes", "mixed", "deep"}) {
    EXPECT_THROW(run_job(at(out), "new", true), error) << out;
  }
  EXPECT_EQ(contents(root).size(), 6U);

  put(strings{"out/_SUCCESS", "out/part-00000-x.csv", "out/.part-00000-x.csv.crc", "out/_logs/history", "out/hs.gz"});
  put("out/_JOB", R"({"route":["hs=^[hs]"]})");
  for (const char* input : {"out", "out/hs.gz", "out/_logs/history"}) {
    EXPECT_TRUE(holds(message_of([&] { start_job(at("out"), "new", true, list({at(input)}).files); }), "will not"));
  }
  start_job(at("out"), "new", true, list({at("plain")}).files)->commit("{}");
  EXPECT_EQ(contents(at("out")), result_with("new"));
}

TEST_P(any_file_system, racing_jobs_give_one_winner) {
  for (const bool overwrite : {false, true}) {
    const auto first = start_job(at("out"), "first", overwrite);
    const std::string message = message_of([&] {
      const auto second = start_job(at("out"), "second", overwrite);
      first->commit("{}");
      second->commit("{}");
    });
    EXPECT_TRUE(holds(message, overwrite || GetParam() == "local" ? "another job" : "already exists"));
    if (GetParam() == "local") first->commit("{}");
    EXPECT_EQ(contents(at("out")), result_with("first"));
    EXPECT_EQ(entries(root), strings{"out"});
  }
}

TEST_P(any_file_system, many_files_are_written_at_once) {
  const auto job = open_destination(at("out"), false, {}, context);
  EXPECT_THROW(static_cast<void>(job->create("../escape")), usage_error);
  file_map expected{{"_JOB", "{}\n"}, {"_SUCCESS", ""}};
  std::map<std::string, std::unique_ptr<byte_sink>> sinks;
  for (int i = 0; i < 20; ++i) sinks[std::to_string(i)] = job->create(std::to_string(i));
  for (const size_t size : {300 * kib, size_t{0}, size_t{7}}) {
    for (const auto& [name, sink] : sinks) {
      const std::string piece = name + random_bytes(size);
      sink->write(expected[name].size(), bytes_of(piece));
      expected[name] += piece;
    }
  }
  for (const auto& [name, sink] : sinks) sink->close();
  job->commit("{}");
  EXPECT_TRUE(contents(at("out")) == expected);
}

}  // namespace
}  // namespace gpumr::test
