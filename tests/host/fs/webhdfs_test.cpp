#include "core/message.hpp"
#include "fake_hdfs.hpp"
#include "fs_support.hpp"
#include "host/fs/hdfs/credentials.hpp"

namespace gpumr::test {
namespace {

using reply = fake_hdfs::reply;
using request = fake_hdfs::request;

std::string site_file(const file_map& properties) {
  std::string xml = "<?xml version=\"1.0\"?>\n<configuration>\n";
  for (const auto& [name, value] : properties) {
    xml +=
        fmt::format("<property>\n<name>{}</name><!-- <value>x</value> --><value> {} </value></property>", name, value);
  }
  return xml + "</configuration>";
}

class webhdfs : public fs_test {
 protected:
  webhdfs() { configure({}); }

  void configure(file_map properties) {
    properties["dfs.http.client.failover.sleep.base.millis"] = "0";
    write_file(scratch / "hdfs-site.xml", site_file(properties));
    variables.set("HADOOP_CONF_DIR", scratch.path());
  }

  void always(const reply& fixed) {
    server.set_fault([fixed](request&, auto&) { return fixed; });
  }

  fake_hdfs server;
};

TEST_F(webhdfs, a_read_resumes_where_it_broke) {
  const std::string bytes = random_bytes(300'000);
  server.put("/f", bytes);
  for (const bool honest_length : {true, false}) {
    server.set_fault([&](request& asked, auto& usual) {
      reply given = usual();
      if (!asked.at_datanode || given.body.size() <= 9'000) return given;
      return honest_length ? reply{.body = given.body, .cut_at = 9'000} : reply{.body = given.body.substr(0, 9'000)};
    });
    const input_listing listing = list({server.url("/f")});
    EXPECT_TRUE(read_whole(listing.files.at(0)) == bytes);
    EXPECT_EQ(listing.retried_requests(), 33U);
  }
}

TEST_F(webhdfs, a_short_body_is_never_the_end_of_a_file) {
  server.put("/f", "0123456789");
  server.set_fault([](request& asked, auto& usual) {
    return asked.at_datanode ? reply{.body = asked.query["offset"] == "0" ? "0123" : ""} : usual();
  });
  EXPECT_TRUE(holds(message_of([&] { read(server.url("/f")); }), "stopped at byte 4 of 10 (tried 8 times)"));
}

TEST_F(webhdfs, any_one_request_may_fail) {
  const std::vector<fake_hdfs::fault> faults{
      [](request&, auto&) { return reply{.status = 503, .body = "<html>busy</html>"}; },
      [](request&, auto&) { return fake_hdfs::exception(403, "RetriableException", "in safe mode"); },
      [](request&, auto& usual) { return usual(), reply{.cut_at = 0}; },
      [](request&, auto& usual) {
        reply given = usual();
        given.cut_at = given.body.size() / 2;
        return given;
      },
  };
  const std::string out = server.url("/d/o%41");
  run_job(out, "old");
  for (const fake_hdfs::fault& fault : faults) {
    for (int victim = 0, seen = 1; victim < seen && !HasFailure(); ++victim) {
      server.set_fault([&](request& asked, auto& usual) { return seen++ == victim ? fault(asked, usual) : usual(); });
      seen = 0;
      const std::string part = std::to_string(victim);
      EXPECT_EQ(message_of([&] { run_job(out, part, true); }), "(nothing was thrown)") << victim;
      EXPECT_EQ(read(out), part);
      EXPECT_EQ(server.files().size(), 3U);
    }
  }
}

TEST_F(webhdfs, a_job_that_dies_at_any_request_loses_no_result) {
  configure({{"dfs.http.client.retry.max.attempts", "0"}});
  const std::string out = server.url("/d/out");
  for (int last = 0, seen = 1; last <= seen; ++last) {
    run_job(out, "old", true);
    EXPECT_EQ(entries(server.url("/d")), strings{"out"});
    seen = 0;
    server.set_fault([&](request&, auto& usual) { return seen++ < last ? usual() : reply{.status = 500}; });
    const bool done = message_of([&] { run_job(out, "new", true); }) == "(nothing was thrown)";
    server.set_fault({});
    start_job(out, "unfinished", true).reset();
    const file_map found = contents(out);
    EXPECT_TRUE(found == result_with("new") || (!done && found == result_with("old"))) << last;
  }
}

TEST_F(webhdfs, of_two_jobs_that_overwrite_at_once_one_wins_and_its_result_stays) {
  const std::string out = server.url("/d/out");
  const auto commits = [](std::unique_ptr<destination> job) {
    return message_of([&] { job->commit("{}"); }) == "(nothing was thrown)";
  };
  // The second job commits before each request of the first one's commit in turn, and gets some way with its removal
  // of the first one's files and then of the work directory.
  for (const int deletes : {0, 4, 100}) {
    for (int turn = 0;; ++turn) {
      run_job(out, "old", true);
      auto first = start_job(out, "first", true);
      auto second = start_job(out, "second", true);
      std::atomic<bool> second_won = false;
      std::atomic<int> seen = 0;
      server.set_pause([&] {
        if (seen++ != turn) return;
        server.set_fault([left = deletes](request& asked, auto& usual) mutable {
          return asked.op == "DELETE" && left-- <= 0 ? reply{.status = 403} : usual();
        });
        second_won = commits(std::move(second));
        server.set_fault({});
      });
      const bool first_won = commits(std::move(first));
      server.set_pause({});
      if (seen <= turn) break;
      EXPECT_NE(first_won, second_won) << turn;
      EXPECT_EQ(contents(out), result_with(first_won ? "first" : "second")) << turn;
    }
  }
}

TEST_F(webhdfs, pruning_saves_the_requests_for_most_partitions) {
  for (int day = 0; day < 500; ++day) server.put(fmt::format("/t/day={}/f", day), "row");
  int requests = 0;
  server.set_fault([&](request& asked, auto& usual) {
    ++requests;
    return asked.path == "/t/day=0" ? fake_hdfs::exception(403, "AccessControlException", "denied") : usual();
  });
  const auto wanted = [](const std::vector<partition_value>& columns) { return columns.at(0).value == "7"; };
  EXPECT_EQ(list_inputs({server.url("/t")}, {.uses_partitions = true}, wanted, space).files.size(), 1U);
  EXPECT_LT(requests, 70);
}

TEST_F(webhdfs, an_upload_that_breaks_midway_is_sent_again) {
  const std::string bytes = random_bytes(8 * mib);
  server.uploads_to_drop = 3;
  const auto job = start_job(server.url("/out"), bytes);
  job->commit("{}");
  EXPECT_TRUE(server.files().at("/out/part-r-00000") == bytes);
  EXPECT_GT(job->retried_requests(), 0U);
}

TEST_F(webhdfs, an_upload_that_lost_bytes_is_not_committed) {
  server.set_fault([](request& asked, auto& usual) {
    asked.body = asked.body.substr(0, 3);
    return usual();
  });
  EXPECT_TRUE(holds(message_of([&] { run_job(server.url("/out"), "a long row"); }), "does not hold all"));
  EXPECT_EQ(server.files(), file_map{});
}

TEST_F(webhdfs, many_open_files_share_few_connections) {
  const auto job = open_destination(server.url("/out"), false, {}, context);
  std::vector<std::unique_ptr<byte_sink>> sinks;
  for (int i = 0; i < 200; ++i) sinks.emplace_back(job->create(std::to_string(i)))->write(0, bytes_of("row"));
  for (const auto& sink : sinks) sink->close();
  job->commit("{}");
  EXPECT_EQ(server.files().size(), 202U);
  EXPECT_LE(server.connections(), 10U);
}

TEST_F(webhdfs, a_standby_is_passed_over_and_then_left_alone) {
  fake_hdfs active;
  active.put("/f", "bytes");
  int asked_standby = 0;
  server.set_fault([&](request&, auto&) {
    ++asked_standby;
    return fake_hdfs::exception(403, "StandbyException", "READ is not supported in state standby");
  });
  configure({{"fs.defaultFS", "hdfs://pair"},
             {"dfs.ha.namenodes.pair", "a, b"},
             {"dfs.namenode.http-address.pair.a", server.address()},
             {"dfs.namenode.http-address.pair.b", active.address()}});
  const input_listing listing = list({"hdfs:///f"});
  EXPECT_EQ(read_whole(listing.files.at(0)), "bytes");
  EXPECT_EQ(asked_standby, 1);

  server.put("/f", "bytes");
  server.set_fault({});
  active.set_fault([](request&, auto&) { return reply{.cut_at = 0}; });
  EXPECT_EQ(read_whole(listing.files.at(0)), "bytes");
}

TEST_F(webhdfs, a_refusal_is_explained_and_not_retried) {
  const std::vector<std::pair<reply, std::string>> cases{
      {fake_hdfs::exception(403, "AccessControlException", "Permission denied: user=x\\u001b\\n\\tat org.apache"),
       "AccessControlException: Permission denied: user=x\\x1b"},
      {{404, "It looks like you are making an HTTP request to a Hadoop IPC port."}, "with the HTTP one"},
      {{404, "<html>Not found</html>"}, "answered HTTP 404"},
      {{401, ""}, "run kinit, or set GPUMR_HDFS_TOKEN to a delegation token"},
  };
  for (const auto& [refusal, ending] : cases) {
    always(refusal);
    const std::string message = message_of([&] { read(server.url("/f")); });
    EXPECT_TRUE(holds(message, server.url("/f")));
    EXPECT_TRUE(message.ends_with(ending)) << message;
  }
}

TEST_F(webhdfs, a_redirect_leads_only_to_http) {
  server.put("/f", "bytes");
  server.set_fault([&](request& asked, auto& usual) {
    return asked.op == "OPEN" ? reply{307, "", "Location: file://" + scratch / "hdfs-site.xml" + "\r\n"} : usual();
  });
  EXPECT_TRUE(holds(message_of([&] { read(server.url("/f")); }), "did not redirect to a DataNode"));
}

TEST_F(webhdfs, a_silent_server_times_out_or_is_stopped) {
  configure({{"dfs.webhdfs.socket.read-timeout", "10ms"}, {"dfs.http.client.retry.max.attempts", "0"}});
  always({.status = 100});
  EXPECT_TRUE(holds(message_of([&] { read(server.url("/f")); }), "did not answer for 0.01 s"));
  configure({});
  server.set_fault([&](request&, auto&) { return stop.request_stop(), reply{.status = 100}; });
  EXPECT_THROW(read(server.url("/f")), cancelled);
}

TEST_F(webhdfs, a_datanode_that_decodes_once_is_given_the_name_as_it_is) {
  server.decodes_twice = false;
  run_job(server.url("/a%20b"), "row");
  EXPECT_EQ(server.files().at("/a%20b/part-r-00000"), "row");
  EXPECT_EQ(read(server.url("/a%20b")), "row");
}

TEST_F(webhdfs, the_user_or_token_is_sent_and_the_token_never_shown) {
  server.set_fault([](request& asked, auto&) {
    return fake_hdfs::exception(403, "Echo", asked.query["user.name"] + "," + asked.query["delegation"]);
  });
  variables.set("HADOOP_USER_NAME", "a&b");
  variables.set("http_proxy", "http://127.0.0.1:1");
  EXPECT_TRUE(holds(message_of([&] { read(server.url("/f")); }), "Echo: a&b,"));
  variables.set("GPUMR_HDFS_TOKEN", "SECRET");
  EXPECT_TRUE(holds(message_of([&] { read(server.url("/f")); }), "Echo: ,..."));
  for (const std::string& url : {server.url("/f?delegation=SECRET"), "webhdfs://me:SECRET@" + server.address()}) {
    EXPECT_FALSE(holds(message_of([&] { read(url); }), "SECRET"));
  }
}

TEST_F(webhdfs, only_the_clusters_own_token_is_taken_from_a_token_file) {
  // Hadoop's `Credentials` wrote the file, and its `Token.encodeToUrlString` gave these.
  variables.set("HADOOP_TOKEN_FILE_LOCATION", fixture("hdfs/container_tokens"));
  // The second resolves to the same address, even with no /etc/hosts.
  for (const char* host : {"127.0.0.1:9870", "127.1"}) {
    EXPECT_EQ(hdfs::delegation_token({host}), "Bv39_f39_QR0ZXN0FUhERlNfREVMRUdBVElPTl9UT0tFTg4xMjcuMC4wLjE6ODAyMA");
  }
  EXPECT_TRUE(hdfs::delegation_token({.authority = "pair", .high_availability = true}).starts_with("j4L8_Pz8"));
  EXPECT_EQ(hdfs::delegation_token({"127.0.0.2"}), "");
  write_file(scratch / "cut", read_file(fixture("hdfs/container_tokens")).substr(0, 20));
  variables.set("HADOOP_TOKEN_FILE_LOCATION", scratch / "cut");
  EXPECT_THROW(static_cast<void>(hdfs::delegation_token({"127.0.0.1"})), error);
}

TEST(hadoop_config, gives_the_namenodes_of_a_url) {
  struct example {
    std::string url;
    file_map properties;
    strings namenodes;
  };
  const std::string http = "dfs.namenode.http-address";
  const std::vector<example> examples{
      {"webhdfs://n:1/", {{http, "m:2"}}, {"http://n:1"}},
      {"swebhdfs://[::1]/", {}, {"https://[::1]:9871", "https://[::1]:50470"}},
      {"hdfs://n:8020/", {}, {"http://n:9870", "http://n:50070"}},
      {"hdfs://n:8020/", {{http, "0.0.0.0:2"}}, {"http://n:2"}},
      {"hdfs:/", {{"fs.defaultFS", "hdfs://n:1"}, {http, "${m}:2"}, {"m", "<![CDATA[web]]>"}}, {"http://web:2"}},
      {"hdfs://other/", {{"fs.defaultFS", "hdfs://n:1"}, {http, "n:2"}}, {"http://other:9870", "http://other:50070"}},
      {"hdfs://b/", {{"dfs.namenode.rpc-address.s.2", "b:8020"}, {http + ".s.2", "b:2"}}, {"http://b:2"}},
      {"hdfs://n/", {{"dfs.http.policy", "HTTPS_ONLY"}, {"dfs.namenode.https-address", "n:3"}}, {"https://n:3"}},
  };
  for (const auto& [url, properties, namenodes] : examples) {
    hdfs::hadoop_config config;
    config.add(site_file(properties));
    EXPECT_EQ(hdfs::find_cluster(location(url), config).namenodes, namenodes) << url;
  }
  EXPECT_TRUE(holds(message_of([] { static_cast<void>(hdfs::find_cluster(location("hdfs:///"), {})); }), "defaultFS"));
}

}  // namespace
}  // namespace gpumr::test
